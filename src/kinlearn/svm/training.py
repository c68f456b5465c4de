"""One fit's rows, kernel matrix and budget, on which any number of problems can be solved."""

import math
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from kinlearn.arrays import Data, Floats, Indices
from kinlearn.checks import check_choice, check_integer, check_number, check_time_limit
from kinlearn.kernels import Kernel, Linear
from kinlearn.solvers.dual import Budget, Gram, Problem, Solution, solve


@dataclass(frozen=True)
class Task:
    """The rows that one model learns from. Each has a target and a positive weight."""

    rows: Indices
    targets: NDArray[Any]
    weights: Floats

    @classmethod
    def of(cls, targets: NDArray[Any], weights: Floats) -> "Task":
        """Return the task of every row that has some weight."""
        return cls(np.arange(len(weights)), targets, weights).take(np.flatnonzero(weights > 0))

    def take(self, places: Indices) -> "Task":
        return Task(self.rows[places], self.targets[places], self.weights[places])


def check_penalty(C: float) -> None:
    """Check C, which may be infinite for a hard margin."""
    if not (isinstance(C, float) and math.isinf(C) and C > 0):
        check_number("C", C, above=0)


def make_budget(tol: float, max_iter: int, time_limit: float | None, shrinking: bool) -> Budget:
    """Check the parameters that end a fit, and start its clock."""
    check_choice("shrinking", shrinking, (True, False))
    return Budget(
        check_number("tol", tol, above=0),
        None if check_integer("max_iter", max_iter, at_least=-1) == -1 else int(max_iter),
        time.monotonic() + check_time_limit(time_limit),
        bool(shrinking),
    )


@contextmanager
def watched(budget: Budget, problems: int, verbose: bool | int) -> Iterator[Budget]:
    """Yield the budget, reporting to a progress bar on standard error if `verbose`."""
    if not verbose:
        yield budget
        return
    from tqdm.auto import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc="Fitting", total=problems, bar_format=layout, miniters=0) as bar:

        def advance(solved: float, violation: float) -> None:
            bar.set_postfix_str(f"violation {violation:.2g}", refresh=False)
            bar.update(min(solved, problems - bar.n))

        yield replace(budget, advance=advance)


class Training:
    """Solves problems on the rows of `X`.

    `balanced` says that each machine's coefficients add up to 0.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Data,
        group_of: Indices | None,
        cache_size: float,
        threads: int,
        balanced: bool,
    ) -> None:
        self.X = X
        # Moving the origin then changes only a linear machine's intercept. With the origin among
        # the rows, their products lose no digits to an offset.
        movable = balanced and isinstance(kernel, Linear) and not sparse.issparse(X)
        self._origin = X.mean(axis=0) if movable else None
        self._moved = X if self._origin is None else X - self._origin
        cache_bytes = check_number("cache_size", cache_size, above=0) * 2**20
        self._gram = Gram(kernel, self._moved, cache_bytes, threads, group_of)

    def solve(self, problems: Iterable[Problem], budget: Budget) -> list[Solution]:
        return [self._moved_back(solution) for solution in solve(self._gram, problems, budget)]

    def _moved_back(self, solution: Solution) -> Solution:
        if self._origin is None:
            return solution
        shift = np.einsum("i,ij->j", solution.coef, self._moved[solution.support]) @ self._origin
        return replace(solution, intercept=solution.intercept - float(shift))


def report_shortfall(solutions: Sequence[Solution], budget: Budget, *, hard_margin: bool) -> None:
    """Warn, saying why, if any problem is not solved to `tol`. Refuse one that has no solution."""
    worst = max(solutions, key=lambda solution: solution.violation)
    if worst.violation <= budget.tol:
        return
    if budget.max_iter is not None and worst.steps >= budget.max_iter:
        cause = f"reached max_iter={budget.max_iter}"
    elif budget.out_of_time():
        cause = "reached its time_limit"
    elif hard_margin:
        raise ValueError(
            "With C=inf a machine must fit every row, and none was found. Use a finite C."
        )
    else:
        cause = "could make no more progress"
    warnings.warn(
        f"The solver {cause}, with a violation of {worst.violation:.3g} against "
        f"tol={budget.tol:g}. The model is usable but not optimal. "
        "Scaling the features, or a smaller C, usually helps.",
        ConvergenceWarning,
        stacklevel=3,
    )
