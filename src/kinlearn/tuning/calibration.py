"""Probabilities from scores: softmax(scale x scores + offsets), fitted on held-out rows.

Scores have a column for each class, or for two classes may be the flat values of the second.
A score of -inf marks a class that is impossible.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtri, log_softmax, softmax

from kinlearn.data.arrays import Floats, Indices

# The scale is sought within this factor, either way, of 1 / the scores' typical size.
_RANGE = 1e4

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


def calibrate(scores: Floats, codes: Indices, weights: Floats) -> Calibration:
    """Return the calibration with the least log loss on held-out scores.

    `weights` say how often each row occurs, so they must not include class weights. Offsets are
    kept only if they pass a likelihood-ratio test.
    """
    gaps = _gaps(scores)
    targets = _soft_targets(np.isfinite(gaps), codes) * (weights / weights.sum())[:, None]
    plain, plain_loss = _fit(gaps, targets, with_offsets=False)
    moved, moved_loss = _fit(gaps, targets, with_offsets=True)
    n_rows = weights.sum() ** 2 / (weights**2).sum()
    beyond_noise = 2 * n_rows * (plain_loss - moved_loss) > chdtri(gaps.shape[1] - 1, _SIGNIFICANCE)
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
    targets: Floats = doubt * possible / possible.sum(axis=1, keepdims=True)
    targets[np.arange(len(codes)), codes] += 1 - doubt
    return targets * possible


def _fit(gaps: Floats, targets: Floats, *, with_offsets: bool) -> tuple[Calibration, float]:
    """Minimise the log loss, which is convex, in coordinates of about unit size."""
    possible, n_offsets = np.isfinite(gaps), gaps.shape[1] * with_offsets
    values, barred = np.where(possible, gaps, 0), np.where(possible, 0, -np.inf)
    counts = possible.sum(axis=0)
    means = with_offsets * values.sum(axis=0) / np.maximum(counts, 1)
    values = (values - means) * possible
    # Differences no larger than rounding are no evidence.
    size = max(np.abs(values).sum() / counts.sum(), 1e-9 * np.abs(means).max()) or 1.0
    values, shares = values / size, targets.sum(axis=1, keepdims=True)

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = point[0] * values + barred + (point[1:] if with_offsets else 0)
        logs = log_softmax(logits, axis=1)
        slopes = shares * np.exp(logs) - targets
        gradient = np.append((slopes * values).sum(), slopes.sum(axis=0)[:n_offsets])
        return -float((targets[possible] * logs[possible]).sum()), gradient

    start = np.append(1.0, np.log(targets.sum(axis=0) + 1e-12)[:n_offsets])
    bounds = [(1 / _RANGE, _RANGE)] + [(None, None)] * n_offsets
    limits = {"gtol": 1e-7, "ftol": 1e-11, "maxiter": 200}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=limits)
    scale = float(best.x[0] / size)
    return Calibration(scale, best.x[1:] - scale * means if with_offsets else None), best.fun


def as_columns(scores: Floats) -> Floats:
    """Return a column for each class, where two classes may have had only the second's."""
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def _gaps(scores: Floats) -> Floats:
    """Return how far each class is behind the best."""
    columns = as_columns(scores)
    gaps: Floats = columns - columns.max(axis=1, keepdims=True)
    return gaps
