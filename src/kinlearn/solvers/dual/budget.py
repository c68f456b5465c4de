"""How long a fit may go on, and who is told how far it has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinlearn.arrays import Flags, Floats, Indices

# With no `max_iter`, a problem is given up after this many pair updates, plus some for each
# variable. A round is charged a minimum, so that rounds which achieve next to nothing end too.
_PATIENCE = 10_000_000
_PATIENCE_PER_VARIABLE = 5_000
_LEAST_CHARGE = 2_000


@dataclass(frozen=True)
class Budget:
    """When to stop.

    `deadline` is a reading of `time.monotonic`. `advance` is called every round with the number of
    problems solved since its last call, in fractions of a problem, and the worst violation.
    """

    tol: float
    max_iter: int | None = None
    deadline: float = math.inf
    shrinking: bool = True
    advance: Callable[[float, float], None] | None = None

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline


class Ledger:
    """The pair updates that each problem of a batch has made, and may still make."""

    def __init__(self, budget: Budget, sizes: Indices) -> None:
        self.budget = budget
        self.sizes = sizes
        self.steps = np.zeros(len(sizes), np.int64)
        self._left = _PATIENCE + _PATIENCE_PER_VARIABLE * sizes
        if budget.max_iter is not None:
            self._left[:] = min(budget.max_iter, 2**62)
        self._highest = np.zeros(len(sizes))
        self._shown = 0.0

    def left(self) -> Indices:
        """Return the updates left. Late or not, a problem gets one round, to be of some use."""
        return self._left * (self.steps == 0) if self.budget.out_of_time() else self._left

    def charge(self, steps: Indices) -> None:
        self.steps = self.steps + steps
        least = _LEAST_CHARGE if self.budget.max_iter is None else 0
        self._left = np.maximum(self._left - np.maximum(steps, least * (steps > 0)), 0)

    def report(self, violation: Floats, unsolved: Flags) -> None:
        """Tell how far the violations have come from their highest to `tol`, on a log scale."""
        if self.budget.advance is None:
            return
        digits = np.log(np.maximum(violation / self.budget.tol, 1.01))
        self._highest = np.maximum(self._highest, digits)
        self._show(0.99 * (1 - digits / self._highest).sum(), violation[unsolved].max())

    def close(self, violation: Floats) -> None:
        self._show(len(self.steps), max(violation.max(), 0))

    def _show(self, solved: float, violation: float) -> None:
        if self.budget.advance is not None:
            self.budget.advance(max(solved - self._shown, 0), violation)
            self._shown = max(solved, self._shown)
