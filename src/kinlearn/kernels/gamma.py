"""What `gamma="scale"` and `gamma="auto"` stand for."""

import math
from collections.abc import Callable

import numpy as np

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_number
from kinlearn.data.rows import variance
from kinlearn.formulas import Measure, Vectors
from kinlearn.matrices import values_of

_SAMPLE = 256


def resolve_gamma(gamma: float | str, width: int, spread: Callable[[], float]) -> float:
    """Return `gamma` as a number: 1 / `spread()` for "scale", and 1 / `width` for "auto"."""
    if not isinstance(gamma, str):
        return check_number("gamma", gamma, at_least=0)
    if gamma == "auto":
        return 1 / width
    if gamma != "scale":
        raise ValueError(f"gamma must be 'scale', 'auto' or a number, not {gamma!r}.")
    scale = spread()
    if scale == 0:
        return 1.0
    if not math.isfinite(scale + 1 / scale):
        raise ValueError("The spread of X overflows or underflows float64. Scale the features.")
    return 1 / scale


def variance_gamma(gamma: float | str, X: Data, weights: Floats) -> float:
    """Return `gamma` as a number, where "scale" is 1 / (features x the variance of `X`)."""
    return resolve_gamma(gamma, X.shape[1], lambda: X.shape[1] * variance(X, weights))


def mean_distance(X: Data, weights: Floats, measure: Measure) -> float:
    """Return the mean of `measure` over pairs of rows, from a fixed sample if there are many."""
    if np.count_nonzero(weights) <= _SAMPLE:
        chosen = np.flatnonzero(weights)
        shares = weights[chosen] / weights.sum()
    else:
        # Steps of the golden ratio spread evenly, and fall in with no period in the rows' order.
        marks = np.arange(1, _SAMPLE + 1) * (math.sqrt(5) - 1) / 2 % 1
        chosen = np.searchsorted(np.cumsum(weights), marks * weights.sum())
        shares = np.full(_SAMPLE, 1 / _SAMPLE)
    return float(np.einsum("i,ij,j", shares, values_of(Vectors(X[chosen], measure), None), shares))
