"""Probabilities from scores: softmax(scale x scores + offsets), fitted on held-out rows.

Scores have a column for each class, or for two classes may be the flat values of the second.
A score of -inf marks a class that is impossible.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, softmax

from kinlearn.data.arrays import Floats, Indices, Labels

# The scale is sought within this factor, either way, of 1 / the scores' typical size.
_RANGE = 1e4

_MOST_STEPS, _LEAST_GAIN = 50, 1e-9

# The lead of a winner whose score alone gives it none.
LEAD = 1e-9

# The chance of keeping offsets that the scores did not need.
_SIGNIFICANCE = 0.05

# Two models are aligned on about this many rows.
ANCHOR_ROWS = 100


@dataclass(frozen=True)
class Calibration:
    """A positive scale, and an offset for each class if those are needed.

    A scale alone moves no boundary. Offsets undo class weights, and the lean towards the commonest
    class that comes with a small C.
    """

    scale: float = 1.0
    offsets: Floats | None = None

    def probabilities(self, scores: Floats, winners: Indices | None = None) -> Floats:
        """Without offsets, `winners` have the largest probability: by default, the top scores."""
        gaps = _gaps(scores)
        logits = self.scale * gaps
        if self.offsets is None:
            logits[np.arange(len(gaps)), gaps.argmax(axis=1) if winners is None else winners] = LEAD
        else:
            logits += self.offsets
        result: Floats = softmax(logits, axis=1)
        return result


def calibrate(
    scores: Floats, codes: Indices, weights: Floats, *, need_offsets: bool = False
) -> Calibration:
    """Return the calibration with the least log loss on held-out scores.

    `weights` say how often each row occurs, so they must not include class weights. Unless offsets
    are known to be needed, they are kept only if they pass a likelihood-ratio test.
    """
    gaps = _gaps(scores).T.copy()
    targets = _soft_targets(np.isfinite(gaps), codes) * weights / weights.sum()
    moved, moved_loss = _fit(gaps, targets, with_offsets=True)
    if need_offsets:
        return moved
    plain, plain_loss = _fit(gaps, targets, with_offsets=False)
    n_rows = weights.sum() ** 2 / (weights**2).sum()
    beyond_noise = 2 * n_rows * (plain_loss - moved_loss) > chdtri(len(gaps) - 1, _SIGNIFICANCE)
    return moved if beyond_noise else plain


def aligned(held_out: Floats, own: Floats, final: Floats) -> Floats:
    """Return a fold model's held-out scores in the units of the final model.

    `own` and `final` are the two models' scores of rows that both were fitted on, with a column for
    each output. With a small C, intercepts differ between fits by more than scores do between rows.
    """
    live = np.isfinite(own[0]) & np.isfinite(final[0])
    own, final, result = own[:, live], final[:, live], held_out.copy()
    spread, final_spread = own.std(axis=0).sum(), final.std(axis=0).sum()
    ratio = final_spread / spread if spread > 1e-12 * np.abs(own).max(initial=0) else 1.0
    result[:, live] = ratio * (held_out[:, live] - own.mean(axis=0)) + final.mean(axis=0)
    return result


def _soft_targets(possible: Floats, codes: Indices) -> Floats:
    """As in Platt's method, a little doubt keeps the scale finite where every row is right."""
    doubt = 1 / (len(codes) + 2)
    targets: Floats = doubt * possible / possible.sum(axis=0)
    targets[codes, np.arange(len(codes))] += 1 - doubt
    return targets * possible


def _fit(gaps: Floats, targets: Floats, *, with_offsets: bool) -> tuple[Calibration, float]:
    """Minimise the log loss, which is convex, by Newton's method. Here a class is a row."""
    possible = np.isfinite(gaps)
    values, barred = np.where(possible, gaps, 0), np.where(possible, 0, -np.inf)
    counts = possible.sum(axis=1, keepdims=True)
    means = with_offsets * values.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    values = (values - means) * possible
    # Differences no larger than rounding are no evidence.
    size = max(np.abs(values).sum() / counts.sum(), 1e-9 * np.abs(means).max()) or 1.0
    values /= size

    def evaluate(point: Floats) -> tuple[float, Floats]:
        logits = point[0] * values + (point[1:, None] if with_offsets else 0)
        logits -= (logits + barred).max(axis=0)
        odds = np.exp(logits + barred)
        totals = odds.sum(axis=0)
        return float(np.vdot(targets, np.log(totals) - logits)), odds / totals

    point = np.append(1.0, np.log(targets.sum(axis=1) + 1e-12) if with_offsets else [])
    loss, shares = evaluate(point)
    for _ in range(_MOST_STEPS):
        step, gain = _newton_step(point, values, shares, targets)
        for length in 0.25 ** np.arange(20 if gain > _LEAST_GAIN else 0):
            trial = point - length * step
            trial[0] = min(max(trial[0], 1 / _RANGE), _RANGE)
            if (found := evaluate(trial))[0] < loss:
                point, (loss, shares) = trial, found
                break
        else:
            break
    scale = float(point[0] / size)
    return Calibration(scale, point[1:] - scale * means[:, 0] if with_offsets else None), loss


def _newton_step(
    point: Floats, values: Floats, shares: Floats, targets: Floats
) -> tuple[Floats, float]:
    """Return the step in the scale and in any offsets, and twice the gain that it promises."""
    expected = shares * targets.sum(axis=0)
    deviations = values - (shares * values).sum(axis=0)
    gradient = np.array([np.vdot(expected - targets, values)])
    curvature = 1e-12 * np.eye(len(point))
    curvature[0, 0] += np.vdot(expected * deviations, deviations)
    if len(point) > 1:
        gradient = np.append(gradient, (expected - targets).sum(axis=1))
        curvature[0, 1:] = curvature[1:, 0] = (expected * deviations).sum(axis=1)
        curvature[1:, 1:] += np.diag(expected.sum(axis=1)) - expected @ shares.T
    if point[0] == (1 / _RANGE if gradient[0] > 0 else _RANGE):
        curvature[0, 0] = 1e30  # The scale stays at its bound.
    step = np.linalg.solve(curvature, gradient)
    return step, float(step @ gradient)


def decide(classes: Labels, values: Floats) -> Labels:
    """Return the class with the largest value. A single column is positive for the second."""
    labels: Labels = classes[values.argmax(axis=1) if values.ndim > 1 else 1 * (values > 0)]
    return labels


def as_columns(scores: Floats) -> Floats:
    """Return a column for each class, where two classes may have had only the second's."""
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def _gaps(scores: Floats) -> Floats:
    """Return how far each class is behind the best."""
    columns = as_columns(scores)
    gaps: Floats = columns - columns.max(axis=1, keepdims=True)
    return gaps
