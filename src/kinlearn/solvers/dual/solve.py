"""Solving problems in batches: float32 to steer, float64 to finish."""

from collections.abc import Iterable, Iterator

import numpy as np

from kinlearn.arrays import Floats
from kinlearn.kernels.blocks import require_finite
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.budget import Budget, Ledger
from kinlearn.solvers.dual.descent import Descent
from kinlearn.solvers.dual.gram import Gram, P
from kinlearn.solvers.dual.problem import Problem, Solution

_ATTEMPTS = 8


def solve(gram: Gram, problems: Iterable[Problem], budget: Budget) -> list[Solution]:
    """Solve each problem to `budget.tol`, or as far as the budget and float64 allow."""
    solutions: list[Solution] = []
    for some in _batches(gram, problems):
        solutions += _solve_batch(gram, some, budget)
    return solutions


def _batches(gram: Gram, problems: Iterable[Problem]) -> Iterator[list[Problem]]:
    batch: list[Problem] = []
    load = 0.0
    for problem in problems:
        batch.append(problem)
        load += len(problem.rows) / P("BV", 2**17)
        if gram.cache_bytes:
            load += len(problem.rows) ** 2 / gram.cache_bytes
        if load >= 1:
            yield batch
            batch, load = [], 0.0
    if batch:
        yield batch


def _solve_batch(gram: Gram, problems: list[Problem], budget: Budget) -> list[Solution]:
    noise = _rough_noise(gram, problems)
    values = gram.rough if gram.rough and noise.max() < P("NOISE", 0.1) else gram.exact
    batch = Batch.starting(problems, values)
    target = np.concatenate([problem.target for problem in problems])
    ledger = Ledger(budget, batch.rows.sizes)
    tol = np.full(len(problems), budget.tol)
    goals = 0.99 * tol if values is gram.exact else np.maximum(0.9 * tol, noise / 4)
    size = int(P("W", 512 if gram.cache_bytes else 1024))
    worst = np.inf
    for _ in range(_ATTEMPTS):
        Descent(values, ledger, size).run(batch, goals)
        _refresh(batch, target, gram, negligible=1e-6 * budget.tol)
        violation = batch.slopes().violation
        unsolved = (violation > tol) & (ledger.left() > 0)
        if not unsolved.any():
            break
        before, worst = worst, violation[unsolved].max()
        if not 4 * budget.tol < worst < before / 4:
            values = gram.exact
        goals = np.where(unsolved, (0.99 if values is gram.exact else 0.9) * tol, np.inf)
    return _solutions(batch, ledger)


def _rough_noise(gram: Gram, problems: list[Problem]) -> Floats:
    if gram.rough is None:
        return np.full(len(problems), np.inf)
    error = gram.rough.error
    typical = error.mean()
    return np.array(
        [
            0.05 * typical * np.sqrt(np.sum(((p.upper - p.lower) * error[p.rows]) ** 2))
            for p in problems
        ]
    )


def _refresh(batch: Batch, target: Floats, gram: Gram, negligible: float) -> None:
    """Recompute in float64 every score that could, within its error, decide the violation."""
    require_finite(batch.score)
    inexact = batch.error > negligible
    if not inexact.any():
        return
    rows, slopes = batch.rows, batch.slopes()
    top = rows.reduce(np.maximum, slopes.rise - batch.error, -np.inf)
    bottom = rows.reduce(np.minimum, slopes.fall + batch.error, np.inf)
    could_top = slopes.rise + batch.error >= rows.spread(np.minimum(top, bottom))
    could_bottom = slopes.fall - batch.error <= rows.spread(np.maximum(top, bottom))
    places = np.flatnonzero(inexact & (could_top | could_bottom))
    support = np.flatnonzero(batch.coef != 0)
    if P("TRACE", 0):
        print("refresh", len(places), len(support), batch.error.mean())
    sums = gram.exact.sums(
        rows.take(support), batch.coef[support], rows.take(places), once=gram.rough is not None
    )
    batch.score[places] = target[places] - sums
    batch.error[places] = 0


def _solutions(batch: Batch, ledger: Ledger) -> list[Solution]:
    rows, slopes = batch.rows, batch.slopes()
    free = np.flatnonzero(batch.free())
    free_rows = rows.take(free)
    # The intercept is the common slope of the free variables, or the middle of what is allowed.
    ends = np.array([slopes.top, slopes.bottom])
    known = np.isfinite(ends)
    intercepts = ends.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    counts = free_rows.sizes
    np.divide(
        free_rows.reduce(np.add, slopes.rise[free], 0.0), counts, intercepts, where=counts > 0
    )

    support = np.flatnonzero(batch.coef != 0)
    used, coef = rows.take(support), batch.coef[support]
    figures = zip(
        intercepts.tolist(), slopes.violation.tolist(), ledger.steps.tolist(), strict=True
    )
    return [
        Solution(used.ids[used.span(p)], coef[used.span(p)], intercept, max(violation, 0.0), steps)
        for p, (intercept, violation, steps) in enumerate(figures)
    ]
