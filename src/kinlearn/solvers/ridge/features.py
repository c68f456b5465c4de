"""Ridge regression on a kernel's explicit features, where float64 cannot resolve its matrix.

In a sum of products of columns, a huge column rounds the others away. A weight for each feature
does not depend on the others' sizes.
"""

import numpy as np
from scipy import linalg

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_dense, column_squares, squared_norms, widened
from kinlearn.kernels.monomials import Monomials
from kinlearn.solvers.primal import Design, PrimalStopping, Squared, solve_linear
from kinlearn.solvers.ridge.least_squares import NEGLIGIBLE, absorb, band_rows
from kinlearn.solvers.ridge.system import RidgeSolution, RidgeStopping, RidgeSystem, relative_size
from kinlearn.stopping import Deadline, Stop

# The singular values of a factor this wide, which cannot be interrupted, take under a second.
_FACTOR_UP_TO = 800
# Products of columns are made only if they come to at most this many numbers.
_MOST_NUMBERS = 64_000_000
# A row's product with the coefficients is wrong by about this many roundings of each term.
_ROUNDINGS = 8


def needs_primal(system: RidgeSystem, alpha: float, tol: float) -> bool:
    """Tell whether the matrix's rounding could exceed `tol`, and its features can be had."""
    if (monomials := Monomials.of(system.kernel)) is None:
        return False
    count = monomials.count(system.X.shape[1])
    if not monomials.are_columns and count * len(system) > _MOST_NUMBERS:
        return False
    if not alpha and count > _FACTOR_UP_TO:
        return False
    weights, floor = _weights(system), alpha
    with np.errstate(over="ignore", invalid="ignore"):
        diagonal = weights * monomials.kernel_value(squared_norms(system.X))
        rounding = _ROUNDINGS * np.finfo(np.float64).eps * linalg.norm(diagonal, check_finite=False)
        if count >= len(system):
            # The matrix then has full rank, and its ordinary columns do the work of a ridge.
            squares = column_squares(widened(system.X), weights[None] / len(system))
            typical = np.median(squares[squares > 0]) if squares.any() else 0.0
            floor += float(monomials.kernel_value(np.asarray(np.count_nonzero(squares) * typical)))
    # A kernel that overflows is refused where its values are computed.
    return bool(tol * floor < rounding < np.inf)


def solve_primal(system: RidgeSystem, targets: Floats, stopping: RidgeStopping) -> RidgeSolution:
    """Solve a system that `needs_primal`. Its solution must be used through `primal_coef`."""
    monomials = Monomials.of(system.kernel)
    assert monomials is not None
    features, weights = monomials(system.X), _weights(system)
    alpha = float(system.ridge[0] * weights[0])
    level = system.level(targets)
    sizes = np.abs(targets - level).max(axis=0) + 1e-300
    targets = (targets - level) / sizes
    with blas_threads_for(features.size, system.backend.threads):
        if features.shape[1] > _FACTOR_UP_TO:
            primal, steps, stop = _by_newton(system, features, targets, alpha, stopping)
            factor = None
        else:
            factor = _Factor(system, features, targets, stopping.deadline)
            primal, steps, stop = factor.weights(alpha), 1, factor.stop
        errors = targets - features @ primal
        intercept = system.level(errors)
        errors -= intercept
        coef = errors / system.ridge[:, None] if alpha else np.zeros_like(errors)
        if factor is not None:
            # A tiny ridge magnifies the rounding in the errors, and this takes that out again.
            change = factor.combination(primal - features.T @ coef)
            if relative_size(system.ridge[:, None] * change, targets) <= stopping.tol:
                coef += change
        residual = _residual(system, features, targets, errors, alpha * primal)
    if not alpha:
        residual = max(residual, relative_size(errors, targets))
    stop = Stop.CONVERGED if residual <= stopping.tol else max(stop, Stop.STALLED)
    return RidgeSolution(
        coef * sizes, level + intercept * sizes, residual, steps, stop, primal * sizes
    )


class _Factor:
    """The QR factor of the weighted and centred features, each in units of its own length."""

    def __init__(
        self, system: RidgeSystem, features: Data, targets: Floats, deadline: Deadline
    ) -> None:
        self._features, self._weights = features, _weights(system)
        width, self.stop = features.shape[1], Stop.CONVERGED
        self._means = system.intercept * (self._weights @ features) / self._weights.sum()
        self._units = _lengths(system, features)
        triangle = np.zeros((width + targets.shape[1],) * 2, order="F")
        # Each band is spread over all the rows, so that any number of them is a fair sample.
        n_bands = 1 + len(system) // band_rows(len(triangle))
        for first in range(n_bands):
            if first and deadline.passed():
                self.stop = Stop.DEADLINE
                break
            band = slice(first, None, n_bands)
            rows = np.hstack(
                [(as_dense(features[band]) - self._means) / self._units, targets[band]]
            )
            triangle = absorb(triangle, np.sqrt(self._weights[band, None]) * rows)
        left, values, right = linalg.svd(triangle[:width, :width], lapack_driver="gesvd")
        kept = values > NEGLIGIBLE
        self._values, self._range, self._null = values[kept, None], right[kept], right[~kept]
        self._moments = left[:, kept].T @ triangle[:width, width:]

    def weights(self, alpha: float) -> Floats:
        """Return the weights of the features that minimise the penalised error."""
        stacked = np.vstack([self._values * self._range, np.diag(np.sqrt(alpha) / self._units)])
        lengths = np.linalg.norm(stacked, axis=0).clip(1.0)
        wanted = np.pad(self._moments, ((0, len(lengths)), (0, 0)))
        scaled = np.linalg.lstsq(stacked / lengths, wanted, NEGLIGIBLE / len(lengths))[0]
        found: Floats = scaled / (lengths * self._units)[:, None]
        # For any alpha, the weights are at right angles to the directions that no row spans.
        null = np.where(np.abs(self._null) > NEGLIGIBLE, self._null, 0).T / self._units[:, None]
        return np.asarray(found - null @ np.linalg.lstsq(null, found)[0]) if null.size else found

    def combination(self, weights: Floats) -> Floats:
        """Return the least coefficients that combine the rows' features into these weights."""
        moments = self._range @ (weights / self._units[:, None])
        solved = self._range.T @ (moments / self._values**2) / self._units[:, None]
        coef: Floats = self._weights[:, None] * (self._features @ solved - self._means @ solved)
        return coef


def _by_newton(
    system: RidgeSystem, features: Data, targets: Floats, alpha: float, stopping: RidgeStopping
) -> tuple[Floats, int, Stop]:
    """Return the weights, the steps and the stop of the linear models' solver."""
    losses = (Squared(_weights(system) / (2 * alpha), column) for column in targets.T)
    # Its duality gap goes as the square of a residual.
    until = PrimalStopping(stopping.tol**2, stopping.max_iter, stopping.deadline)
    fit = solve_linear(Design(features, system.intercept), losses, targets.shape[1], until)
    return fit.coef.T, fit.steps, fit.stop


def _residual(
    system: RidgeSystem, features: Data, targets: Floats, errors: Floats, pull: Floats
) -> float:
    """Return the largest miss of the normal equations, over the lengths of feature and target."""
    weights = _weights(system)
    misses = features.T @ (weights[:, None] * errors) - pull
    sizes = np.outer(_lengths(system, features), np.sqrt(weights @ targets**2) + 1e-300)
    return float(np.abs(misses / sizes).max())


def _lengths(system: RidgeSystem, features: Data) -> Floats:
    lengths = np.sqrt(column_squares(features, _weights(system)[None])[0])
    return np.where(lengths > 0, lengths, 1.0)


def _weights(system: RidgeSystem) -> Floats:
    return np.ones(len(system)) if system.weights is None else system.weights
