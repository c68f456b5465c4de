"""The map from shares of bins to coordinates, and the gradient by its parameters.

Each column gives a curve, the weighted sum of its shares, and the curves are mixed by a matrix. The
bins of a column that has several are also coordinates of their own, which suits steps.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Floats
from kinlearn.metric.bins import Bins

Parameters: TypeAlias = dict[str, Floats]
Matrix: TypeAlias = NDArray[np.floating[Any]]

# All parameters start at 0, and have a normal prior of this deviation. All but "mixing" are
# logarithms of weights: of a whole column, a bin in its curve, its bins together, and one of them.
PRIORS = {"column": 1.5, "slope": 1.0, "steps": 1.5, "step": 1.0, "mixing": 0.3}

_MOST_MIXED = 200

# At the start, a column's own bins spread the rows this much beside its curve.
_STEPS_SIZE = 1.0


class Mapping:
    """The fixed part of the map, in which every column starts about as wide as any other.

    `shares` are centred, for the rows that it will learn from.
    """

    def __init__(self, bins: Bins, shares: Matrix) -> None:
        self.used, self._starts, self._owner = np.unique(
            bins.columns, return_index=True, return_inverse=True
        )
        self.has_steps = has_steps = np.bincount(self._owner)[self._owner] > 1
        self.is_mixed = len(self.used) <= _MOST_MIXED

        def per_bin(values: Matrix) -> Floats:
            spread: Floats = np.maximum(values, 1e-6)[self._owner]
            return spread

        # A curve starts halfway between a straight line and the ranks. A 0/1 column keeps its step.
        widths = bins.high - bins.low
        slopes = np.sqrt(widths / np.maximum.reduceat(widths, self._starts)[self._owner])
        slopes /= per_bin(self._by_column(shares * slopes.astype(shares.dtype)).std(axis=0))
        at_ends = (shares == shares.min(axis=0)) | (shares == shares.max(axis=0))
        is_flag = ~has_steps & at_ends.all(axis=0)
        variances = shares.var(axis=0)
        steps = has_steps * _STEPS_SIZE / per_bin(np.sqrt(self._by_column(variances)))
        slopes[is_flag] = 1
        total = (
            self._by_column(shares * slopes.astype(shares.dtype)).var(axis=0).sum()
            + variances @ steps**2
        )
        self._slopes, self._steps = slopes / np.sqrt(2 * total), steps / np.sqrt(2 * total)

    def start(self) -> Parameters:
        d, m = len(self.used), len(self._owner)
        shapes = {
            "column": d,
            "slope": m,
            "steps": d,
            "step": m,
            "mixing": (d, d) if self.is_mixed else 0,
        }
        return {name: np.zeros(shape) for name, shape in shapes.items()}

    def apply(self, parameters: Parameters, shares: Matrix) -> Matrix:
        slopes, steps, mixing = self._weights(parameters, shares.dtype)
        curves = self._curves(shares, slopes)
        own = shares[:, self.has_steps] * steps[self.has_steps]
        return np.hstack([curves if mixing is None else curves @ mixing, own])

    def gradient(self, parameters: Parameters, shares: Matrix, by_rows: Matrix) -> Parameters:
        """Turn the gradient by the mapped rows into that by the parameters."""
        slopes, steps, mixing = self._weights(parameters, shares.dtype)
        by_curves, by_mixing = by_rows[:, : len(self.used)], np.zeros(0)
        by_step = np.zeros(len(steps))
        own = np.einsum("ij,ij->j", shares[:, self.has_steps], by_rows[:, len(self.used) :])
        by_step[self.has_steps] = own * steps[self.has_steps]
        if mixing is not None:
            by_mixing, by_curves = self._curves(shares, slopes).T @ by_curves, by_curves @ mixing.T
        by_slope = np.einsum("ij,ij->j", shares, by_curves[:, self._owner]) * slopes
        by_column = self._by_column(by_slope + by_step)
        found = by_column, by_slope, self._by_column(by_step), by_step, by_mixing
        return {name: part.astype(np.float64) for name, part in zip(PRIORS, found, strict=True)}

    def matrix(self, parameters: Parameters) -> Data:
        """Return the sparse matrix of bins by coordinates that `apply` multiplies by."""
        slopes, steps, mixing = self._weights(parameters, np.dtype(np.float64))
        curves = sparse.csr_array((slopes, (np.arange(len(slopes)), self._owner)))
        own = sparse.diags_array(steps, format="csr")[:, np.flatnonzero(self.has_steps)]
        return sparse.hstack(
            [curves if mixing is None else sparse.csr_array(curves @ mixing), own], "csr"
        )

    def _weights(
        self, parameters: Parameters, dtype: np.dtype[Any]
    ) -> tuple[Matrix, Matrix, Matrix | None]:
        column = parameters["column"][self._owner]
        slopes = self._slopes * np.exp(column + parameters["slope"])
        steps = self._steps * np.exp(column + parameters["steps"][self._owner] + parameters["step"])
        mixing = (
            (np.eye(len(self.used)) + parameters["mixing"]).astype(dtype) if self.is_mixed else None
        )
        return slopes.astype(dtype), steps.astype(dtype), mixing

    def _curves(self, shares: Matrix, slopes: Matrix) -> Matrix:
        if len(self.used) == len(slopes):
            return shares * slopes
        weights = np.zeros((len(slopes), len(self.used)), slopes.dtype)
        weights[np.arange(len(slopes)), self._owner] = slopes
        return shares @ weights

    def _by_column(self, values: Matrix) -> Matrix:
        """Add up the last axis over the bins of each column."""
        return np.add.reduceat(values, self._starts, axis=-1)
