"""Least squares by a QR factor that takes in one band of rows at a time."""

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats
from kinlearn.resources import require_memory
from kinlearn.solvers.ridge.system import RidgeSystem

# The multiply-adds of one band, which take a fraction of a second.
_BAND_WORK = 4e9
# LAPACK applies this many reflections at once, and needs as many rows to gain by it.
_REFLECTIONS = 32
_MOST_ROWS = 8192

# A direction is dropped if it is below this share of its column, which is 10,000 roundings. What
# rounding then adds to a fitted value is about 1e-8 of the noise.
NEGLIGIBLE = 1e-12


def band_rows(width: int) -> int:
    """Return how many rows of this width `absorb` should be given."""
    return int(np.clip(_BAND_WORK / width**2, _REFLECTIONS, _MOST_ROWS))


def absorb(triangle: Floats, rows: Floats) -> Floats:
    """Return the triangular factor of both, stacked. Either may be overwritten."""
    reflections = min(_REFLECTIONS, len(triangle))
    factor: Floats = linalg.lapack.dtpqrt(
        0, reflections, triangle, rows, overwrite_a=True, overwrite_b=True
    )[0]
    return factor


def least_squares(system: RidgeSystem, targets: Floats) -> Floats:
    """Return the coefficients with the least weighted residual, for any symmetric matrix.

    Each is damped by a negligible share of its column, which drops what a singular matrix leaves
    open.
    """
    n, n_unknowns = len(system), len(system) + system.intercept
    width = n_unknowns + targets.shape[1]
    require_memory(8 * width**2, f"The kernel matrix of {n:,} rows")
    roots = np.ones(n) if system.weights is None else np.sqrt(system.weights)
    bands = list(gen_batches(n, band_rows(width)))
    lengths = np.concatenate([np.linalg.norm(_rows(system, b) * roots, axis=1) for b in bands])
    lengths[lengths == 0] = 1.0
    triangle = np.zeros((width, width), order="F")
    triangle[np.diag_indices(n)] = NEGLIGIBLE
    for band in bands:
        ones = np.ones((band.stop - band.start, int(system.intercept)))
        rows = np.hstack([_rows(system, band) / lengths, ones, targets[band]])
        triangle = absorb(triangle, roots[band, None] * rows)
    if system.intercept:
        # The coefficients add up to 0.
        balance = np.pad(lengths.min() / lengths, (0, width - n))
        triangle = absorb(triangle, balance[None])
    # With the targets' own corner made the identity, the factor is solved where it lies.
    moments = np.pad(triangle[:n_unknowns, n_unknowns:], ((0, targets.shape[1]), (0, 0)))
    triangle[n_unknowns:, n_unknowns:] = np.eye(targets.shape[1])
    scaled: Floats = linalg.solve_triangular(triangle, moments, check_finite=False)
    return np.asarray(scaled[:n] / lengths[:, None])


def _rows(system: RidgeSystem, band: slice) -> Floats:
    rows = system.block(band, slice(None))
    rows[:, band] += np.diag(system.ridge[band])
    return rows
