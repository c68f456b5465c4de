"""One of many small ridge systems that are solved side by side, with leave-one-out values.

SciPy's LAPACK holds the GIL, so the factor is built from NumPy's matrix products, which do not.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats
from kinlearn.solvers.ridge.solve import solve_ridge
from kinlearn.solvers.ridge.system import RidgeStopping, RidgeSystem

# The relative residual to reach. A model that is stitched from small systems gains nothing below.
_TOL = 1e-3
# A factor that has not reached it after this many corrections is too coarse.
_CORRECTIONS = 3
# Narrower panels slow the products, and wider ones leave more of the work under the GIL.
_PANEL = 96


@dataclass(frozen=True)
class CheckedSolution:
    """`left_out` is what the other rows predict for each of the last rows, or NaN if unknown."""

    coef: Floats
    left_out: Floats


def solve_and_leave_out(system: RidgeSystem, targets: Floats, n_left_out: int) -> CheckedSolution:
    """Solve for each column of `targets`, and leave out each of the last rows in turn.

    The system A has no intercept. Row i's leave-one-out error is cᵢ / (A⁻¹)ᵢᵢ, and for the last
    rows that diagonal needs only the last corner of the factor, so it is nearly free.
    """
    sizes = np.abs(targets).max(axis=0) + 1e-300
    matrix = system.backend.hold(system.kernel.encoder(system.X)(system.X)).square()
    matrix[np.diag_indices(len(matrix))] += system.ridge
    last = slice(len(matrix) - n_left_out, None)
    for dtype in (np.float32, np.float64):
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            factor = _cholesky(matrix.astype(dtype))
            coef = _refined(matrix, factor, targets / sizes) * sizes
            corner = _inverse(factor[last, last]).astype(np.float64)
            errors = coef[last] / np.square(corner).sum(axis=0)[:, None]
            return CheckedSolution(coef, targets[last] - errors)
    coef = solve_ridge(system, targets, RidgeStopping(_TOL, len(matrix))).coef
    return CheckedSolution(coef, np.full_like(targets[last], np.nan))


def _cholesky(matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite the lower triangle with the factor, a panel of columns at a time."""
    for span in gen_batches(len(matrix), _PANEL):
        done = matrix[span.start :, : span.start]
        width = span.stop - span.start
        panel = matrix[span.start :, span] - done @ done[:width].T
        matrix[span, span] = corner = linalg.cholesky(panel[:width], True, check_finite=False)
        matrix[span.stop :, span] = panel[width:] @ _inverse(corner).T
    return matrix


def _inverse(lower: NDArray[Any]) -> NDArray[Any]:
    if not len(lower):
        return lower
    (invert,) = linalg.get_lapack_funcs(("trtri",), (lower,))
    inverse: NDArray[Any] = invert(lower, lower=True)[0]
    return np.tril(inverse)


def _refined(matrix: Floats, factor: NDArray[Any], targets: Floats) -> Floats:
    """Correct the solution until its residual, in float64, is small."""
    coef, residual = np.zeros_like(targets), targets
    goals = _TOL * np.linalg.norm(targets, axis=0)
    for _ in range(_CORRECTIONS):
        coef += linalg.cho_solve(
            (factor.T, False), residual.astype(factor.dtype), check_finite=False
        )
        residual = targets - matrix @ coef
        if (np.linalg.norm(residual, axis=0) <= goals).all():
            return coef
    raise np.linalg.LinAlgError("the factor is too coarse for this matrix")
