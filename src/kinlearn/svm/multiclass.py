"""How two-class machines make a classifier. Decision values are machines by queries."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.solvers.dual import DualProblem, Solution
from kinlearn.svm.training import Task


@dataclass(frozen=True)
class Scheme(ABC):
    """By default each machine has a row of `dual_coef_`, and the largest score wins."""

    n_classes: int

    @property
    @abstractmethod
    def n_machines(self) -> int: ...

    @abstractmethod
    def problems(self, task: Task, C: float) -> Iterator[DualProblem]: ...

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

    def finished(self, task: Task, solutions: Sequence[Solution]) -> Sequence[Solution]:
        """Return the solutions as the model should keep them."""
        return solutions

    def dual_rows(self, machines: Indices, classes: Indices) -> Indices:
        """Return the row of `dual_coef_` for a vector of some class in some machine."""
        return machines

    def machines_at(self, dual_rows: Indices, classes: Indices) -> Indices:
        """Undo `dual_rows`."""
        return dual_rows

    @property
    def n_dual_rows(self) -> int:
        return self.n_machines

    def coefficients(self, dual_coef: Floats, n_support: Indices) -> Data:
        """Return `dual_coef_` as a CSR array of machines by support vectors."""
        columns, rows = np.nonzero(dual_coef.T)
        machines = self.machines_at(rows, n_support.cumsum().searchsorted(columns, side="right"))
        shape = self.n_machines, dual_coef.shape[1]
        # Going through COO would take as long as a small prediction.
        order = machines.argsort(kind="stable")
        offsets = machines[order].searchsorted(np.arange(self.n_machines + 1))
        return sparse.csr_array((dual_coef[rows, columns][order], columns[order], offsets), shape)


class TwoClasses(Scheme):
    """One machine, which is positive for the second class."""

    @property
    def n_machines(self) -> int:
        return 1

    def problems(self, task: Task, C: float) -> Iterator[DualProblem]:
        yield _separation(task.rows, task.targets == 1, C * task.weights)

    def scores(self, values: Floats) -> Floats:
        return values.reshape(-1)

    def winners(self, values: Floats) -> Indices:
        return (self.scores(values) > 0).astype(np.int64)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        return np.where(np.abs(values[0]) > error[0], self.winners(values), -1)


class OneVsAll(Scheme):
    """A machine for each class, against all the others."""

    @property
    def n_machines(self) -> int:
        return self.n_classes

    def problems(self, task: Task, C: float) -> Iterator[DualProblem]:
        for code in range(self.n_classes):
            yield _separation(task.rows, task.targets == code, C * task.weights)

    def scores(self, values: Floats) -> Floats:
        return np.ascontiguousarray(values.T)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        contenders = values + error >= (values - error).max(axis=0)
        return np.where(contenders.sum(axis=0) == 1, contenders.argmax(axis=0), -1)

    def finished(self, task: Task, solutions: Sequence[Solution]) -> Sequence[Solution]:
        # A class with no weight must lose even where every other machine says no.
        counts = np.bincount(task.targets, minlength=self.n_classes)
        pairs = zip(solutions, counts, strict=True)
        return [found if count else replace(found, intercept=-np.inf) for found, count in pairs]


@dataclass(frozen=True)
class OneVsOne(Scheme):
    """A machine for each pair of classes, which is positive for the first. The most votes win."""

    break_ties: bool

    @property
    def n_machines(self) -> int:
        return self.n_classes * (self.n_classes - 1) // 2

    @property
    def n_dual_rows(self) -> int:
        return self.n_classes - 1

    def problems(self, task: Task, C: float) -> Iterator[DualProblem]:
        members = [np.flatnonzero(task.targets == code) for code in range(self.n_classes)]
        for first, second in combinations(members, 2):
            places = np.concatenate([first, second])
            positive = np.arange(len(places)) < len(first)
            yield _separation(task.rows[places], positive, C * task.weights[places])

    def scores(self, values: Floats) -> Floats:
        """Return the votes, plus less than a third of one that grows with the sum of the values."""
        sums = _sides(self.n_classes) @ values
        return np.ascontiguousarray((self._votes(values) + sums / (3 * (np.abs(sums) + 1))).T)

    def winners(self, values: Floats) -> Indices:
        return super().winners(values) if self.break_ties else self._votes(values).argmax(axis=0)

    def sure_winners(self, values: Floats, error: Floats) -> Indices:
        outcomes = (values > error).view(np.int8) - (values < -error)
        unbeaten = _sides(self.n_classes) @ outcomes == self.n_classes - 1
        return np.where(unbeaten.any(axis=0), unbeaten.argmax(axis=0), -1)

    def margins(self, values: Floats) -> Floats:
        """Return each class's least decision value against any other class."""
        sides = _sides(self.n_classes)
        machines, signs = (a.reshape(self.n_classes, -1) for a in (sides.indices, sides.data))
        duels = zip(machines, signs, strict=True)
        return np.column_stack([(values[own] * sign[:, None]).min(axis=0) for own, sign in duels])

    def dual_rows(self, machines: Indices, classes: Indices) -> Indices:
        # As in LIBSVM, a vector's rows follow its opponents in order, skipping its own class.
        first = self._starts().searchsorted(machines, side="right") - 1
        second = machines - self._starts()[first] + first + 1
        return np.where(classes == first, second - 1, first)

    def machines_at(self, dual_rows: Indices, classes: Indices) -> Indices:
        first, second = np.minimum(dual_rows, classes), np.maximum(dual_rows + 1, classes)
        return self._starts()[first] + second - first - 1

    def _starts(self) -> Indices:
        """Return each class's first machine as the first of a pair."""
        codes = np.arange(self.n_classes)
        return codes * (2 * self.n_classes - codes - 1) // 2

    def _votes(self, values: Floats) -> Floats:
        # A class starts with the votes of all the machines in which it is second.
        votes: Floats = _sides(self.n_classes) @ (values >= 0) + np.arange(self.n_classes)[:, None]
        return votes


@lru_cache(maxsize=8)
def _sides(n_classes: int) -> Data:
    """Return a CSR array of classes by machines: 1 for the first of a pair, -1 for the second."""
    classes = np.concatenate(np.triu_indices(n_classes, 1))
    machines = np.arange(len(classes) // 2)
    signs = np.array([1, -1], np.int32).repeat(len(machines))
    return sparse.csr_array((signs, (classes, np.tile(machines, 2))))


def _separation(rows: Indices, positive: Flags, bounds: Floats) -> DualProblem:
    """Return the soft-margin problem, in which a coefficient is its row's sign times alpha."""
    lower, upper = np.where(positive, 0.0, -bounds), np.where(positive, bounds, 0.0)
    return DualProblem(rows, 2.0 * positive - 1, lower, upper, np.zeros(len(rows)))
