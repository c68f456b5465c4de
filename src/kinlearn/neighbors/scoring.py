"""The held-out error of every k, from one search.

A neighbour votes for every k from its rank on, and under the mutual rule from the larger of its
rank for the query and the query's rank for it. So running sums along the ranks score every k.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kinlearn import _core
from kinlearn.arrays import Data, Floats, Indices
from kinlearn.kernels.layout import squared_norms
from kinlearn.neighbors.rules import Rule
from kinlearn.search.groups import Groups
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods

MEMORY = 512 * 2**20
BYTES_PER_ENTRY = 16


def scorable(up_to: int) -> int:
    """Return how many lists of this length fit in the memory that choosing k may take."""
    return MEMORY // (BYTES_PER_ENTRY * up_to)


def origin_of(y: Data) -> Floats | None:
    """Return a typical target. Sums are taken from it, or a large offset would drown the errors."""
    return None if sparse.issparse(y) else y[len(y) // 2]


@dataclass(frozen=True)
class Targets:
    """What the errors depend on, for each group of identical rows."""

    means: _core.Means
    width: int
    counts: Indices
    scatters: Floats  # the sum of squared deviations from the mean
    squares: Floats  # the sum of squares, which is the error of answering 0

    @classmethod
    def of(cls, y: Data, groups: Groups, origin: Floats | None) -> "Targets":
        squares = groups.total(squared_norms(y))
        if origin is None:
            means = groups.total(y).copy()
            means.data /= np.repeat(groups.counts, np.diff(means.indptr))
            scatters = groups.counts * (1 - squared_norms(means))
        else:
            y = y - origin
            means = groups.total(y) / groups.counts[:, None]
            scatters = groups.total(squared_norms(y - means[groups.of_row]))
            means = sparse.csr_array(means)
        native = _core.Means(means.indptr, means.indices, means.data, y.shape[1])
        return cls(native, y.shape[1], groups.counts, scatters, squares)


class Scorer:
    """Sums the squared errors of k = 1 to `most`."""

    def __init__(
        self, index: NeighborIndex, targets: Targets, rule: Rule, most: int, *, frugal: bool
    ) -> None:
        self._index, self._targets, self._rule, self._most = index, targets, rule, most
        self._errors = np.zeros(most)
        # The table of every group's nearest distances is made in slabs, if it must.
        self._depth = min(most + 1, index.n_rows)
        self._slab = 2 * scorable(most) if frugal else len(index.groups)
        self._table: tuple[int, Floats] | None = None

    def mean_errors(self, queries: Data | None, truths: Targets, only: Indices | None) -> Floats:
        """Score these queries, or else the training rows, each left out of its own list."""
        leaving_out = queries is None
        scored = truths.counts if only is None else truths.counts[only]
        batches = self._index.neighborhoods(queries, self._most + leaving_out, only=only)
        room = min(3 * len(scored) * self._depth, 3 * MEMORY // (2 * BYTES_PER_ENTRY))
        for chunk in _gather(batches, room if self._rule.mutual else 0):
            if not self._rule.mutual:
                reverse: list[Indices] | list[None] = [None] * len(chunk)
            else:
                if leaving_out and sum(len(b.queries) for b in chunk) == len(self._index.groups):
                    self._table = 0, self._tabulate(chunk, 0, len(self._index.groups))
                reverse = self._reverse_ranks(chunk)
            for lists, ranks in zip(chunk, reverse, strict=True):
                self._add(lists, ranks, truths, leaving_out)
        errors: Floats = self._errors / (scored.sum() * truths.width)
        return errors

    def _reverse_ranks(self, chunk: list[Neighborhoods]) -> list[Indices]:
        """Return the rank that each query has for each of its neighbours."""
        index = self._index
        ranks = [np.empty_like(lists.groups) for lists in chunk]
        for first in range(0, len(index.groups), self._slab):
            if self._table is None or self._table[0] != first:
                self._table = None
                stop = min(first + self._slab, len(index.groups))
                needed = np.arange(first, stop)
                batches = index.neighborhoods(None, self._depth, ties=False, only=needed)
                self._table = first, self._tabulate(batches, first, stop)
            for lists, out in zip(chunk, ranks, strict=True):
                table = self._table[1]
                _core.rank_in_table(lists.groups, lists.distances, table, first, out, index.threads)
        return ranks

    def _tabulate(self, batches: Iterable[Neighborhoods], first: int, stop: int) -> Floats:
        """Return the distances from groups `first` to `stop` to their nearest other rows."""
        table = np.empty((stop - first, self._depth - 1))
        for lists in batches:
            table[lists.queries - first] = self._index.first_distances(lists, self._depth)[:, 1:]
        return table

    def _add(
        self, lists: Neighborhoods, reverse: Indices | None, truths: Targets, leaving_out: bool
    ) -> None:
        counts = self._targets.counts[lists.groups]
        if leaving_out:
            counts -= lists.groups == lists.spread(lists.queries)
            present = counts > 0
            lists, counts = lists.keep_entries(present), counts[present]
            reverse = None if reverse is None else reverse[present]
        weights = self._rule.weigh(lists, self._index.metric) * counts
        ranks = np.empty_like(counts)
        _core.rank_in_lists(lists.offsets, lists.distances, counts, ranks)

        def add_errors(joining: Indices, ends: Indices) -> None:
            voters = lists.offsets, lists.groups, joining, weights, self._targets.means
            held_out = truths.means, lists.queries, truths.counts, truths.scatters, ends
            _core.add_errors(*voters, *held_out, self._errors, self._index.threads)

        never = np.full(len(lists.queries), self._most + 1)
        if reverse is None:
            return add_errors(ranks, never)
        mutual = np.maximum(ranks, reverse)
        add_errors(mutual, never)
        first_mutual = np.minimum(np.minimum.reduceat(mutual, lists.offsets[:-1]), never)
        if self._rule.on_empty != "zero":
            return add_errors(ranks, first_mutual)
        ending = np.bincount(first_mutual, truths.squares[lists.queries], self._most + 2)
        self._errors += np.cumsum(ending[:1:-1])[::-1]
        return None


def _gather(batches: Iterable[Neighborhoods], room: int) -> Iterator[list[Neighborhoods]]:
    """Yield runs of batches, each ending with the one that takes it past `room` entries."""
    chunk: list[Neighborhoods] = []
    for lists in batches:
        chunk.append(lists)
        if sum(len(each.groups) for each in chunk) > room:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
