"""The CPU back end, and the reference rows that it holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinlearn import _core
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.bounds import Bounded, approximations
from kinlearn.backends.cpu.codecs import Codings
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.gram import CpuGram
from kinlearn.backends.cpu.search import SearchTerms, choose_searcher
from kinlearn.backends.protocol import Gauge, Gram, Resident, Searcher, require_finite
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.formulas import Formula


@dataclass(frozen=True)
class CpuBackend:
    threads: int

    def hold(self, reference: Formula) -> Resident:
        return CpuResident(reference, self.threads)

    def gram(self, rows: Formula, cache_bytes: float, group_of: Indices | None = None) -> Gram:
        return CpuGram(rows, cache_bytes, group_of, self.threads)

    def searcher(self, keys: Formula, gauge: Gauge, counts: Indices, algorithm: str) -> Searcher:
        return choose_searcher(keys, SearchTerms(gauge, counts, self.threads), algorithm)


class CpuResident:
    def __init__(self, reference: Formula, threads: int) -> None:
        self._reference, self._threads = reference, threads
        self._encode = float64_encoder(reference, threads)
        self._rows = self._encode(reference)

    def square(self) -> Floats:
        out = np.empty((len(self._rows), len(self._rows)))
        _core.store_square(self._rows, out, self._threads)
        return require_finite(out)

    def block(self, queries: Formula) -> Floats:
        return require_finite(loops.block(self._encode(queries), self._rows, self._threads))

    def sums(self, sources: RowLists, weights: Floats, queries: Formula) -> Floats:
        return require_finite(self._sums(self._rows, sources, weights, self._encode(queries)))

    def approximate_sums(
        self, sources: RowLists, weights: Floats, queries: Formula, count: int
    ) -> tuple[Floats, Floats] | None:
        work = count * len(self._rows) * self._rows.cost
        if count < costs.APPROXIMATE_FROM_QUERIES or work < costs.APPROXIMATE_SUMS_FROM:
            return None
        sizes = np.abs(weights)
        fit_float32 = sizes.min(initial=1) > 1e-20 and sizes.max(initial=1) < 1e10
        if not (fit_float32 and (coded := self._approximations.first(queries))):
            return None
        own, other = coded
        with np.errstate(invalid="ignore", over="ignore"):
            reach = sources.reduce(np.add, sizes * own.error_in_sums[sources.ids], 0.0)
            bound = np.outer(reach, other.error_in_sums)
        return self._sums(own.rows, sources, weights, other.rows), bound

    @cached_property
    def _approximations(self) -> Codings[Bounded]:
        return approximations(self._reference, costs.TOLERANCE)

    def _sums(
        self, rows: loops.Rows, sources: RowLists, weights: Floats, queries: loops.Rows
    ) -> Floats:
        out = np.empty((len(sources), len(queries)))
        _core.shared_sums(rows, sources.offsets, sources.ids, weights, queries, out, self._threads)
        return out
