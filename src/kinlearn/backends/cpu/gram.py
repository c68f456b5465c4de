"""The kernel matrix as the dual solver sees it: in float64, and perhaps in a faster codec."""

from functools import cached_property

import numpy as np

from kinlearn import _core
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.bounds import approximations
from kinlearn.backends.cpu.cache import Ring, RowCache
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.loops import Rows
from kinlearn.backends.protocol import Variables, require_finite
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.formulas import Formula
from kinlearn.resources import machine_memory

# A generous figure for the relative rounding of a float64 kernel value.
_EXACT_ERROR = 2.0**-46

# A codec that errs by less than this stands in for float64.
_EXACT_TOLERANCE = 1e-11

# Very costly values get a small working set, so that the clock is read every so many multiply-adds.
_VERY_COSTLY, _ROUND_COST, _LEAST_WORKING_SIZE = 10_000, 1e10, 16


class CpuGram:
    def __init__(
        self, formula: Formula, cache_bytes: float, group_of: Indices | None, threads: int
    ) -> None:
        self._formula, self.threads = formula, threads
        coded = approximations(formula, _EXACT_TOLERANCE).first()
        if coded and (coded[0].error <= _EXACT_TOLERANCE * coded[0].size).all():
            self._rows = coded[0].rows
        else:
            self._rows = float64_encoder(formula, threads)(formula)
        self._size = len(self._rows)
        self._group_of = np.zeros(self._size, np.int64) if group_of is None else group_of
        self._ring = self._make_ring(cache_bytes * (1 - costs.BLOCK_SHARE))
        self.cache_bytes = 0 if self._ring is None else len(self._ring.memory)
        self.block_bytes = cache_bytes - self.cache_bytes

    @cached_property
    def exact(self) -> "CpuOperator":
        return CpuOperator(self, self._rows, None)

    @cached_property
    def approximate(self) -> "CpuOperator | None":
        if self._size**2 * self._rows.cost < costs.APPROXIMATE_GRAM_FROM:
            return None
        coded = approximations(self._formula, costs.TOLERANCE).first()
        if coded is None or not np.isfinite(coded[0].error_in_sums).all():
            return None
        return CpuOperator(self, coded[0].rows, coded[0].error_in_sums)

    def cache(self, rows: Rows) -> RowCache | None:
        if self._ring is None or rows.cost < costs.WORTH_CACHING:
            return None
        return RowCache(rows, self._group_of, self._ring, self.threads)

    def _make_ring(self, cache_bytes: float) -> Ring | None:
        if self._rows.cost < costs.WORTH_CACHING:
            return None
        # Each of the two precisions has a table of where its rows lie.
        tables = 2 * 8 * self._size * (int(self._group_of.max()) + 1)
        room = min(cache_bytes - tables, machine_memory() / 2, 16 * self._size**2)
        return Ring(int(room)) if room >= 64 * self._size else None


class CpuOperator:
    def __init__(self, gram: CpuGram, rows: Rows, error: Floats | None) -> None:
        self._plain, self._cache, self._threads = rows, gram.cache(rows), gram.threads
        self._rows = rows if self._cache is None else self._cache.rows
        self.is_exact, self.is_cached = error is None, self._cache is not None
        self.diagonal: Floats = require_finite(loops.diagonal(rows, gram.threads))
        self.error = np.sqrt(_EXACT_ERROR * np.abs(self.diagonal)) if error is None else error
        self.typical_error = float(self.error.sum()) / len(rows)
        self._block_room = gram.block_bytes / self.diagonal.itemsize
        largest = costs.LARGEST_CACHED_BLOCK if self.is_cached else costs.LARGEST_BLOCK
        self.largest_block = int(min(max(self._block_room**0.5, costs.SMALLEST_BLOCK), largest))

    def working_sizes(self, sizes: Indices) -> Indices:
        if not self.is_cached:
            return np.full(len(sizes), min(costs.WORKING_SIZE, self.largest_block))
        # A working set's own values are computed twice, so it stays a small part of a row.
        wanted = np.clip(sizes // 16, costs.LEAST_CACHED_WORKING_SIZE, costs.CACHED_WORKING_SIZE)
        if self._rows.cost < _VERY_COSTLY:
            return wanted
        affordable = _ROUND_COST / (self._rows.cost * (sizes + 1))
        return np.clip(affordable.astype(np.int64), _LEAST_WORKING_SIZE, wanted)

    def sums(
        self, sources: RowLists, weights: Floats, targets: RowLists, *, once: bool = False
    ) -> Floats:
        if self._cache is None or once:
            return self._sums(self._plain, sources, weights, targets)
        is_held = self._cache.fetch(sources, targets)
        held, rest = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        total = self._sums(self._rows, sources.take(held), weights[held], targets)
        if len(rest):
            total += self._sums(self._plain, sources.take(rest), weights[rest], targets)
        return total

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        steps, threads = most.copy(), self._threads
        if len(most) > 1:
            # Each thread holds the matrix of one block.
            largest = int((block.rows.sizes * (most > 0)).max()) or 1
            threads = int(min(threads, max(1, self._block_room // largest**2)))
        _core.update_pairs(
            self._rows, self.diagonal, block.rows.ids, block.rows.offsets, block.score, block.coef,
            block.lower, block.upper, block.epsilon, goals, steps, costs.pair_rules(), eager,
            threads,
        )  # fmt: skip
        return steps

    def _sums(self, rows: Rows, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        out = np.empty(len(targets.ids))
        _core.separate_sums(
            rows, sources.offsets, sources.ids, weights, targets.offsets, targets.ids, out,
            self._threads,
        )  # fmt: skip
        return out
