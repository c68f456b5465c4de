"""The kernel matrix in one precision, whose values are computed, cached or held in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.cache import Ring, RowCache
from kinlearn.backends.cpu.loops import Rows
from kinlearn.backends.lists import Lists
from kinlearn.backends.protocol import EXACT_ERROR, Variables, require_finite
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.teams import share_of

# Very costly values get a small working set, so that the clock is read every so many multiply-adds.
_VERY_COSTLY, _ROUND_COST, _LEAST_WORKING_SIZE = 10_000, 1e10, 16

# A problem with this share of the stored rows, such as a fold, does not repay a copy of its own.
_IN_PLACE_FROM = 2 / 3


@dataclass(frozen=True)
class Workspace:
    """What all precisions share: the cache's memory, and the bytes that are left for blocks."""

    ring: Ring
    block_bytes: float
    group_of: Indices
    threads: int


class CpuOperator:
    """`plain` computes the values or, where `is_stored`, reads them from memory."""

    def __init__(
        self,
        workspace: Workspace,
        rows: Rows,
        error: Floats | None,
        *,
        is_cached: bool = False,
        is_stored: bool = False,
    ) -> None:
        self.plain, self._error, self._workspace = rows, error, workspace
        self.is_exact, self.is_cached, self._is_stored = error is None, is_cached, is_stored
        self._threads = workspace.threads

    @cached_property
    def diagonal(self) -> Floats:
        if self.is_cached:
            return self._uncached.diagonal
        return require_finite(loops.diagonal(self.plain, self._threads))

    @cached_property
    def error(self) -> Floats:
        return np.sqrt(EXACT_ERROR * np.abs(self.diagonal)) if self._error is None else self._error

    @cached_property
    def typical_error(self) -> float:
        return float(self.error.mean())

    def lists(self, rows: RowLists) -> Lists:
        return Lists(rows.offsets, rows.ids)

    def errors_of(self, rows: RowLists) -> Floats:
        return self.error[rows.ids]

    def uncached(self) -> "CpuOperator":
        return self._uncached if self.is_cached else self

    @contextmanager
    def holding(self, rows: RowLists, passes: float) -> Iterator["CpuOperator"]:
        ring, dtype = self._workspace.ring, np.dtype(self.plain.dtype)
        fits = loops.room_for_squares(rows) * dtype.itemsize <= ring.n_bytes
        # The pair loop takes a small part whole, and then has its matrix anyway.
        most = passes * (self.plain.cost - costs.HELD_COST) * costs.HELD_ROWS_PER_COST
        if self.is_cached or not (fits and costs.LARGEST_BLOCK < rows.sizes.max() <= most):
            yield self
            return
        with ring.lent() as memory:
            yield _HeldOperator(self, rows, memory.view(dtype))

    @property
    def largest_block(self) -> int:
        is_costly = self.plain.cost >= costs.WORTH_CACHING or self._is_stored
        largest = costs.LARGEST_COSTLY_BLOCK if is_costly else costs.LARGEST_BLOCK
        return int(min(max(self._room**0.5, costs.SMALLEST_BLOCK), largest))

    def working_sizes(self, sizes: Indices) -> Indices:
        if not self.is_cached:
            return np.full(len(sizes), min(costs.WORKING_SIZE, self.largest_block))
        # A working set's own values are computed twice, so it stays a small part of a row.
        wanted = np.clip(sizes // 16, costs.LEAST_CACHED_WORKING_SIZE, costs.CACHED_WORKING_SIZE)
        if self.plain.cost < _VERY_COSTLY:
            return wanted
        affordable = _ROUND_COST / (self.plain.cost * (sizes + 1))
        return np.clip(affordable.astype(np.int64), _LEAST_WORKING_SIZE, wanted)

    def sums(self, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        if not self.is_cached:
            return self._sums(self.plain, sources, weights, targets)
        is_held = self._cache.fetch(sources, targets)
        held, rest = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        total = self._sums(self._cache.rows, sources.take(held), weights[held], targets)
        if len(rest):
            total += self._sums(self.plain, sources.take(rest), weights[rest], targets)
        return total

    def symmetric_sums(self, rows: RowLists, weights: Floats) -> Floats:
        if self.is_cached or self._is_stored:
            return self.sums(rows, weights, rows)
        out, threads = np.empty(len(weights)), share_of(self._threads)
        _core.symmetric_sums(self.plain, rows.offsets, rows.ids, weights, out, threads)
        return out

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        threads = share_of(self._threads)
        is_most = block.rows.sizes[most > 0] >= _IN_PLACE_FROM * len(self.plain)
        if self._is_stored and block.n_sides == 1 and is_most.all():
            return self._update_in_place(block, goals, most, threads)
        if threads > 1 and np.count_nonzero(most) > 1:
            # Each thread holds the matrix of one block, and a small one is allowed to every thread.
            largest = int((block.rows.sizes * (most > 0)).max()) or 1
            if largest > costs.WORKING_SIZE:
                threads = int(min(threads, max(1, self._room // largest**2)))
        rows = self._cache.rows if self.is_cached else self.plain
        return pair_loop(rows, self.diagonal, block, goals, most, eager, threads)

    def _update_in_place(
        self, block: Variables, goals: Floats, most: Indices, threads: int
    ) -> Indices:
        """Fill each problem out with fixed variables, so that it can read whole stored rows."""
        size, count = len(self.plain), len(block.rows)
        places = block.rows.owners() * size + block.rows.ids
        lower, upper, coef, score = fields = np.zeros((4, count * size))
        fields[:, places] = block.lower, block.upper, block.coef, block.score
        sides = Lists(size * np.arange(count + 1), np.tile(np.arange(size), count))
        filled = Variables(sides, 1, lower, upper, coef, score, block.epsilon)
        steps = pair_loop(self.plain, self.diagonal, filled, goals, most, False, threads)
        block.coef[:], block.score[:] = coef[places], score[places]
        return steps

    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(self.plain, self._workspace.group_of, self._workspace.ring, self._threads)

    @cached_property
    def _uncached(self) -> "CpuOperator":
        return CpuOperator(self._workspace, self.plain, self._error)

    @property
    def _room(self) -> float:
        """The values that the pair loop may hold. It may have the room of a cache that is empty."""
        ring, n_bytes = self._workspace.ring, self._workspace.block_bytes
        if not self.is_cached and ring.is_empty:
            n_bytes = max(n_bytes, ring.n_bytes)
        return float(n_bytes / np.dtype(self.plain.dtype).itemsize)

    def _sums(self, rows: Rows, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        out = np.empty(len(targets.ids))
        _core.separate_sums(
            rows, sources.offsets, sources.ids, weights, targets.offsets, targets.ids, out,
            share_of(self._threads),
        )  # fmt: skip
        return out


class _HeldOperator(CpuOperator):
    """The values of `source` within each of some lists. `plain` has a row for each entry."""

    def __init__(self, source: CpuOperator, rows: RowLists, memory: NDArray[Any]) -> None:
        stored = loops.stored_squares(source.plain, rows, memory, source._threads)
        super().__init__(source._workspace, stored, source._error, is_stored=True)
        self.diagonal, self._largest = source.diagonal, int(rows.sizes.max())
        self._own_diagonal = source.diagonal[rows.ids]
        self._keys = self._keys_of(rows)
        self._order = self._keys.argsort(kind="stable")

    @property
    def largest_block(self) -> int:
        return self._largest

    def sums(self, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        return super().sums(self._entries(sources), weights, self._entries(targets))

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        block = replace(block, sides=Lists(block.sides.offsets, self._entries(block.rows).ids))
        threads = share_of(self._threads)
        return pair_loop(self.plain, self._own_diagonal, block, goals, most, eager, threads)

    def _entries(self, rows: RowLists) -> RowLists:
        keys = self._keys_of(rows)
        # A list may name a row twice, and the pair loop reads a matrix in place only in its order.
        if np.array_equal(keys, self._keys):
            return RowLists(rows.offsets, np.arange(len(keys)))
        return RowLists(
            rows.offsets, self._order[self._keys.searchsorted(keys, sorter=self._order)]
        )

    def _keys_of(self, rows: RowLists) -> Indices:
        return rows.owners() * len(self.diagonal) + rows.ids


def pair_loop(
    rows: Rows,
    diagonal: Floats,
    block: Variables,
    goals: Floats,
    most: Indices,
    eager: bool,
    threads: int,
) -> Indices:
    steps = most.copy()
    _core.update_pairs(
        rows, diagonal, block.sides.ids, block.sides.offsets, block.score, block.coef, block.lower,
        block.upper, block.epsilon, block.n_sides, goals, steps, costs.pair_rules(), eager, threads,
    )  # fmt: skip
    return steps
