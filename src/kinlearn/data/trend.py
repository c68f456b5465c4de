"""A straight line in time, taken off a target so that a kernel model goes on along it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from kinlearn.data.arrays import Floats
from kinlearn.data.walks import walk_rate

# The trend travels with the rows as a last column, shrunk so far that it moves no distance.
CARRIED = 2.0**-40

# A random walk rises or falls by chance. A trend must do so by this many standard deviations.
_LEAST_RISE = 3


@dataclass(frozen=True)
class Trend:
    """`slope` times the scaled feature `column`."""

    column: int
    slope: float

    @classmethod
    def learn(cls, rows: Floats, y: Floats, weights: Floats | None, column: int) -> Self:
        """Take the slope from a linear model of all the columns, since others may drift too."""
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        centred = rows - np.average(rows, axis=0, weights=weights)
        weighted = centred.T * weights
        penalties = np.where(np.arange(rows.shape[1]) == column, 1e-6, 1.0)
        slopes = linalg.solve(weighted @ centred + np.diag(penalties), weighted @ y, assume_a="sym")
        slope, span = float(slopes[column]), np.ptp(rows[:, column])
        by_chance = np.sqrt(span * walk_rate(rows[:, column], y - centred @ slopes))
        return cls(column, slope if abs(slope) * span > _LEAST_RISE * by_chance else 0.0)

    def along(self, rows: Floats) -> Floats:
        return self.slope * rows[:, self.column]

    def carried(self, mapped: Floats, rows: Floats) -> Floats:
        """Return the mapped form of these rows, with their trend beside it."""
        return np.column_stack([mapped, CARRIED * self.along(rows)])

    def of(self, carrying: Floats) -> Floats:
        return carrying[:, -1] / CARRIED
