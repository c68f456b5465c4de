"""What a back end offers: a few whole operations on rows that it holds."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.backends.lists import Lists
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.formulas import Formula

# A generous figure for the relative rounding of a float64 kernel value.
EXACT_ERROR = 2.0**-46


@dataclass(frozen=True)
class Terms:
    """Several weighted sums over the reference rows, of which sum m begins at `starts[m]`.

    `offsets` cuts the rows into groups. Row r of group g has `weights[r, j]` in sum `sums[g, j]`.
    """

    offsets: Indices
    weights: Floats
    sums: Indices
    starts: Floats

    @classmethod
    def dense(cls, weights: Floats, starts: Floats) -> "Terms":
        """Return the terms in which each row has a weight in every sum."""
        return cls(np.array([0, len(weights)]), weights, np.arange(len(starts))[None], starts)

    @classmethod
    def identity(cls, starts: Floats) -> "Terms":
        """Return the terms in which each sum is one row's value."""
        count, width = len(starts), min(len(starts), 12)
        sums = np.arange(count + -count % width).clip(max=count - 1).reshape(-1, width)
        weights = np.eye(width)[np.arange(count) % width]
        return cls(np.append(sums[:, 0], count), weights, sums, starts)

    def matrix(self) -> Data:
        """Return the weights as a CSR array of sums by rows."""
        rows, places = np.nonzero(self.weights)
        sums = self.sums[self.offsets.searchsorted(rows, side="right") - 1, places]
        shape = len(self.starts), len(self.weights)
        # Going through COO would take as long as a small prediction.
        order = sums.argsort(kind="stable")
        offsets = sums[order].searchsorted(np.arange(len(self.starts) + 1))
        return sparse.csr_array((self.weights[rows, places][order], rows[order], offsets), shape)


class Sums(Protocol):
    """Terms on resident rows. A result has a row for each sum, and a column for each query."""

    def exact(self, queries: Formula) -> Floats: ...

    def approximate(self, queries: Formula, count: int) -> tuple[Floats, Floats] | None:
        """Return nearly the same, and each query's error bound, if `count` queries repay it."""


class Resident(Protocol):
    """Reference rows, held for comparing with queries. Results are float64, and finite."""

    def square(self) -> Floats:
        """Return the matrix of the rows against themselves."""

    def block(self, queries: Formula) -> Floats:
        """Return the matrix of the queries against the rows."""

    def sums(self, terms: Terms) -> Sums: ...


@dataclass(frozen=True)
class Variables:
    """The variables of dual problems, problem after problem. `score` is target - K coef.

    A problem has `n_sides` lists of variables, one or two, and each list keeps its own sum.
    """

    sides: Lists
    n_sides: int
    lower: Floats
    upper: Floats
    coef: Floats
    score: Floats
    epsilon: float

    @cached_property
    def rows(self) -> Lists:
        """A list for each problem."""
        return self.sides.merged(self.n_sides)


class KernelOperator(Protocol):
    """A kernel matrix in one precision. K(a, b) is wrong by at most `error[a] * error[b]`."""

    is_exact: bool
    is_cached: bool

    @property
    def largest_block(self) -> int:
        """The most variables that `update_pairs` should get from one problem."""

    @property
    def diagonal(self) -> Floats: ...

    @property
    def error(self) -> Floats: ...

    @property
    def typical_error(self) -> float: ...

    def lists(self, rows: RowLists) -> Lists:
        """Return the lists in the memory where `sums` and `update_pairs` take their arrays."""

    def errors_of(self, rows: Lists) -> Floats:
        """Return `error` for each entry, in that memory."""

    def uncached(self) -> "KernelOperator":
        """Return the same values, for work on rows that are too few to fill a cache's rows."""

    def holding(self, rows: Lists, passes: float) -> AbstractContextManager["KernelOperator"]:
        """Lend the same values, with each list's matrix in memory, for work within those lists.

        It lends itself if they do not fit, or are quicker computed `passes` times.
        """

    def working_sizes(self, sizes: Indices) -> Indices:
        """Return the size of a working set for problems of these sizes."""

    def sums(self, sources: Lists, weights: Floats, targets: Lists) -> Floats:
        """Return Σ weight K(source, target) for each target, over its own problem's sources."""

    def symmetric_sums(self, rows: Lists, weights: Floats) -> Floats:
        """Return `sums` with the sources as the targets."""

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

    def coarse(self, deviation: float) -> KernelOperator | None:
        """Return values that are faster still, and typically wrong by at most `deviation`.

        They come with no proof, so they can only suggest a start.
        """

    def working(self) -> AbstractContextManager[None]:
        """Return the context in which to do arithmetic on the arrays of its lists."""


@dataclass(frozen=True)
class Gauge:
    """A search ranks rows by keys, and a distance is `factor * key ** (1 / power)`.

    A key up to `noise` is a rounding error around 0.
    """

    power: float = 1.0
    factor: float = 1.0
    noise: float = 0.0


NO_RADII: Floats = np.empty(0)

# For each query the size of its list and its k-th distance; then rows and distances, end to end.
Found: TypeAlias = tuple[Indices, Floats, Indices, Floats]


@dataclass(frozen=True)
class TopK:
    """The best order for some queries, and `run(ids, limit, radii)`, which searches for `ids`.

    `radii` is empty, or has for every query a distance at which its list ends.
    """

    order: Indices
    run: Callable[[Indices, int, Floats], Found]


# Prepares a search for k neighbours of some queries or, given None, of the rows themselves.
Searcher: TypeAlias = Callable[[Formula | None, int], TopK]


class Backend(Protocol):
    """A device, with its threads and its cost model."""

    @property
    def threads(self) -> int: ...

    @property
    def workers(self) -> int:
        """How many independent tasks may use it at once."""

    def hold(self, reference: Formula) -> Resident: ...

    def gram(
        self, rows: Formula, cache_bytes: float, group_of: Indices | None = None, passes: int = 1
    ) -> Gram:
        """`group_of` numbers groups of rows, such as classes, that problems take or leave whole.

        `passes` is about how many times each problem, or one much like it, will be solved.
        """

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
