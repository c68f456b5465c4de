"""The kernel matrix as the dual solver sees it: in float64, and perhaps in faster codecs."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinlearn import _core
from kinlearn.backends.bounds import Bounded, approximations
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.cache import Ring
from kinlearn.backends.cpu.codecs import cpu_codecs
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.loops import Rows
from kinlearn.backends.cpu.operators import CpuOperator, Workspace
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.formulas import Formula
from kinlearn.resources import machine_memory

# A codec that errs by less than this stands in for float64.
_EXACT_TOLERANCE = 1e-11

# Whatever `cache_size` says, one fit takes no more than this share of the machine's memory.
_MOST_MEMORY = 1 / 2
_DEVIATION_SAMPLE = 64


@dataclass(frozen=True)
class _Coarse:
    values: CpuOperator
    deviation: float


class CpuGram:
    def __init__(
        self,
        formula: Formula,
        cache_bytes: float,
        group_of: Indices | None,
        passes: int,
        threads: int,
    ) -> None:
        self._formula, self._threads = formula, threads
        coded = self._coded_within(_EXACT_TOLERANCE)
        if coded and (coded.error <= _EXACT_TOLERANCE * coded.size).all():
            self._rows = coded.rows
        else:
            self._rows = float64_encoder(formula, threads)(formula)
        self._size = len(self._rows)
        group_of = np.zeros(self._size, np.int64) if group_of is None else group_of
        n_groups = int(group_of.max()) + 1
        cache_bytes = min(cache_bytes, _MOST_MEMORY * machine_memory())
        room = cache_bytes * (1 - costs.BLOCK_SHARE)
        # With many groups, a problem would read a few values from all over each stored row.
        is_reused = passes >= costs.STORE_FROM_PASSES and n_groups <= 3
        self._stores_all = is_reused and 4 * self._size**2 <= room
        if self._stores_all:
            self._stores_all = bool(self._coded and self._coded.rows.cost >= costs.STORE_FROM_COST)
        ring = self._make_ring(0 if self._stores_all else room, n_groups)
        caches = self._rows.cost >= costs.WORTH_CACHING and ring.n_bytes >= 64 * self._size
        self.cache_bytes = ring.n_bytes if caches else 0
        self._workspace = Workspace(ring, cache_bytes - self.cache_bytes, group_of, threads)
        self._coarse: dict[float, _Coarse | None] = {}

    @cached_property
    def exact(self) -> CpuOperator:
        return self._operator(self._rows, None)

    @cached_property
    def approximate(self) -> CpuOperator | None:
        if self._coded is None:
            return None
        rows, error = self._coded.rows, self._coded.error_in_sums
        if not self._stores_all:
            return self._operator(rows, error)
        every = RowLists.single(np.arange(self._size))
        memory = np.empty(loops.room_for_squares(every), rows.dtype)
        stored = loops.stored_squares(rows, every, memory, self._threads)
        return CpuOperator(self._workspace, stored, error, is_stored=True)

    def coarse(self, deviation: float) -> CpuOperator | None:
        for tolerance in (costs.COARSE_TOLERANCE, costs.COARSE_TOLERANCE / 16):
            if tolerance not in self._coarse:
                self._coarse[tolerance] = self._make_coarse(tolerance)
            if (coarse := self._coarse[tolerance]) is None:
                break
            if coarse.deviation <= deviation:
                return coarse.values
        return None

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    @cached_property
    def _coded(self) -> Bounded | None:
        if self._size**2 * self._rows.cost < costs.APPROXIMATE_GRAM_FROM:
            return None
        coded = self._coded_within(costs.TOLERANCE)
        return coded if coded and np.isfinite(coded.error_in_sums).all() else None

    def _coded_within(self, tolerance: float) -> Bounded | None:
        coded = approximations(self._formula, tolerance, cpu_codecs(self._threads)).first()
        return coded[0] if coded else None

    def _make_coarse(self, tolerance: float) -> _Coarse | None:
        fine = self.approximate
        if fine is None or fine.plain.cost < costs.COARSE_FROM_COST:
            return None
        coded = self._coded_within(tolerance)
        if coded is None or coded.rows.cost > 0.75 * fine.plain.cost:
            return None
        sample = np.arange(0, self._size, 1 + self._size // _DEVIATION_SAMPLE)
        errors = _block(coded.rows, sample) - _block(fine.plain, sample)
        return _Coarse(CpuOperator(self._workspace, coded.rows, np.zeros(self._size)), errors.std())

    def _make_ring(self, room: float, n_groups: int) -> Ring:
        # Each of the two precisions has a table of where its rows lie.
        tables = 2 * 8 * self._size * n_groups
        return Ring(int(np.clip(room - tables, 0, 16 * self._size**2)))

    def _operator(self, rows: Rows, error: Floats | None) -> CpuOperator:
        is_cached = self.cache_bytes > 0 and rows.cost >= costs.WORTH_CACHING
        return CpuOperator(self._workspace, rows, error, is_cached=is_cached)


def _block(rows: Rows, ids: Indices) -> Floats:
    out = np.empty((len(ids), len(ids)), rows.dtype)
    _core.store_block(rows, ids, rows, ids, out, 1)
    return out
