"""What a back end offers: a few whole operations on rows that it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.formulas import Formula


class Resident(Protocol):
    """Reference rows, held for comparing with queries. Results are float64, and finite."""

    def square(self) -> Floats:
        """Return the matrix of the rows against themselves."""

    def block(self, queries: Formula) -> Floats:
        """Return the matrix of the queries against the rows."""

    def sums(self, sources: RowLists, weights: Floats, queries: Formula) -> Floats:
        """Return Σ weight K(source, query), for each list of sources and each query."""

    def approximate_sums(
        self, sources: RowLists, weights: Floats, queries: Formula, count: int
    ) -> tuple[Floats, Floats] | None:
        """Return nearly those sums and a bound on their errors, if `count` queries repay it."""


@dataclass(frozen=True)
class Variables:
    """The variables of dual problems, problem after problem. `score` is target - K coef."""

    rows: RowLists
    lower: Floats
    upper: Floats
    coef: Floats
    score: Floats
    epsilon: float


class KernelOperator(Protocol):
    """A kernel matrix in one precision. K(a, b) is wrong by at most `error[a] * error[b]`."""

    error: Floats
    typical_error: float
    diagonal: Floats
    is_exact: bool
    is_cached: bool
    largest_block: int  # the most variables that `update_pairs` should get from one problem

    def working_sizes(self, sizes: Indices) -> Indices:
        """Return the size of a working set for problems of these sizes."""

    def sums(
        self, sources: RowLists, weights: Floats, targets: RowLists, *, once: bool = False
    ) -> Floats:
        """Return Σ weight K(source, target) for each target, over its own problem's sources.

        `once` says that these values will not be needed again.
        """

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        """Run SMO on each problem until its goal, for at most `most` steps, and count the steps.

        `eager` says that most variables will move.
        """


class Gram(Protocol):
    """The kernel matrix of some rows, never held whole, with one cache for all problems on it."""

    @property
    def cache_bytes(self) -> int:
        """The room for kernel values, which is 0 where they are recomputed."""

    @property
    def exact(self) -> KernelOperator:
        """The float64 values, which define the answer."""

    @property
    def approximate(self) -> KernelOperator | None:
        """Faster values, which may steer the solver."""


@dataclass(frozen=True)
class Gauge:
    """A search ranks rows by keys, and a distance is `factor * key ** (1 / power)`.

    A key up to `noise` is a rounding error around 0.
    """

    power: float = 1.0
    factor: float = 1.0
    noise: float = 0.0


# For each query the size of its list and its k-th distance; then rows and distances, end to end.
Found: TypeAlias = tuple[Indices, Floats, Indices, Floats]


@dataclass(frozen=True)
class TopK:
    """The best order for some queries, and `run(ids, limit)`, which searches for those of `ids`."""

    order: Indices
    run: Callable[[Indices, int], Found]


# Prepares a search for k neighbours of some queries or, given None, of the rows themselves.
Searcher: TypeAlias = Callable[[Formula | None, int], TopK]


class Backend(Protocol):
    """A device, with its threads and its cost model."""

    @property
    def threads(self) -> int: ...

    def hold(self, reference: Formula) -> Resident: ...

    def gram(self, rows: Formula, cache_bytes: float, group_of: Indices | None = None) -> Gram:
        """`group_of` numbers groups of rows, such as classes, that problems take or leave whole."""

    def searcher(self, keys: Formula, gauge: Gauge, counts: Indices, algorithm: str) -> Searcher:
        """Row i stands for `counts[i]` identical ones. Every algorithm gives the same lists."""


def require_finite(values: Floats) -> Floats:
    """Return kernel values, or sums of them, unless they have overflowed."""
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values overflow float64. Scale the features, or lower the kernel's "
            "degree or gamma."
        )
    return values
