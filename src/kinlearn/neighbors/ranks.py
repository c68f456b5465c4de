"""Ranks. That of j for i is 1 plus the number of other rows strictly closer to i than j is."""

from collections.abc import Iterable, Iterator

import numpy as np

from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Floats, Indices
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods


def forward_ranks(lists: Neighborhoods, counts: Indices) -> Indices:
    """Return each entry's rank for its query, where an entry stands for `counts` rows."""
    ranks = np.empty_like(counts)
    loops.rank_in_lists(lists.offsets, lists.distances, counts, ranks)
    return ranks


class ReverseRanks:
    """Finds each query's rank for its neighbours. A rank above `most` is only known to be so.

    They are read from a table of each training group's distances to its nearest other rows. It is
    made `slab_size` groups at a time, and about `room` entries of lists wait to share each slab.
    """

    def __init__(self, index: NeighborIndex, most: int, room: int, slab_size: int) -> None:
        self._index, self._room, self._slab_size = index, room, slab_size
        self._depth = min(most + 1, index.n_rows)
        self._slabs: dict[int, Floats] = {}

    def of(
        self, batches: Iterable[Neighborhoods], *, own: bool
    ) -> Iterator[tuple[Neighborhoods, Indices]]:
        """Yield each batch with its ranks. `own` says that the queries are the training groups."""
        n_groups = len(self._index.groups)
        # The margin is for ties. Lists that have still more of them are not kept all at once.
        waiting = min(3 * n_groups * self._depth, 5 * self._room // 4)
        for chunk in _gather(batches, waiting):
            if own and sum(len(lists.queries) for lists in chunk) == n_groups:
                self._slab_size = n_groups
                self._slabs = {0: self._tabulate(chunk, range(n_groups))}
            ranks = [np.empty_like(lists.groups) for lists in chunk]
            for first in range(0, n_groups, self._slab_size):
                self._look_up(chunk, range(first, min(first + self._slab_size, n_groups)), ranks)
            # Emptied as it goes, or two chunks would be held while the next is gathered.
            while chunk:
                yield chunk.pop(0), ranks.pop(0)

    def _look_up(self, chunk: list[Neighborhoods], slab: range, ranks: list[Indices]) -> None:
        index, first = self._index, slab.start
        if first not in self._slabs:
            self._slabs.clear()
            only = np.arange(first, slab.stop)
            batches = index.neighborhoods(None, self._depth, ties=False, only=only)
            self._slabs[first] = self._tabulate(batches, slab)
        table = self._slabs[first]
        for lists, out in zip(chunk, ranks, strict=True):
            loops.rank_in_table(
                lists.groups, lists.distances, table, first, out, index.backend.threads
            )

    def _tabulate(self, batches: Iterable[Neighborhoods], slab: range) -> Floats:
        table = np.empty((len(slab), self._depth - 1))
        for lists in batches:
            with_own = self._index.first_distances(lists, self._depth)
            table[lists.queries - slab.start] = with_own[:, 1:]
        return table


def _gather(batches: Iterable[Neighborhoods], room: int) -> Iterator[list[Neighborhoods]]:
    """Yield runs of batches, each ending with the one that takes it past `room` entries."""
    chunk, entries = [], 0
    for lists in batches:
        chunk.append(lists)
        entries += len(lists.groups)
        if entries > room:
            yield chunk
            chunk, entries = [], 0
    if chunk:
        yield chunk
