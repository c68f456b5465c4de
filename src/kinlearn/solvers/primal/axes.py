"""Huge columns that nearly repeat each other, such as a start and an end time, on their own axes.

Their difference is then a column, which the rounding of the Hessian no longer hides. A rotation
leaves the penalty as it was.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.solvers.primal.design import Design

# In columns this large, the Hessian's rounding rivals a difference of 1.
_HUGE = 1e6
# More columns than this would take longer to turn than to fit.
_MOST_COLUMNS = 256
# An axis is only rounding if its values are below this share of the terms that make them.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Axes:
    """`directions` has a column for each principal axis of the design's `columns`."""

    columns: Indices
    directions: Floats

    @classmethod
    def of(cls, design: Design) -> Self:
        huge = np.flatnonzero(design.magnitudes[:-1] > _HUGE)
        if design.is_sparse or not 2 <= len(huge) <= _MOST_COLUMNS:
            return cls(huge[:0], np.eye(0))
        # A decomposition keeps its small axes best if the large columns come first.
        huge = huge[np.argsort(-design.magnitudes[huge])]
        rows = design.rows[:, huge]
        directions = np.linalg.svd(np.linalg.qr(rows, mode="r"))[2].T
        terms = np.abs(rows).max(axis=0) @ np.abs(directions)
        is_real = np.abs(rows @ directions).max(axis=0) > _ROUNDING * terms
        return cls(huge, directions * is_real)

    def turned(self, design: Design) -> Design:
        return replace(design, rows=self.into(design.rows)) if len(self.columns) else design

    def into(self, values: Floats) -> Floats:
        """Return rows, or rows of weights, along the axes."""
        return self._times(values, self.directions)

    def out_of(self, weights: Floats) -> Floats:
        return self._times(weights, self.directions.T)

    def _times(self, values: Floats, matrix: Floats) -> Floats:
        values = values.copy()
        values[:, self.columns] = values[:, self.columns] @ matrix
        return values
