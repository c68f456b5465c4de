"""The CPU back end."""

from dataclasses import dataclass

from kinlearn.backends.cpu.gram import CpuGram
from kinlearn.backends.cpu.resident import CpuResident
from kinlearn.backends.cpu.search import SearchTerms, choose_searcher
from kinlearn.backends.protocol import Gauge, Gram, Resident, Searcher
from kinlearn.data.arrays import Indices
from kinlearn.formulas import Formula


@dataclass(frozen=True)
class CpuBackend:
    threads: int

    @property
    def workers(self) -> int:
        return self.threads

    def hold(self, reference: Formula) -> Resident:
        return CpuResident(reference, self.threads)

    def gram(
        self, rows: Formula, cache_bytes: float, group_of: Indices | None = None, passes: int = 1
    ) -> Gram:
        return CpuGram(rows, cache_bytes, group_of, passes, self.threads)

    def searcher(self, keys: Formula, gauge: Gauge, counts: Indices, algorithm: str) -> Searcher:
        return choose_searcher(keys, SearchTerms(gauge, counts, self.threads), algorithm)
