"""How two-class machines make a classifier. Decision values are machines by queries."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kinlearn.backends.cpu import loops
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.data.ragged import RowLists, offsets_of, places_in_lists
from kinlearn.solvers.dual import DualProblems, Solutions
from kinlearn.svm.training import Task
from kinlearn.teams import share_of


@dataclass(frozen=True)
class Scheme(ABC):
    """By default each machine has a row of `dual_coef_`, and the largest score wins."""

    n_classes: int

    @property
    @abstractmethod
    def n_machines(self) -> int: ...

    @abstractmethod
    def problems(self, task: Task, C: float) -> Iterator[DualProblems]: ...

    @abstractmethod
    def scores(self, values: Floats) -> Floats:
        """Return what `decision_function` gives."""

    @abstractmethod
    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        """Return the class that wins whatever the error, or -1."""

    def winners(self, values: Floats) -> Indices:
        codes: Indices = self.scores(values).argmax(axis=1)
        return codes

    def margins(self, values: Floats) -> Floats:
        """Return the scores that a scale turns into probabilities."""
        return self.scores(values)

    def finished(self, task: Task, solutions: Solutions) -> Solutions:
        """Return the solutions as the model should keep them."""
        return solutions

    def dual_rows(self, machines: Indices, classes: Indices) -> Indices:
        """Return the row of `dual_coef_` for a vector of some class in some machine."""
        return machines

    @property
    def n_dual_rows(self) -> int:
        return self.n_machines

    def terms(self, dual_coef: Floats, n_support: Indices, intercepts: Floats) -> Terms:
        return Terms.dense(dual_coef.T, intercepts)


class TwoClasses(Scheme):
    """One machine, which is positive for the second class."""

    @property
    def n_machines(self) -> int:
        return 1

    def problems(self, task: Task, C: float) -> Iterator[DualProblems]:
        yield _separations(RowLists.single(task.rows), task.targets == 1, C * task.weights)

    def scores(self, values: Floats) -> Floats:
        return values.reshape(-1)

    def winners(self, values: Floats) -> Indices:
        return (self.scores(values) > 0).astype(np.int64)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        return np.where(np.abs(values[0]) > error, self.winners(values), -1)


class OneVsAll(Scheme):
    """A machine for each class, against all the others."""

    @property
    def n_machines(self) -> int:
        return self.n_classes

    def problems(self, task: Task, C: float) -> Iterator[DualProblems]:
        for code in range(self.n_classes):
            yield _separations(RowLists.single(task.rows), task.targets == code, C * task.weights)

    def scores(self, values: Floats) -> Floats:
        return np.ascontiguousarray(values.T)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        contenders = values + error >= (values - error).max(axis=0)
        return np.where(contenders.sum(axis=0) == 1, contenders.argmax(axis=0), -1)

    def finished(self, task: Task, solutions: Solutions) -> Solutions:
        # A class with no weight must lose even where every other machine says no.
        counts = np.bincount(task.targets, minlength=self.n_classes)
        return replace(solutions, levels=np.where(counts[:, None], solutions.levels, -np.inf))


@dataclass(frozen=True)
class OneVsOne(Scheme):
    """A machine for each pair of classes, which is positive for the first. The most votes win."""

    break_ties: bool
    threads: int = 1

    @property
    def n_machines(self) -> int:
        return self.n_classes * (self.n_classes - 1) // 2

    @property
    def n_dual_rows(self) -> int:
        return self.n_classes - 1

    def problems(self, task: Task, C: float) -> Iterator[DualProblems]:
        """Yield the machines of each first class together."""
        order = task.targets.argsort(kind="stable")
        rows, bounds = task.rows[order], C * task.weights[order]
        counts = np.bincount(task.targets, minlength=self.n_classes)
        starts = offsets_of(counts)
        for first in range(self.n_classes - 1):
            sizes = counts[first] + counts[first + 1 :]
            places = places_in_lists(sizes)
            positive = places < counts[first]
            places += np.where(
                positive, starts[first], (starts[first + 1 : -1] - counts[first]).repeat(sizes)
            )
            yield _separations(RowLists(offsets_of(sizes), rows[places]), positive, bounds[places])

    def scores(self, values: Floats) -> Floats:
        """Return the votes, plus less than a third of one that grows with the sum of the values."""
        votes, sums, _ = self._tally(values)
        return np.ascontiguousarray((votes + sums / (3 * (np.abs(sums) + 1))).T)

    def winners(self, values: Floats) -> Indices:
        return super().winners(values) if self.break_ties else self._tally(values)[0].argmax(axis=0)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        unbeaten = self._tally(values)[2] > error
        return np.where(unbeaten.any(axis=0), unbeaten.argmax(axis=0), -1)

    def margins(self, values: Floats) -> Floats:
        """Return each class's least decision value against any other class."""
        return np.ascontiguousarray(self._tally(values)[2].T)

    def dual_rows(self, machines: Indices, classes: Indices) -> Indices:
        # As in LIBSVM, a vector's rows follow its opponents in order, skipping its own class.
        ranks = np.arange(self.n_classes)
        first, second = (ranks[:, None] < ranks).nonzero()  # `triu_indices` is slow to start.
        first = first[machines]
        return np.where(classes == first, second[machines] - 1, first)

    def terms(self, dual_coef: Floats, n_support: Indices, intercepts: Floats) -> Terms:
        if len(intercepts) != self.n_machines or n_support.sum() != dual_coef.shape[1]:
            raise ValueError("The model's coefficients, vectors and intercepts do not match.")
        return Terms(offsets_of(n_support), dual_coef.T, duels_of(self.n_classes)[0], intercepts)

    def _tally(self, values: Floats) -> Floats:
        """Return each class's votes, the sum of its values, and the least of them."""
        tally = np.empty((3, self.n_classes, values.shape[1]))
        votes, sums, least = tally
        loops.tally_duels(np.ascontiguousarray(values), votes, sums, least, share_of(self.threads))
        return tally


def duels_of(n_classes: int) -> tuple[Indices, Floats]:
    """Return each class's machines, by opponent, and 1 where it is their first class or else -1."""
    classes, opponents = np.ogrid[:n_classes, : n_classes - 1]
    first, second = np.minimum(opponents, classes), np.maximum(opponents + 1, classes)
    machines = first * (2 * n_classes - first - 1) // 2 + second - first - 1
    return machines, np.where(first == classes, 1.0, -1.0)


def _separations(rows: RowLists, positive: Flags, bounds: Floats) -> DualProblems:
    """Return soft-margin problems, in which a coefficient is its row's sign times alpha."""
    lower, upper = np.where(positive, 0.0, -bounds), np.where(positive, bounds, 0.0)
    return DualProblems(rows, 2.0 * positive - 1, lower, upper, np.zeros(len(bounds)))
