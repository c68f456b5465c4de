"""Float32 stand-ins for dense rows, with a bound on how wrong their kernel values can be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.data.arrays import Data, Floats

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

# A faster one, which gives None unless all the rows lie on its levels.
LevelEncoder: TypeAlias = Callable[[Data], RoughRows | None]


def feature_roundings(width: int) -> int:
    """Return how many roundings one term can meet in a dense sum over `width` features."""
    return min(width, _core.FEATURE_RUN) + math.ceil(width / _core.FEATURE_RUN)


@dataclass(frozen=True)
class Narrowed:
    """Rows rounded to float32, with their squared norms.

    Their dot product is wrong by at most sqrt(wear[a] * wear[b]) roundings of 1.
    """

    values: NDArray[np.float32]
    norms: Floats
    wear: Floats
    skip_zeros: bool

    @classmethod
    def of(
        cls, X: Floats, scale: float, centre: Floats | None = None, *, skip_zeros: bool = False
    ) -> "Narrowed":
        """Round (X - centre) * scale."""
        values, (norms, wear) = np.empty(X.shape, np.float32), np.empty((2, len(X)))
        _core.narrow(
            X, np.zeros(X.shape[1]) if centre is None else centre, scale, values, norms, wear
        )
        if skip_zeros:
            wear = (np.count_nonzero(values, axis=1) + 1) * norms
        return cls(values, norms, wear, skip_zeros)

    def dots(self) -> _core.Rows32:
        """Return the rows whose values are dot products."""
        if self.skip_zeros:
            return cast(_core.Rows32, _core.skipping_rows(self.values))
        return cast(_core.Rows32, _core.dense_rows(self.values, _core.Measure.dot))


def additive_error(own: Floats, typical: float) -> Floats:
    """Restate a bound of `own[a] + own[b]` roundings as a product, exact where both are typical."""
    with np.errstate(over="ignore"):
        return np.sqrt(ROUNDING * (typical + own**2 / typical))


def relative_error(size: Floats, roundings: Floats | float) -> Floats:
    """State a bound of some roundings of a value that is at most sqrt(size[a] * size[b])."""
    # Outside this range float32 overflows or underflows, and nothing can be promised.
    return np.where(size < 1e24, np.sqrt(ROUNDING * roundings * size + 1e-30), np.inf)
