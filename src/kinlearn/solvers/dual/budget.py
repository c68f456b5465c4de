"""How long a fit may go on, and who is told how far it has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinlearn.arrays import Indices

# With no `max_iter`, a problem is given up after this many pair updates, plus some for each
# variable. A round is charged a minimum, so that rounds which achieve next to nothing end too.
_PATIENCE = 10_000_000
_PATIENCE_PER_VARIABLE = 5_000
_LEAST_CHARGE = 2_000


@dataclass(frozen=True)
class Budget:
    """When to stop.

    `deadline` is a reading of `time.monotonic`. `advance` is called as the work goes on, with the
    number of problems solved since its last call, in fractions of a problem.
    """

    tol: float
    max_iter: int | None = None
    deadline: float = math.inf
    shrinking: bool = True
    advance: Callable[[float], object] | None = None

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline


class Ledger:
    """The pair updates that each problem of a batch has made, and may still make."""

    def __init__(self, budget: Budget, sizes: Indices) -> None:
        self._budget = budget
        self.steps = np.zeros_like(sizes)
        self._left = _PATIENCE + _PATIENCE_PER_VARIABLE * sizes
        if budget.max_iter is not None:
            self._left[:] = min(budget.max_iter, np.iinfo(np.int64).max)

    def left(self) -> Indices:
        """Return the updates left. Late or not, a problem gets one round, to be of some use."""
        return self._left * (self.steps == 0) if self._budget.out_of_time() else self._left

    def charge(self, steps: Indices) -> None:
        self.steps += steps
        least = _LEAST_CHARGE if self._budget.max_iter is None else 0
        self._left = np.maximum(self._left - np.maximum(steps, least * (steps > 0)), 0)
