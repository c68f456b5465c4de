"""Float32 stand-ins for dense rows, with a bound on how wrong their kernel values can be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.arrays import Data, Floats

# Errors below are counted in roundings, each of this relative size.
ROUNDING = 2.0**-24

# A weighted sum rounds each weight, and adds up one strip in float32.
SUM_ROUNDINGS = _core.DENSE_STRIP_ROWS + 2


@dataclass(frozen=True)
class RoughRows:
    """Float32 rows. In a weighted sum, K(a, b) is wrong by at most `error[a] * error[b]`."""

    rows: _core.Rows32
    error: Floats


RoughEncoder: TypeAlias = Callable[[Data], RoughRows]


def feature_roundings(width: int) -> int:
    """Return how many roundings one term can meet in a dense sum over `width` features."""
    return min(width, _core.FEATURE_RUN) + math.ceil(width / _core.FEATURE_RUN)


def narrowed(X: Floats, centre: Floats | None = None, scale: float = 1.0) -> NDArray[np.float32]:
    """Return (X - centre) * scale, rounded to float32."""
    return narrowed_with_norms(X, centre, scale)[0]


def narrowed_with_norms(
    X: Floats, centre: Floats | None, scale: float
) -> tuple[NDArray[np.float32], Floats]:
    """Return `narrowed` rows, and the sum of each one's squares."""
    out, norms = np.empty(X.shape, np.float32), np.empty(len(X))
    _core.narrow(X, np.zeros(X.shape[1]) if centre is None else centre, scale, out, norms)
    return out, norms


def dot_rows(X: NDArray[np.float32], skip_zeros: bool) -> tuple[_core.Rows32, Floats | int]:
    """Return rows whose values are dot products, and the roundings that a row's terms can meet."""
    if skip_zeros:
        return _core.skipping_rows(X), (X != 0).sum(axis=1, dtype=np.float64)
    return _core.dense_rows(X, _core.Measure.dot), feature_roundings(X.shape[1])


def additive_error(own: Floats, typical: float) -> Floats:
    """Restate a bound of `own[a] + own[b]` roundings as a product, exact where both are typical."""
    with np.errstate(over="ignore"):
        return np.sqrt(ROUNDING * (typical + own**2 / typical))


def relative_error(size: Floats, roundings: Floats | float) -> Floats:
    """State a bound of some roundings of a value that is at most sqrt(size[a] * size[b])."""
    # Outside this range float32 overflows or underflows, and nothing can be promised.
    return np.where(size < 1e24, np.sqrt(ROUNDING * roundings * size + 1e-30), np.inf)
