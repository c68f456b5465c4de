"""Solving problems in batches: approximate values steer, and float64 finishes."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator, require_finite
from kinlearn.solvers.dual import finish
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.descent import LIKELY_ERROR, Descent
from kinlearn.solvers.dual.growing_start import growing_start
from kinlearn.solvers.dual.problem import DualProblems, Solutions
from kinlearn.solvers.dual.stopping import DualStopping, Ledger
from kinlearn.teams import side_by_side

_BATCH_VARIABLES = 2**16
# In a problem this small, the float64 finish would cost more than approximate values save.
_FEW_VARIABLES = 128

# Approximate values do not steer a problem whose scores they are likely to get wrong by more than
# this share of the targets' range.
_MOST_NOISE = 0.05

# If the finish sends a problem back this often, even float64 cannot tell it from solved.
_ATTEMPTS = 8


def solve(
    gram: Gram,
    problems: Iterable[DualProblems],
    stopping: DualStopping,
    *,
    workers: int = 1,
    fitted: bool = False,
) -> Solutions:
    """Solve each problem to `stopping.tol`, or as far as `stopping` and float64 allow.

    Batches that share no cache go to several `workers`. `fitted` asks for what a warm start needs.
    """

    def together(parts: list[DualProblems]) -> Solutions:
        with gram.working():
            return _solve_together(gram, DualProblems.joined(parts), stopping, fitted)

    # Overflow shows in the scores, which are checked.
    with np.errstate(over="ignore", invalid="ignore"):
        batches = _batches(gram, problems)
        first = list(islice(batches, 4))
        # A few batches would end unevenly, and the native loops can share out each one.
        workers = 1 if gram.cache_bytes or len(first) < 4 else workers
        return Solutions.joined(list(side_by_side(together, chain(first, batches), workers)))


def _batches(gram: Gram, problems: Iterable[DualProblems]) -> Iterator[list[DualProblems]]:
    """Group problems, few enough at a time that the rows which they need can stay in the cache."""
    batch: list[DualProblems] = []
    load = 0.0
    for some in problems:
        sizes, first = some.rows.sizes, 0
        loads = load + (sizes / _BATCH_VARIABLES + sizes**2 / (gram.cache_bytes or np.inf)).cumsum()
        filled = np.floor(loads)
        for last in (filled > np.append(0, filled[:-1])).nonzero()[0].tolist():
            yield [*batch, some.between(first, last + 1)]
            batch, first = [], last + 1
        if first < len(some):
            batch.append(some.between(first, len(some)) if first else some)
        load = loads[-1] % 1
    if batch:
        yield batch


def _solve_together(
    gram: Gram, problems: DualProblems, stopping: DualStopping, fitted: bool
) -> Solutions:
    target, values = problems.target, _first_values(gram, problems)
    ledger = Ledger(stopping, problems.rows.sizes)
    descent, batch = Descent.of(values, ledger), None
    if stopping.shrinking:
        goals = np.full(len(problems), _aim(values, stopping.tol))
        batch = growing_start(gram, problems, descent, goals)
    if batch is None:
        batch = Batch.starting(problems, values)
    else:
        descent = descent.uncached()
    negligible = stopping.tol * (1e-6 if stopping.proves else 0.5 / LIKELY_ERROR)
    unsolved, worst = np.ones(len(problems), bool), np.inf
    for _ in range(_ATTEMPTS):
        values = descent.values
        descent.run(batch, np.where(unsolved, _aim(values, stopping.tol), np.inf))
        require_finite(batch.sides.reduce(np.maximum, abs(batch.score), 0.0))
        finish.refresh(batch, target, gram, negligible)
        slopes = batch.slopes()
        unsolved = (slopes.violation > stopping.tol) & (ledger.left() > 0)
        if not unsolved.any():
            break
        # Approximate values go on while they gain, since their error shrinks with the change made.
        # What is nearly solved is quicker in float64, which needs no further check.
        before, worst = worst, slopes.violation[unsolved].max()
        is_gaining = 4 * stopping.tol < worst < before / 4
        descent = Descent.of(values if is_gaining else gram.exact, ledger)
    ledger.close(slopes.violation)
    return finish.solutions(batch, target, ledger, values, fitted=fitted)


def _first_values(gram: Gram, problems: DualProblems) -> KernelOperator:
    """Return the approximate values, unless their errors could swamp some problem."""
    if problems.rows.sizes.max() <= _FEW_VARIABLES:
        return gram.exact.uncached()
    if (approximate := gram.approximate) is None:
        return gram.exact
    # Errors add up like a random walk, and each is some twenty times below its bound.
    steps = (problems.upper - problems.lower) * approximate.error[problems.rows.ids]
    walk = problems.rows.reduce(np.add, steps**2, 0.0).max()
    noise = np.sqrt(walk) * approximate.typical_error / 20
    return approximate if noise < _MOST_NOISE * (np.ptp(problems.target) or 1) else gram.exact


def _aim(values: KernelOperator, tol: float) -> float:
    """Return a goal far enough below `tol` that the finish will seldom find it missed."""
    return tol * (0.99 if values.is_exact else 0.9)
