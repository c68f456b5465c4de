"""The normal equations of ridge regression on a few centres, as sums over rows."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats

# The diagonal grows by this share, so that rounding in the sums cannot decide the solution.
_JITTER = 1e-12


@dataclass
class NormalEquations:
    """Σ w φ φᵀ, as its lower triangle row by row, and Σ w φ yᵀ, for the features φ of each row."""

    triangle: Floats
    moments: Floats

    @classmethod
    def of(cls, features: Floats, targets: Floats, weights: Floats) -> Self:
        """Sum over some rows. `features` is overwritten."""
        roots = np.sqrt(weights)[:, None]
        features *= roots
        squares = features.T @ features
        return cls(squares[np.tri(len(squares), dtype=bool)], features.T @ (roots * targets))

    def __iadd__(self, other: "NormalEquations") -> Self:
        self.triangle += other.triangle
        self.moments += other.moments
        return self

    def solve(self, penalty: Floats, right: Floats) -> Floats:
        """Return (Σ w φ φᵀ + penalty)⁻¹ right. The kernel need not be positive definite."""
        if not (np.isfinite(self.triangle).all() and np.isfinite(self.moments).all()):
            raise ValueError("The sums over the rows overflow float64. Scale X, y or the weights.")
        matrix, lower = np.empty_like(penalty), np.tri(len(penalty), dtype=bool)
        matrix[lower] = matrix.T[lower] = self.triangle
        matrix += penalty
        diagonal = np.abs(matrix.diagonal())
        # A centre that is unlike every row has a diagonal of 0, and gets a coefficient of 0.
        units = np.sqrt(np.where(diagonal > 0, diagonal, 1))[:, None]
        matrix /= units
        matrix /= units.T
        matrix[np.diag_indices(len(matrix))] += _JITTER
        solution: Floats = np.linalg.solve(matrix, right / units) / units
        return solution


@dataclass
class Sums:
    """The normal equations of each cell that some rows have reached, and the count of those rows.

    They add in any order. `+=` works in place, and `+` leaves both sides as they were.
    """

    n_rows: int = 0
    cells: dict[int, NormalEquations] = field(default_factory=dict)

    def __iadd__(self, other: "Sums") -> Self:
        self.n_rows += other.n_rows
        for cell, equations in other.cells.items():
            if cell in self.cells:
                self.cells[cell] += equations
            else:
                self.cells[cell] = deepcopy(equations)
        return self

    def __add__(self, other: "Sums") -> "Sums":
        total = deepcopy(self)
        total += other
        return total
