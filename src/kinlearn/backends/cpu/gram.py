"""The kernel matrix as the dual solver sees it: in float64, and perhaps in a faster codec."""

from copy import copy
from functools import cached_property

import numpy as np

from kinlearn import _core
from kinlearn.backends.bounds import Bounded, approximations
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.cache import Ring, RowCache
from kinlearn.backends.cpu.codecs import cpu_codecs
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.loops import Rows
from kinlearn.backends.lists import Lists
from kinlearn.backends.protocol import EXACT_ERROR, Variables, require_finite
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.formulas import Formula
from kinlearn.resources import machine_memory
from kinlearn.teams import share_of

# A codec that errs by less than this stands in for float64.
_EXACT_TOLERANCE = 1e-11

# Very costly values get a small working set, so that the clock is read every so many multiply-adds.
_VERY_COSTLY, _ROUND_COST, _LEAST_WORKING_SIZE = 10_000, 1e10, 16


class CpuGram:
    def __init__(
        self,
        formula: Formula,
        cache_bytes: float,
        group_of: Indices | None,
        passes: int,
        threads: int,
    ) -> None:
        self._formula, self.threads = formula, threads
        coded = approximations(formula, _EXACT_TOLERANCE, cpu_codecs(threads)).first()
        if coded and (coded[0].error <= _EXACT_TOLERANCE * coded[0].size).all():
            self._rows = coded[0].rows
        else:
            self._rows = float64_encoder(formula, threads)(formula)
        self._size = len(self._rows)
        self.group_of = np.zeros(self._size, np.int64) if group_of is None else group_of
        room = cache_bytes * (1 - costs.BLOCK_SHARE)
        # With many groups, a problem would read a few values from all over each stored row.
        is_reused = passes >= costs.STORE_FROM_PASSES and self.group_of.max() < 3
        self.stores_all = is_reused and 4 * self._size**2 <= min(room, machine_memory() / 8)
        if self.stores_all:
            self.stores_all = bool(self._coded and self._coded.rows.cost >= costs.STORE_FROM_COST)
        self.ring = None if self.stores_all else self._make_ring(room)
        self.cache_bytes = 0 if self.ring is None else len(self.ring.memory)
        self.block_bytes = cache_bytes - self.cache_bytes

    @cached_property
    def exact(self) -> "CpuOperator":
        return CpuOperator(self, self._rows, None)

    @cached_property
    def approximate(self) -> "CpuOperator | None":
        if self._coded is None:
            return None
        rows = self._coded.rows
        if self.stores_all:
            matrix = np.empty((self._size, self._size), rows.dtype)
            _core.store_square(rows, matrix, share_of(self.threads))
            rows = _core.matrix_rows(matrix, True)
        return CpuOperator(self, rows, self._coded.error_in_sums)

    def coarse(self, deviation: float) -> "CpuOperator | None":
        fine = self.approximate
        if fine is None or fine.plain.cost < costs.COARSE_FROM_COST:
            return None
        sample = np.arange(0, self._size, 1 + self._size // 64)
        for tolerance in (costs.COARSE_TOLERANCE, costs.COARSE_TOLERANCE / 16):
            coded = approximations(self._formula, tolerance, cpu_codecs(self.threads)).first()
            if coded is None or coded[0].rows.cost > 0.75 * fine.plain.cost:
                return None
            errors = _block(coded[0].rows, sample) - _block(fine.plain, sample)
            if errors.std() <= deviation:
                return CpuOperator(self, coded[0].rows, np.zeros(self._size), caches=False)
        return None

    @cached_property
    def _coded(self) -> Bounded | None:
        if self._size**2 * self._rows.cost < costs.APPROXIMATE_GRAM_FROM:
            return None
        coded = approximations(self._formula, costs.TOLERANCE, cpu_codecs(self.threads)).first()
        return coded[0] if coded and np.isfinite(coded[0].error_in_sums).all() else None

    def _make_ring(self, cache_bytes: float) -> Ring | None:
        if self._rows.cost < costs.WORTH_CACHING:
            return None
        # Each of the two precisions has a table of where its rows lie.
        tables = 2 * 8 * self._size * (int(self.group_of.max()) + 1)
        room = min(cache_bytes - tables, machine_memory() / 2, 16 * self._size**2)
        return Ring(int(room)) if room >= 64 * self._size else None


class CpuOperator:
    def __init__(
        self, gram: CpuGram, rows: Rows, error: Floats | None, *, caches: bool = True
    ) -> None:
        self.plain, self._error, self._threads = rows, error, gram.threads
        self.is_exact, self._group_of = error is None, gram.group_of
        self.is_cached = caches and gram.ring is not None and rows.cost >= costs.WORTH_CACHING
        self._block_bytes, self._ring = gram.block_bytes, gram.ring
        self._is_stored = gram.stores_all and error is not None

    @cached_property
    def diagonal(self) -> Floats:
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
        twin = copy(self)
        twin.is_cached = False
        return twin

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
        if self.is_cached:
            return self.sums(rows, weights, rows)
        out, threads = np.empty(len(weights)), share_of(self._threads)
        _core.symmetric_sums(self.plain, rows.offsets, rows.ids, weights, out, threads)
        return out

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        threads = share_of(self._threads)
        if threads > 1 and np.count_nonzero(most) > 1:
            # Each thread holds the matrix of one block, and a small one is allowed to every thread.
            largest = int((block.rows.sizes * (most > 0)).max()) or 1
            if largest > costs.WORKING_SIZE:
                threads = int(min(threads, max(1, self._room // largest**2)))
        rows = self._cache.rows if self.is_cached else self.plain
        return pair_loop(rows, self.diagonal, block, goals, most, eager, threads)

    @cached_property
    def _cache(self) -> RowCache:
        assert self._ring is not None
        return RowCache(self.plain, self._group_of, self._ring, self._threads)

    @property
    def _room(self) -> float:
        """The values that the pair loop may hold. It may have the room of a cache that is empty."""
        is_spare = self._ring is not None and not self.is_cached and self._ring.is_empty
        n_bytes = self._block_bytes + (len(self._ring.memory) if is_spare else 0)  # type: ignore[union-attr]
        return float(n_bytes / np.dtype(self.plain.dtype).itemsize)

    def _sums(self, rows: Rows, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        out = np.empty(len(targets.ids))
        _core.separate_sums(
            rows, sources.offsets, sources.ids, weights, targets.offsets, targets.ids, out,
            share_of(self._threads),
        )  # fmt: skip
        return out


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


def _block(rows: Rows, ids: Indices) -> Floats:
    out = np.empty((len(ids), len(ids)), rows.dtype)
    _core.store_block(rows, ids, rows, ids, out, 1)
    return out
