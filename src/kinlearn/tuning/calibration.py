"""Probabilities from decision values, by one positive scale, which moves no boundary.

Scores have a column for each class, or for two classes may be the flat values of the second.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from kinlearn.data.arrays import Floats, Indices

# The scale is sought within this factor, either way, of 1 / the scores' typical size.
_RANGE = 1e4

# The lead of a winner whose score alone gives it none.
_LEAD = 1e-9


def fit_scale(scores: Floats, codes: Indices, weights: Floats) -> float:
    """Return the scale with the least log loss on held-out scores.

    As in Platt's method the targets are slightly soft, so that the scale stays finite where every
    row is right.
    """
    gaps = _gaps(scores)
    possible = np.isfinite(gaps)
    doubt = 1 / (len(codes) + 2)
    targets = doubt * possible / possible.sum(axis=1, keepdims=True)
    targets[np.arange(len(codes)), codes] += 1 - doubt
    targets *= (weights / weights.sum())[:, None]
    size = -gaps[possible].mean() or 1.0

    def loss(log_scale: float) -> float:
        logs = log_softmax(np.exp(log_scale) / size * gaps, axis=1)
        return -float((targets[possible] * logs[possible]).sum())

    best = minimize_scalar(loss, bounds=(-np.log(_RANGE), np.log(_RANGE)), options={"xatol": 1e-3})
    return float(np.exp(best.x) / size)


def probabilities(scores: Floats, scale: float, winners: Indices | None = None) -> Floats:
    """Return softmax(scale * scores), in which `winners` have the largest probability.

    They are by default those with the largest score.
    """
    gaps = _gaps(scores)
    rows, winners = np.arange(len(gaps)), gaps.argmax(axis=1) if winners is None else winners
    logits = scale * gaps
    logits[rows, winners] = _LEAD
    result: Floats = softmax(logits, axis=1)
    return result


def _gaps(scores: Floats) -> Floats:
    """Return how far each class is behind the best."""
    columns = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    gaps: Floats = columns - columns.max(axis=1, keepdims=True)
    return gaps
