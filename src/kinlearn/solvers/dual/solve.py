"""Solving problems in batches: approximate values steer, and float64 finishes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator, require_finite
from kinlearn.data.arrays import Floats
from kinlearn.solvers.dual import finish
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.descent import Descent
from kinlearn.solvers.dual.problem import DualProblem, Solution
from kinlearn.solvers.dual.stopping import DualStopping, Ledger
from kinlearn.solvers.dual.subsample_start import subsample_start

_BATCH_VARIABLES = 2**17

# Approximate values do not steer a problem whose scores they are likely to get wrong by more than
# this share of the targets' range.
_MOST_NOISE = 0.05

# If the finish sends a problem back this often, even float64 cannot tell it from solved.
_ATTEMPTS = 8


def solve(gram: Gram, problems: Iterable[DualProblem], stopping: DualStopping) -> list[Solution]:
    """Solve each problem to `stopping.tol`, or as far as `stopping` and float64 allow."""
    solutions: list[Solution] = []
    # Overflow shows in the scores, which are checked.
    with np.errstate(over="ignore", invalid="ignore"):
        for batch in _batches(gram, problems):
            found = _solve_together(gram, batch, stopping)
            solutions += [replace(each, fitted=None) for each in found] if solutions else found
    return solutions


def _batches(gram: Gram, problems: Iterable[DualProblem]) -> Iterator[list[DualProblem]]:
    """Group problems, few enough at a time that the rows which they need can stay in the cache."""
    batch: list[DualProblem] = []
    load = 0.0
    for problem in problems:
        batch.append(problem)
        size = len(problem.rows)
        load += size**2 / gram.cache_bytes if gram.cache_bytes else 0
        load += size / _BATCH_VARIABLES
        if load >= 1:
            yield batch
            batch, load = [], 0.0
    if batch:
        yield batch


def _solve_together(
    gram: Gram, problems: list[DualProblem], stopping: DualStopping
) -> list[Solution]:
    target = np.concatenate([problem.target for problem in problems])
    values = _first_values(gram, problems, target)
    batch = Batch.starting(problems, values)
    ledger = Ledger(stopping, batch.rows.sizes)
    unsolved, worst = np.ones(len(problems), bool), np.inf
    for _ in range(_ATTEMPTS):
        descent = Descent(values, ledger, np.zeros(len(problems)))
        goals = np.where(unsolved, _aim(values, stopping.tol), np.inf)
        if stopping.shrinking:
            subsample_start(descent, batch, goals)
        descent.run(batch, goals)
        require_finite(batch.score)
        finish.refresh(batch, target, gram, negligible=1e-6 * stopping.tol)
        slopes = batch.slopes()
        unsolved = (slopes.violation > stopping.tol) & (ledger.left() > 0)
        if not unsolved.any():
            break
        # Approximate values go on while they gain, since their error shrinks with the change made.
        # What is nearly solved is quicker in float64, which needs no further check.
        before, worst = worst, slopes.violation[unsolved].max()
        if not 4 * stopping.tol < worst < before / 4:
            values = gram.exact
    ledger.close(slopes.violation)
    return finish.solutions(batch, target, slopes, ledger, values)


def _first_values(gram: Gram, problems: list[DualProblem], target: Floats) -> KernelOperator:
    """Return the approximate values, unless their errors could swamp some problem."""
    if (approximate := gram.approximate) is None:
        return gram.exact
    # Errors add up like a random walk, and each is some twenty times below its bound.
    walk = max(np.square((p.upper - p.lower) * approximate.error[p.rows]).sum() for p in problems)
    noise = np.sqrt(walk) * approximate.typical_error / 20
    return approximate if noise < _MOST_NOISE * (np.ptp(target) or 1) else gram.exact


def _aim(values: KernelOperator, tol: float) -> float:
    """Return a goal far enough below `tol` that the finish will seldom find it missed."""
    return tol * (0.99 if values.is_exact else 0.9)
