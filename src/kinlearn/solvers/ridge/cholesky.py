"""The Cholesky factor of K + diag(ridge), made in steps short enough to heed Ctrl-C."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats
from kinlearn.resources import require_memory
from kinlearn.solvers.ridge.system import RidgeSystem

# The rows of a panel, which are enough for BLAS to reach its full speed.
_PANEL = 512


class Cholesky:
    """The upper factor U, as panels of rows that each start at the diagonal.

    So it takes half the room of a square, and every run of a panel's columns is contiguous, as
    BLAS needs to work in place. It raises `LinAlgError` unless the matrix is positive definite.
    """

    def __init__(self, system: RidgeSystem, dtype: type[np.floating[Any]]) -> None:
        n = len(system)
        require_memory(np.dtype(dtype).itemsize * n**2 / 2, f"The kernel matrix of {n:,} rows")
        self._dtype, self._spans = dtype, list(gen_batches(n, _PANEL))
        self._gemm, self._syrk, self._trsm = linalg.get_blas_funcs(
            ("gemm", "syrk", "trsm"), dtype=dtype
        )
        # All the values come first, since idle BLAS threads would spin on the cores they need.
        self._panels = [_panel(system, span, dtype) for span in self._spans]
        for number, panel in enumerate(self._panels):
            system.check_time()
            corner, rest = _split(panel)
            linalg.cho_factor(corner, overwrite_a=True, check_finite=False)
            if rest.size:
                self._trsm(1, corner, rest, trans_a=True, overwrite_b=True)
            for later in self._panels[number + 1 :]:
                system.check_time()
                self._eliminate(panel[:, -later.shape[1] :], later)

    def _eliminate(self, columns: NDArray[Any], panel: NDArray[Any]) -> None:
        """Subtract from a panel what some finished rows of U account for."""
        corner, rest = _split(panel)
        above, beyond = columns[:, : len(panel)], columns[:, len(panel) :]
        self._syrk(-1, above, 1, corner, trans=True, overwrite_c=True)
        if rest.size:
            self._gemm(-1, above, beyond, 1, rest, trans_a=True, overwrite_c=True)

    def __call__(self, vectors: Floats) -> Floats:
        """Solve with Uᵀ, and then with U."""
        sizes = np.abs(vectors).max(axis=0) + 1e-300
        solved = np.asfortranarray((vectors / sizes).T, self._dtype)
        steps = [
            (*_split(panel), solved[:, span], solved[:, span.stop :])
            for span, panel in zip(self._spans, self._panels, strict=True)
        ]
        for corner, rest, own, later in steps:
            self._trsm(1, corner, own, side=True, overwrite_b=True)
            if rest.size:
                self._gemm(-1, own, rest, 1, later, overwrite_c=True)
        for corner, rest, own, later in reversed(steps):
            if rest.size:
                self._gemm(-1, later, rest, 1, own, trans_b=True, overwrite_c=True)
            self._trsm(1, corner, own, side=True, trans_a=True, overwrite_b=True)
        return np.asarray(solved.T * sizes, np.float64)


def _panel(system: RidgeSystem, span: slice, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """Return these rows of the matrix from the diagonal on, in Fortran order."""
    step = system.rows_at_a_time(_PANEL)
    parts = [
        system.block(slice(top, top + step), span) for top in range(span.start, len(system), step)
    ]
    columns = parts[0] if len(parts) == 1 else np.vstack(parts)
    columns[np.diag_indices(columns.shape[1])] += system.ridge[span]
    with np.errstate(over="ignore"):
        return np.asfortranarray(columns.T, dtype)


def _split(panel: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return a panel's square on the diagonal, and the columns after it."""
    return panel[:, : len(panel)], panel[:, len(panel) :]
