"""Kernel rows kept for reuse, within a fixed number of bytes."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.backends.cpu import costs
from kinlearn.backends.cpu.loops import Rows
from kinlearn.data.arrays import Flags, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.teams import share_of

_ABSENT = -1


@dataclass(frozen=True)
class _Entry:
    start: int
    starts: Indices
    ids: Indices


class Ring:
    """A fixed stretch of memory in which new rows overwrite the oldest."""

    def __init__(self, n_bytes: int) -> None:
        self.n_bytes = n_bytes // 8 * 8
        self.has_wrapped = False
        self._head = 0
        self._entries: deque[_Entry] = deque()
        self._lock = Lock()

    @cached_property
    def memory(self) -> NDArray[np.uint8]:
        # Pages that are never written cost nothing.
        return np.empty(self.n_bytes // 8, np.float64).view(np.uint8)

    @contextmanager
    def lent(self) -> Iterator[NDArray[np.uint8]]:
        """Forget every row, and lend the whole memory to one thread at a time."""
        with self._lock:
            self._head = 0
            self._evict(until=self.n_bytes)
            yield self.memory

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def claim(self, n_bytes: int, starts: Indices, ids: Indices) -> int:
        """Return where to write. Once that is overwritten, `starts[ids]` is marked absent."""
        if self._head + n_bytes > len(self.memory):
            self._evict(until=len(self.memory))
            self._head = 0
            self.has_wrapped = True
        start, end = self._head, self._head + n_bytes + -n_bytes % 8
        self._evict(until=end)
        self._head = end
        self._entries.append(_Entry(start, starts, ids))
        return start

    def _evict(self, until: int) -> None:
        while self._entries and self._head <= self._entries[0].start < until:
            entry = self._entries.popleft()
            entry.starts[entry.ids] = _ABSENT


class RowCache:
    """Keeps a row's values against one group of rows at a time.

    With classes as groups, every machine that has a class shares its values.
    """

    def __init__(self, rows: Rows, group_of: Indices, ring: Ring, threads: int) -> None:
        self._rows, self._group_of, self._ring, self._threads = rows, group_of, ring, threads
        order = np.argsort(group_of, kind="stable")
        self._members = np.split(order, np.bincount(group_of).cumsum()[:-1])
        self._starts = np.full((len(self._members), len(rows)), _ABSENT)
        self._values = ring.memory.view(rows.dtype)
        places = np.empty(len(rows), np.int64)
        places[order] = np.concatenate([np.arange(len(group)) for group in self._members])
        self.rows = _core.cached_rows(rows, self._values, self._starts, group_of, places)

    def fetch(self, sources: RowLists, targets: RowLists) -> Flags:
        """Store what is worth storing, and tell which sources are held against their targets."""
        needs = {
            p: np.bincount(self._group_of[targets.ids[targets.span(p)]])
            for p in np.flatnonzero(sources.sizes * targets.sizes).tolist()
        }
        wanted: dict[int, list[Indices]] = {}
        for p, counts in needs.items():
            for group in np.flatnonzero(counts).tolist():
                # A row that may be lost before its next use must be largely needed now.
                if not self._ring.has_wrapped or 8 * counts[group] >= len(self._members[group]):
                    wanted.setdefault(group, []).append(sources.ids[sources.span(p)])
        for group, lists in wanted.items():
            self._store(group, np.concatenate(lists), len(self._values) // (2 * len(wanted)))

        held = np.zeros(len(sources.ids), bool)
        for p, counts in needs.items():
            starts = self._starts[np.flatnonzero(counts)[:, None], sources.ids[sources.span(p)]]
            held[sources.span(p)] = (starts != _ABSENT).all(axis=0)
        return held

    def _store(self, group: int, ids: Indices, room: int) -> None:
        members, starts = self._members[group], self._starts[group]
        missing = np.unique(ids[starts[ids] == _ABSENT])
        if len(missing) * self._rows.cost < costs.LEAST_STORED_COST or room < len(members):
            return
        missing = missing[: room // len(members)]
        size, itemsize = len(missing) * len(members), self._values.itemsize
        start = self._ring.claim(size * itemsize, starts, missing) // itemsize
        out = self._values[start : start + size].reshape(len(missing), len(members))
        _core.store_block(self._rows, missing, self._rows, members, out, share_of(self._threads))
        starts[missing] = np.arange(start, start + size, len(members))
