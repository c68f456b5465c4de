"""What every step of a fit shares: the problem's constants, and how its tasks are run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from kinlearn.backends import Backend
from kinlearn.data.arrays import Floats, Indices
from kinlearn.kernels import Kernel
from kinlearn.search.groups import Groups
from kinlearn.stopping import Deadline, Stop
from kinlearn.teams import side_by_side

Task = TypeVar("Task")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Examples:
    """Dense rows, with a column of `targets` for each target, and positive weights.

    `ids` are their numbers among the rows that were given, where those matter.
    """

    X: Floats
    targets: Floats
    weights: Floats
    ids: Indices | None = None

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Indices | slice) -> "Examples":
        ids = None if self.ids is None else self.ids[rows]
        return Examples(self.X[rows], self.targets[rows], self.weights[rows], ids)

    def merged(self, backend: Backend) -> "Examples":
        """Make one row of each set of identical ones, which leaves the solution as it is."""
        groups = Groups.identical(self.X, backend)
        if groups.all_single:
            return self
        weights = groups.members @ self.weights
        shares = self.weights / weights[groups.of_row]
        firsts = np.unique(groups.of_row, return_index=True)[1]
        targets = groups.members @ (shares[:, None] * self.targets)
        return replace(self[firsts], targets=targets, weights=weights)

    def less(self, fitted: Floats) -> "Examples":
        """Return the same rows, with their residuals as the targets."""
        return Examples(self.X, self.targets - fitted, self.weights)


@dataclass(frozen=True)
class Ridge:
    """The resolved kernel, and the penalty on a function's squared norm."""

    kernel: Kernel
    alpha: float

    def similarities(self, X: Floats, centres: Floats, backend: Backend) -> Floats:
        encode = self.kernel.encoder(centres)
        return backend.hold(encode(centres)).block(encode(X))


@dataclass
class Runner:
    """Runs the tasks of each step side by side. `stop` says whether any step fell short."""

    backend: Backend
    workers: int
    deadline: Deadline = field(default_factory=Deadline)
    verbose: bool = False
    stop: Stop = Stop.CONVERGED

    def is_late(self) -> bool:
        """Tell whether the work that remains must be left undone, and if so record that."""
        if passed := self.deadline.passed():
            self.stop = Stop.DEADLINE
        return passed

    @contextmanager
    def within(self, share: float) -> Iterator[None]:
        """Allow a block only this share of the time left."""
        whole, self.deadline = self.deadline, self.deadline.share(share)
        try:
            yield
        finally:
            self.deadline = whole

    def in_time(self, items: Iterable[Output]) -> Iterator[Output]:
        """Yield at least one item, and all that the time allows."""
        for number, item in enumerate(items):
            if number and self.is_late():
                return
            yield item

    def each(
        self, step: str, function: Callable[[Task], Output], tasks: Sequence[Task]
    ) -> Iterator[Output]:
        """Yield the results that come in time, in order. `step` names the progress bar."""
        results = side_by_side(function, tasks, self.workers)
        if self.verbose:
            from tqdm.auto import tqdm

            layout = "{desc:<13} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            results = iter(tqdm(results, step, len(tasks), bar_format=layout))
        return self.in_time(results)
