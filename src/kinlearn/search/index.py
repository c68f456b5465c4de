"""Training rows, ready to be searched."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property

import numpy as np
from scipy.sparse import issparse

from kinlearn.backends import Backend
from kinlearn.backends.protocol import NO_RADII, Searcher, TopK
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.ragged import offsets_of, places_in_lists
from kinlearn.formulas import Stored
from kinlearn.resources import require_memory
from kinlearn.search.graph import GraphSearcher
from kinlearn.search.groups import Groups
from kinlearn.search.metrics import Metric
from kinlearn.search.neighborhoods import Neighborhoods

# No batch of lists holds more entries than this, unless it is a single list.
BATCH_ENTRIES = 2**21
_PROBES = 64


class NeighborIndex:
    """Finds the exact neighbours of queries among fixed rows.

    Identical rows are merged, so a search lists groups. Where `queries` is None, the groups
    themselves are the queries, and each is in its own list.
    """

    def __init__(self, rows: Data, metric: Metric, algorithm: str, backend: Backend) -> None:
        self.metric, self.algorithm, self.backend = metric, algorithm, backend
        self.n_rows: int = rows.shape[0]
        rows = metric.prepare(rows)
        merges = metric.merges(rows)
        self.groups = Groups.identical(rows, backend) if merges else Groups.singles(self.n_rows)
        self._rows = self.groups.pick(rows)

    @property
    def unmerged(self) -> "NeighborIndex":
        """The same rows, each in a group of its own."""
        return self if self.groups.all_single else self._unmerged

    @cached_property
    def _unmerged(self) -> "NeighborIndex":
        twin = copy(self)
        vars(twin).pop("_searcher", None)
        twin.groups, twin._rows = Groups.singles(self.n_rows), self._rows[self.groups.of_row]
        return twin

    @cached_property
    def _searcher(self) -> Searcher:
        keys = self.metric.keys(self._rows)
        if isinstance(keys, Stored) and issparse(keys.values):
            return GraphSearcher(keys.values)
        return self.backend.searcher(keys, self.metric.gauge, self.groups.counts, self.algorithm)

    def prepare(self) -> None:
        """Do now what the first search would."""
        _ = self._searcher

    def neighborhoods(
        self, queries: Data | None, k: int, *, ties: bool = True, only: Indices | None = None
    ) -> Iterator[Neighborhoods]:
        """Yield, in batches, the groups that fewer than `k` rows are strictly closer than.

        Each query, or each of `only`, comes once, in no set order. Without `ties`, a list ends
        after `k` groups at most.
        """
        rows = self._rows if queries is None else self.metric.prepare(queries)
        search = self._searcher(None if queries is None else self.metric.keys(rows), k)
        waiting = search.order if only is None else search.order[np.isin(search.order, only)]
        # A list that fills its limit may have lost ties. It is sought again, in a smaller batch.
        limit = 6 * k + 200 if ties else k
        while len(waiting):
            limit = max(k, min(limit, len(self.groups)))
            step = max(1, BATCH_ENTRIES // max(limit, 4 * k))
            unfinished = [waiting[:0]]
            for first in range(0, len(waiting), step):
                lists = _run(search, waiting[first : first + step], limit, NO_RADII)
                if k <= self.n_rows and not np.isfinite(lists.reaches).all():
                    short = lists.queries[~np.isfinite(lists.reaches)].min()
                    row = np.argmax(self.groups.of_row == short) if queries is None else short
                    raise ValueError(f"{self.metric.shortage} See row {row:,}.")
                self.metric.check_found(lists, rows, self._rows)
                if ties and limit < len(self.groups) and (full := lists.sizes == limit).any():
                    unfinished.append(lists.queries[full])
                    lists = lists.keep_lists(~full)
                if len(lists.queries):
                    yield lists
            waiting, limit = np.concatenate(unfinished), 16 * limit

    def nearest(self, queries: Data | None, k: int) -> tuple[Floats, Indices]:
        """Return the distances and indices of exactly `k` rows, in order of (distance, index).

        Without queries, the rows themselves are asked, and each is left out of its own list.
        """
        n_queries = self.n_rows if queries is None else queries.shape[0]
        require_memory(16 * n_queries * k, f"Listing {k:,} neighbours of {n_queries:,} rows")
        distances, indices = self._nearest_rows(queries, k + (queries is None))
        if queries is None:
            if not self.groups.all_single:
                distances, indices = distances[self.groups.of_row], indices[self.groups.of_row]
            others = indices != np.arange(self.n_rows)[:, None]
            others[:, -1] &= ~others.all(axis=1)
            distances, indices = distances[others].reshape(-1, k), indices[others].reshape(-1, k)
        return self.metric.report(distances), indices

    def within(self, queries: Data | None, radius: Floats | float) -> Iterator[Neighborhoods]:
        """Yield, in batches, the groups at a reported distance of at most `radius`.

        Each query may have its own. The first batch is a small sample from all over the queries.
        """
        rows = self._rows if queries is None else self.metric.prepare(queries)
        k = self.n_rows + 1
        search = self._searcher(None if queries is None else self.metric.keys(rows), k)
        radii = np.full(
            len(search.order), self.metric.farthest_within(np.asarray(radius, np.float64))
        )
        probes = np.s_[:: 1 + len(radii) // _PROBES]
        batch, waiting = search.order[probes], np.delete(search.order, probes)
        while len(batch):
            lists = _run(search, batch, k, radii)
            self.metric.check_found(lists, rows, self._rows)
            yield lists
            # A run of empty lists says little of the next, so batches grow by steps.
            step = min(16 * len(batch), max(_PROBES, int(BATCH_ENTRIES / (1 + lists.sizes.mean()))))
            batch, waiting = waiting[:step], waiting[step:]

    def radii(self, k: int) -> Floats:
        """Return each group's distance to its k-th nearest other row, or infinity."""
        radii = np.full(len(self.groups), np.inf)
        if k < self.n_rows:
            for lists in self.neighborhoods(None, k + 1, ties=False):
                radii[lists.queries] = lists.reaches
        return radii

    def first_distances(self, lists: Neighborhoods, k: int) -> Floats:
        """Return the distances of the first `k` rows of each list, which must have that many."""
        if self.groups.all_single and len(lists.groups) == k * len(lists.queries):
            return lists.distances.reshape(-1, k)
        counts = self.groups.counts[lists.groups]
        ahead = offsets_of(counts)
        room = k - (ahead[:-1] - lists.spread(ahead[lists.offsets[:-1]]))
        return np.repeat(lists.distances, np.clip(room, 0, counts)).reshape(-1, k)

    def _nearest_rows(self, queries: Data | None, k: int) -> tuple[Floats, Indices]:
        shape = (len(self.groups) if queries is None else queries.shape[0], k)
        distances, indices = np.empty(shape), np.empty(shape, dtype=np.int64)
        for lists in self.neighborhoods(queries, k, ties=False):
            rows = lists.groups if self.groups.all_single else self._first_rows(lists, k)
            _put_rows(distances, lists.queries, self.first_distances(lists, k))
            _put_rows(indices, lists.queries, rows)
        return distances, indices

    def _first_rows(self, lists: Neighborhoods, k: int) -> Indices:
        # The members of groups at one distance interleave, so each such run is sorted by index.
        starts_run = np.append(True, lists.distances[1:] != lists.distances[:-1])
        starts_run[lists.offsets[:-1]] = True
        places = places_in_lists(lists.sizes)
        taken = np.minimum(self.groups.counts[lists.groups], k - places)
        keys = np.repeat(np.cumsum(starts_run) * self.n_rows, taken)
        keys += self.groups.first_members(lists.groups, taken)
        keys.sort(kind="stable")
        starts = offsets_of(taken)[lists.offsets[:-1]]
        rows: Indices = keys[starts[:, None] + np.arange(k)] % self.n_rows
        return rows


def _put_rows(table: Floats | Indices, places: Indices, rows: Floats | Indices) -> None:
    """Do `table[places] = rows` twice as fast, by treating each row as one item."""
    item = np.dtype((np.void, table[0].nbytes))
    table.view(item)[:, 0][places] = rows.ravel().view(item)


def _run(search: TopK, ids: Indices, limit: int, radii: Floats) -> Neighborhoods:
    sizes, reaches, groups, distances = search.run(ids, limit, radii)
    return Neighborhoods(ids, reaches, offsets_of(sizes), groups, distances)
