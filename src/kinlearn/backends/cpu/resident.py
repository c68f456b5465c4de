"""Reference rows, held for comparing with queries."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.backends.bounds import Bounded, approximations
from kinlearn.backends.codecs import ROUNDING, Codings
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.codecs import cpu_codecs
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.protocol import Terms, require_finite
from kinlearn.data.arrays import Floats
from kinlearn.data.ragged import places_in_lists
from kinlearn.formulas import Formula
from kinlearn.teams import share_of

# Groups are cut into runs of at most this many rows, which threads can share out for a few queries.
_RUN = 384
# Weights that are padded to a multiple of this can fill the lanes that a few queries leave empty.
_PADDING = 16
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-20, 1e10  # for float32


class CpuResident:
    def __init__(self, reference: Formula, threads: int) -> None:
        self._reference, self.threads = reference, threads
        self.encode = float64_encoder(reference, threads)
        self.rows = self.encode(reference)

    def square(self) -> Floats:
        out = np.empty((len(self.rows), len(self.rows)))
        _core.store_square(self.rows, out, share_of(self.threads))
        return require_finite(out)

    def block(self, queries: Formula) -> Floats:
        return require_finite(loops.block(self.encode(queries), self.rows, self.threads))

    def sums(self, terms: Terms) -> "CpuSums":
        return CpuSums(self, terms)

    @cached_property
    def approximations(self) -> Codings[Bounded]:
        return approximations(self._reference, costs.TOLERANCE, cpu_codecs(self.threads))


class CpuSums:
    def __init__(self, held: CpuResident, terms: Terms) -> None:
        self._held, self._terms = held, terms
        sizes = np.diff(terms.offsets)
        n_runs = np.maximum(-(-sizes // _RUN), 1)
        firsts = terms.offsets[:-1].repeat(n_runs) + _RUN * places_in_lists(n_runs)
        self._offsets = np.append(firsts, terms.offsets[-1])
        self._sums = terms.sums.repeat(n_runs, axis=0)
        self._reaches: dict[int, float] = {}

    def exact(self, queries: Formula) -> Floats:
        held = self._held
        return require_finite(self._run(held.rows, self._weights64, held.encode(queries)))

    def approximate(self, queries: Formula, count: int) -> tuple[Floats, Floats] | None:
        work = count * len(self._held.rows) * self._held.rows.cost
        if count < costs.APPROXIMATE_FROM_QUERIES or work < costs.APPROXIMATE_SUMS_FROM:
            return None
        if self._weights32 is None or not (coded := self._held.approximations.first(queries)):
            return None
        own, other = coded
        with np.errstate(invalid="ignore", over="ignore"):
            bound = self._reach(own) * other.error_in_sums
        return self._run(own.rows, self._weights32, other.rows), bound

    @cached_property
    def _weights64(self) -> Floats:
        return _padded(self._terms.weights, np.float64)

    @cached_property
    def _weights32(self) -> NDArray[np.float32] | None:
        sizes = np.abs(weights := self._terms.weights)
        fits = sizes.max(initial=0) < _MOST_WEIGHT
        return _padded(np.where(sizes < _LEAST_WEIGHT, 0, weights), np.float32) if fits else None

    def _reach(self, own: Bounded) -> float:
        """Return the largest Σ |weight| error of any sum. A dropped weight is all error."""
        if id(own) not in self._reaches:
            terms, sizes = self._terms, np.abs(self._terms.weights)
            sizes[sizes < _LEAST_WEIGHT] /= ROUNDING
            sizes *= own.error_in_sums[:, None]
            filled = np.diff(terms.offsets) > 0
            by_group = np.add.reduceat(sizes, terms.offsets[:-1][filled])
            self._reaches[id(own)] = np.bincount(terms.sums[filled].ravel(), by_group.ravel()).max()
        return self._reaches[id(own)]

    def _run(self, rows: loops.Rows, weights: NDArray[Any], queries: loops.Rows) -> Floats:
        starts, threads = self._terms.starts, share_of(self._held.threads)
        out = np.empty((len(starts), len(queries)))
        _core.shared_sums(rows, self._offsets, weights, self._sums, starts, queries, out, threads)
        return out


def _padded(weights: Floats, dtype: type) -> NDArray[Any]:
    n_rows, width = weights.shape
    padded = np.zeros((n_rows, width + (-width % _PADDING if width > 4 else 0)), dtype)
    padded[:, :width] = weights
    return padded
