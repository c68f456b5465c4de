"""The matrix K + diag(ridge), which is held as rows and a kernel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinlearn.backends import Backend
from kinlearn.backends.protocol import Resident, Terms
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.kernels import Kernel, Precomputed
from kinlearn.kernels.formulas import Encoder, Formula


@dataclass(frozen=True)
class RidgeSystem:
    """Vectors have a row for each training row, and a column for each target."""

    kernel: Kernel
    X: Data
    ridge: Floats
    backend: Backend

    def __len__(self) -> int:
        return len(self.ridge)

    def block(self, rows: Indices | slice, columns: Indices | slice) -> Floats:
        """Return part of K."""
        if isinstance(self.kernel, Precomputed):
            return np.array(self.X[rows][:, columns])
        return self.backend.hold(self._encode(self.X[columns])).block(self._encode(self.X[rows]))

    def times(self, vectors: Floats, *, exact: bool = True) -> Floats:
        """Multiply by the matrix, in float64 or else in any faster precision that there is."""
        sizes = np.abs(vectors).max(axis=0) + 1e-300
        terms = self._held.sums(Terms.dense(vectors / sizes, np.zeros(len(sizes))))
        estimate = None if exact else terms.approximate(self._formula, len(self))
        is_usable = estimate is not None and np.isfinite(estimate[1]).all()
        sums = estimate[0] if estimate and is_usable else terms.exact(self._formula)
        product: Floats = sums.T * sizes + self.ridge[:, None] * vectors
        return product

    @cached_property
    def _encode(self) -> Encoder:
        return self.kernel.encoder(self.X)

    @cached_property
    def _formula(self) -> Formula:
        return self._encode(self.X)

    @cached_property
    def _held(self) -> Resident:
        return self.backend.hold(self._formula)
