"""Telling a random walk from noise about a steady course."""

import numpy as np

from kinlearn.data.arrays import Floats

# Dickey and Fuller's test about a line: a walk's steps times (1 - autocorrelation) is seldom more.
_MOST_REVERSION = 25

# That test passes any short series, so neighbouring values must also be this much alike.
_LEAST_CORRELATION = 0.5


def walk_rate(times: Floats, residuals: Floats) -> float:
    """Return the variance that residuals gain in a unit of time, or 0 if they soon fade."""
    moments, at, counts = np.unique(times, return_inverse=True, return_counts=True)
    levels = np.bincount(at, residuals) / counts
    squared_steps, squares = np.sum(np.diff(levels) ** 2), levels.var() * len(levels)
    reversion = min(1 - _LEAST_CORRELATION, _MOST_REVERSION / len(levels))
    is_walk = squared_steps < 2 * reversion * squares
    return float(squared_steps / np.ptp(moments)) if is_walk else 0.0
