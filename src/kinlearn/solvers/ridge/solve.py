"""Solving (K + diag(ridge)) c = targets, by the cheapest method that reaches the tolerance.

A lower precision may steer. The residual that ends the search is always computed in float64.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import BLOCK
from kinlearn.resources import machine_memory
from kinlearn.solvers.ridge.cholesky import Cholesky
from kinlearn.solvers.ridge.least_squares import least_squares
from kinlearn.solvers.ridge.preconditioners import NystromBlocks
from kinlearn.solvers.ridge.refinement import Refinement
from kinlearn.solvers.ridge.system import (
    OutOfTime,
    RidgeSolution,
    RidgeStopping,
    RidgeSystem,
    relative_size,
)
from kinlearn.stopping import Deadline, Stop

DIRECT_UP_TO = 2_500

# Up to here, one float32 factor costs less than the products with rows this wide that it saves.
_FACTOR_UP_TO, _FACTOR_FROM_WIDTH = 12_000, 32

# A ridge below this share of the diagonal takes dozens of products, so a larger factor pays.
_SMALL_RIDGE, _SMALL_RIDGE_FACTOR_UP_TO = 0.03, 20_000

# A float32 factor reaches a `tol` above this in one step.
_LOOSE_TOL = 1e-4

# A float64 factor costs about one product for this many rows. Conjugate gradients may take as long.
_ROWS_PER_STEP = 40
# A float64 factor that has not reached `tol` in this many steps never will.
_DIRECT_STEPS = 8

# Where rounding holds the residual above `tol` but below this, no dearer method would gain.
_NEAR_ENOUGH = 1e-5

# A fit that has run out of time takes this many more seconds to fit a sample of the rows, which
# starts at this size.
_GRACE, _FIRST_SAMPLE = 0.25, 256
# Its residual is then measured on at most this many rows.
_JUDGED_ROWS = 16_384


def solve_ridge(system: RidgeSystem, targets: Floats, stopping: RidgeStopping) -> RidgeSolution:
    """Solve for each column of `targets`."""
    level = system.level(targets)
    sizes = np.abs(targets - level).max(axis=0) + 1e-300
    targets = (targets - level) / sizes
    search = _Search(replace(system, deadline=stopping.deadline), targets, stopping)
    try:
        found = search.run()
    except OutOfTime:
        found = _salvage(replace(system, deadline=Deadline()), targets, stopping, search.attempts)
    return replace(found, coef=found.coef * sizes, intercept=level + found.intercept * sizes)


class _Search:
    """Tries conjugate gradients, then a float64 factor, and then least squares."""

    def __init__(self, system: RidgeSystem, targets: Floats, stopping: RidgeStopping) -> None:
        self._system, self._targets, self._stopping = system, targets, stopping
        self.attempts: list[Refinement] = []

    def run(self) -> RidgeSolution:
        finished = []
        is_small = len(self._system) <= DIRECT_UP_TO and self._stopping.tol <= _LOOSE_TOL
        for method in (self._iterate, self._factorise, self._minimise)[is_small:]:
            attempt = Refinement(self._system, self._targets)
            self.attempts.append(attempt)
            with suppress(np.linalg.LinAlgError):
                stop = method(attempt)
                if stop is not None:
                    return self._solution(attempt, stop)
                finished.append(attempt)
        return self._solution(min(finished, key=self._misfit), Stop.STALLED)

    # Each method returns why the search ends, or None if the next should be tried.

    def _iterate(self, attempt: Refinement) -> Stop | None:
        system, n, max_iter = self._system, len(self._system), self._stopping.max_iter
        has_room = 4 * n**2 < machine_memory() / 4
        limit = min(max_iter, max(n, DIRECT_UP_TO) // _ROWS_PER_STEP) if has_room else max_iter
        factorised = _pays_to_factorise(system, self._targets.shape[1])
        # Between products, idle BLAS threads would spin on the cores that the products need.
        with blas_threads_for(4 * n**2 * factorised, system.backend.threads):
            inverse = Cholesky(system, np.float32) if factorised else NystromBlocks(system)
            stop = attempt.run(inverse, self._stopping.tol, limit, exact=factorised)
        is_near = stop is Stop.STALLED and attempt.residual <= _NEAR_ENOUGH
        is_last = attempt.steps >= max_iter or not has_room
        return stop if stop is Stop.CONVERGED or is_near or is_last else None

    def _factorise(self, attempt: Refinement) -> Stop | None:
        system = self._system
        with blas_threads_for(4 * len(system) ** 2, system.backend.threads):
            factor = Cholesky(system, np.float64)
            attempt.run(factor, self._stopping.tol, _DIRECT_STEPS, exact=True)
        return self._verdict(attempt)

    def _minimise(self, attempt: Refinement) -> Stop | None:
        system = self._system
        with blas_threads_for(4 * len(system) ** 2, system.backend.threads):
            attempt.take(least_squares(system, self._targets))
        attempt.steps = 1
        return self._verdict(attempt)

    def _verdict(self, attempt: Refinement) -> Stop | None:
        if attempt.residual <= self._stopping.tol:
            return Stop.CONVERGED
        return Stop.STALLED if attempt.residual <= _NEAR_ENOUGH else None

    def _misfit(self, attempt: Refinement) -> float:
        """Return the weighted error of the fitted values, to which every fault adds."""
        system = self._system
        errors = system.centred(attempt.misses) + system.ridge[:, None] * attempt.coef
        return float(np.average(np.square(errors).sum(axis=1), weights=system.weights))

    def _solution(self, attempt: Refinement, stop: Stop) -> RidgeSolution:
        steps = sum(each.steps for each in self.attempts)
        intercept = self._system.level(attempt.misses)
        return RidgeSolution(attempt.coef, intercept, attempt.residual, steps, stop)


def _pays_to_factorise(system: RidgeSystem, n_targets: int) -> bool:
    n = len(system)
    if 0 < dense_width(system.X) < _FACTOR_FROM_WIDTH and n_targets <= 4:
        return n <= DIRECT_UP_TO
    if not _FACTOR_UP_TO < n <= _SMALL_RIDGE_FACTOR_UP_TO:
        return n <= _FACTOR_UP_TO
    diagonal = system.block(slice(32), slice(32)).diagonal().mean()
    return bool(0 < np.median(system.ridge) < _SMALL_RIDGE * diagonal)


def _salvage(
    system: RidgeSystem, targets: Floats, stopping: RidgeStopping, attempts: list[Refinement]
) -> RidgeSolution:
    """Return the best of a fit to a sample of the rows, a constant, and the last iterates."""
    order = np.random.default_rng(0).permutation(len(system))
    grace, size, sampled = Deadline.after(_GRACE), _FIRST_SAMPLE, np.zeros_like(targets)
    with suppress(OutOfTime):
        while size < len(system):
            rows = order[:size]
            part = replace(
                system.part(rows), deadline=grace if size > _FIRST_SAMPLE else Deadline()
            )
            sampled[rows] = _Search(part, part.centred(targets[rows]), stopping).run().coef
            size *= 2
        whole = replace(system, deadline=grace if len(system) > _FIRST_SAMPLE else Deadline())
        return _Search(whole, targets, stopping).run()
    steps = sum(attempt.steps for attempt in attempts)
    found = [
        sampled,
        np.zeros_like(targets),
        *(attempt.coef for attempt in attempts if attempt.steps),
    ]
    judged = [_judged(system, targets, coef, order[::-1]) for coef in found]
    return replace(min(judged, key=lambda solution: solution.residual), steps=max(steps, 1))


def _judged(system: RidgeSystem, targets: Floats, coef: Floats, order: Indices) -> RidgeSolution:
    """Measure a solution on as many of the rows, taken in this order, as one short step allows."""
    used = np.flatnonzero(coef.any(axis=1))
    rows = order[: min(_JUDGED_ROWS, system.rows_at_a_time(len(used)))]
    misses = targets[rows] - system.ridge[rows, None] * coef[rows]
    for band in gen_batches(len(used), 1 + BLOCK // len(rows)) if len(used) else ():
        misses -= system.block(rows, used[band]) @ coef[used[band]]
    intercept = system.part(rows).level(misses)
    residual = relative_size(misses - intercept, targets[rows])
    return RidgeSolution(coef, intercept, residual, 0, Stop.DEADLINE)
