"""How long a fit may go on, and who is told how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.stopping import Deadline, Stop

# With no `max_iter`, a problem is given up after this many pair updates, plus some for each
# variable. A round is charged a minimum, so that rounds which achieve next to nothing end too.
_PATIENCE = 10_000_000
_PATIENCE_PER_VARIABLE = 5_000
_LEAST_CHARGE = 2_000


@dataclass(frozen=True)
class DualStopping:
    """When to stop.

    `advance` is called every round with the number of problems solved since its last call, in
    fractions of a problem, and the worst violation. Unless it `proves` that `tol` is met,
    the solver trusts approximate scores whose likely error is well below `tol`.
    """

    tol: float
    max_iter: int | None = None
    deadline: Deadline = field(default_factory=Deadline)
    shrinking: bool = True
    advance: Callable[[float, float], None] | None = None
    proves: bool = True


class Ledger:
    """The pair updates that each problem of a batch has made, and may still make."""

    def __init__(self, stopping: DualStopping, sizes: Indices) -> None:
        self.stopping = stopping
        self.sizes = sizes
        self.steps = np.zeros(len(sizes), np.int64)
        self._left = _PATIENCE + _PATIENCE_PER_VARIABLE * sizes
        if stopping.max_iter is not None:
            self._left[:] = min(stopping.max_iter, 2**62)
        self._highest = np.zeros(len(sizes))
        self._shown = 0.0

    def left(self) -> Indices:
        """Return the updates left. Late or not, a problem gets one round, to be of some use."""
        return self._left * (self.steps == 0) if self.stopping.deadline.passed() else self._left

    def charge(self, steps: Indices) -> None:
        self.steps = self.steps + steps
        least = _LEAST_CHARGE if self.stopping.max_iter is None else 0
        self._left = np.maximum(self._left - np.maximum(steps, least * (steps > 0)), 0)

    def report(self, violation: Floats, unsolved: Flags) -> None:
        """Tell how far the violations have come from their highest to `tol`, on a log scale."""
        if self.stopping.advance is None:
            return
        digits = np.log(np.maximum(violation / self.stopping.tol, 1.01))
        self._highest = np.maximum(self._highest, digits)
        self._show(0.99 * (1 - digits / self._highest).sum(), violation[unsolved].max())

    def stops(self, violations: Floats) -> Indices:
        """Return the `Stop` of each problem, which ended at its violation."""
        stopping = self.stopping
        stops = np.full(
            len(violations), Stop.DEADLINE if stopping.deadline.passed() else Stop.STALLED
        )
        if stopping.max_iter is not None:
            stops[self.steps >= min(stopping.max_iter, 2**62)] = Stop.MAX_ITER
        stops[violations <= stopping.tol] = Stop.CONVERGED
        return stops

    def close(self, violation: Floats) -> None:
        self._show(len(self.steps), max(violation.max(), 0))

    def _show(self, solved: float, violation: float) -> None:
        if self.stopping.advance is not None:
            self.stopping.advance(max(solved - self._shown, 0), violation)
            self._shown = max(solved, self._shown)
