"""Solving (K + diag(ridge)) c = targets: directly if it is small, else by conjugate gradients.

A lower precision may steer. The residual that ends the search is always computed in float64.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg

from kinlearn.data.arrays import Floats
from kinlearn.data.forms import dense_width
from kinlearn.solvers.blas import blas_threads_for
from kinlearn.solvers.ridge.preconditioners import Inverse, NystromBlocks, cholesky, triangle
from kinlearn.solvers.ridge.system import RidgeSystem
from kinlearn.stopping import Deadline, Stop

DIRECT_UP_TO = 2_500

# Up to here, one float32 factor costs less than the products with rows this wide that it saves.
_FACTOR_UP_TO, _FACTOR_FROM_WIDTH = 12_000, 32

# A ridge below this share of the diagonal takes dozens of products, so a larger factor pays.
_SMALL_RIDGE, _SMALL_RIDGE_FACTOR_UP_TO = 0.03, 20_000

# The most that products in a lower precision are trusted to shrink a residual by.
_APPROXIMATE_GAIN = 1e-5


@dataclass(frozen=True)
class RidgeStopping:
    """The relative residual to reach, the most products with the matrix, and when to give up."""

    tol: float
    max_iter: int
    deadline: Deadline = field(default_factory=Deadline)


@dataclass(frozen=True)
class RidgeSolution:
    """`residual` is the largest, over the targets, of ‖targets - matrix c‖ / ‖targets‖."""

    coef: Floats
    residual: float
    steps: int
    stop: Stop


def solve_ridge(system: RidgeSystem, targets: Floats, stopping: RidgeStopping) -> RidgeSolution:
    """Solve for each column of `targets`."""
    n, sizes = len(system), np.abs(targets).max(axis=0) + 1e-300
    targets, found = targets / sizes, None
    with suppress(np.linalg.LinAlgError):
        if n > DIRECT_UP_TO or stopping.tol > 1e-4:
            found = _iterative(system, targets, stopping)
    if found is None or (found.stop is Stop.STALLED and n <= _FACTOR_UP_TO):
        with blas_threads_for(4 * n**2, system.backend.threads):
            coef = _direct(system, targets)
        residual = _relative(targets - system.times(coef), targets)
        found = RidgeSolution(coef, float(residual.max()), 1, Stop.CONVERGED)
    return RidgeSolution(found.coef * sizes, found.residual, found.steps, found.stop)


def _direct(system: RidgeSystem, targets: Floats) -> Floats:
    """A matrix that is singular or indefinite gets the least-squares solution."""
    if system.ridge.all():
        with suppress(np.linalg.LinAlgError):
            return cholesky(system, np.float64)(targets)
    values, vectors = linalg.eigh(triangle(system, np.float64), lower=False, overwrite_a=True)
    kept = np.abs(values) > len(values) * 2.0**-52 * np.abs(values).max()
    coef: Floats = vectors[:, kept] @ (vectors[:, kept].T @ targets / values[kept, None])
    return coef


def _pays_to_factorise(system: RidgeSystem, n_targets: int) -> bool:
    n = len(system)
    if 0 < dense_width(system.X) < _FACTOR_FROM_WIDTH and n_targets <= 4:
        return n <= DIRECT_UP_TO
    if not _FACTOR_UP_TO < n <= _SMALL_RIDGE_FACTOR_UP_TO:
        return n <= _FACTOR_UP_TO
    diagonal = system.block(slice(32), slice(32)).diagonal().mean()
    return bool(0 < np.median(system.ridge) < _SMALL_RIDGE * diagonal)


def _iterative(system: RidgeSystem, targets: Floats, stopping: RidgeStopping) -> RidgeSolution:
    n, factorised = len(system), _pays_to_factorise(system, targets.shape[1])
    # Between products, idle BLAS threads would spin on the cores that the products need.
    with blas_threads_for(4 * n**2 * factorised, system.backend.threads):
        inverse = cholesky(system, np.float32) if factorised else NystromBlocks(system)
        return _refined(system, inverse, targets, stopping, exact=factorised)


def _refined(
    system: RidgeSystem, inverse: Inverse, targets: Floats, stopping: RidgeStopping, *, exact: bool
) -> RidgeSolution:
    """Correct the solution, by conjugate gradients on its float64 residual, until that is small."""
    coef, residual, steps, worst = np.zeros_like(targets), targets, 0, 1.0
    while True:
        goal = max(0.7 * stopping.tol / worst, 0 if exact else _APPROXIMATE_GAIN)
        limit = max(1, stopping.max_iter - steps)
        change, moved, taken = _conjugate_gradients(
            system, inverse, residual, goal, limit, stopping.deadline, exact=exact
        )
        coef, steps, before = coef + change, steps + taken, worst
        # After one exact product, the residual that was kept up is the true one.
        residual = residual - moved if exact and steps == 1 else targets - system.times(coef)
        worst = float(_relative(residual, targets).max())
        if worst <= stopping.tol:
            return RidgeSolution(coef, worst, steps, Stop.CONVERGED)
        if steps >= stopping.max_iter or stopping.deadline.passed():
            late = stopping.deadline.passed()
            return RidgeSolution(coef, worst, steps, Stop.DEADLINE if late else Stop.MAX_ITER)
        if not worst < before / 4:
            if exact:
                return RidgeSolution(coef, worst, steps, Stop.STALLED)
            exact = True


def _conjugate_gradients(
    system: RidgeSystem,
    inverse: Inverse,
    targets: Floats,
    goal: float,
    limit: int,
    deadline: Deadline,
    *,
    exact: bool,
) -> tuple[Floats, Floats, int]:
    """Return a solution whose residual has shrunk by `goal`, its product, and the steps taken."""
    coef, residual = np.zeros_like(targets), targets
    heading = guess = inverse(residual)
    for step in range(1, limit + 1):
        bent, size = system.times(heading, exact=exact), _dots(residual, guess)
        curvature = _dots(heading, bent)
        if (curvature < 0).any() and exact:
            raise np.linalg.LinAlgError("the matrix is not positive definite")
        length = size / np.where(curvature > 0, curvature, np.inf)
        coef, residual = coef + length * heading, residual - length * bent
        solved = (_relative(residual, targets) <= goal).all()
        if solved or step == limit or deadline.passed() or (curvature < 0).any():
            break
        guess = inverse(residual)
        # Polak and Ribière's form tolerates the rounding in the preconditioner and the products.
        heading = guess - length * _dots(guess, bent) / np.where(size > 0, size, np.inf) * heading
    return coef, targets - residual, step


def _dots(a: Floats, b: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", a, b)
    return dots


def _relative(residual: Floats, targets: Floats) -> Floats:
    return np.sqrt(_dots(residual, residual) / (_dots(targets, targets) + 1e-300))
