"""Rows whose values lie on a few evenly spaced levels, as pixels, counts and flags do.

Their squared distances are whole numbers of steps, which the core sums exactly, in bytes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kinlearn import _core
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_dense, fill_of, runs_dense, sample_of

_HIGHEST_LEVEL = 255
_WIDTHS = range(32, _core.MOST_ROUNDED_COLUMNS + 1)

# A matrix of fewer multiply-adds than this does not repay the search for levels.
_LEAST_WORK = 1e7

SomeRows = TypeVar("SomeRows", _core.Rows32, _core.Rows64)


@dataclass(frozen=True)
class Levels:
    """The values origin + i step, for i from 0 to 255."""

    origin: float
    step: float

    @classmethod
    def guess(cls, X: Data) -> "Levels | None":
        """Take the least gap in a sample for the step, if levels would be worth using.

        Whether rows really lie on them shows in how far `distances` has to move them.
        """
        if not _could_pay(X):
            return None
        values = np.unique(sample_of(X)).tolist()
        if not 1 < len(values) <= _HIGHEST_LEVEL + 1:
            return None
        span = values[-1] - values[0]
        steps = span / min(map(float.__sub__, values[1:], values))
        if not steps < _HIGHEST_LEVEL + 0.5:
            return None
        step = span / round(steps)
        # Rows outside the sample may go further, either way.
        return cls(values[0] - step * ((_HIGHEST_LEVEL - round(steps)) // 2), step)

    def distances(
        self, X: Data, gamma: float, level_rows: Callable[..., SomeRows]
    ) -> tuple[SomeRows, Floats]:
        """Return rows whose values are gamma ‖a - b‖², and how far each was moved on that scale."""
        unit, moved = gamma**0.5 * self.step, np.empty(X.shape[0])
        rows = level_rows(as_dense(X), self.origin, self.step, unit * unit, moved)
        with np.errstate(over="ignore", invalid="ignore"):
            return rows, unit * moved


def _could_pay(X: Data) -> bool:
    size, width = X.shape
    if not (_core.ROUNDING_PAYS and width in _WIDTHS and size**2 * width >= _LEAST_WORK):
        return False
    # Skipping zeros takes two multiply-adds for each value that is left.
    return runs_dense(X) and 2 * fill_of(X) * _core.LEVELS_PER_WORD > 1
