"""The kernel matrix as the solver sees it: never whole, in float64 and perhaps in float32."""

from functools import cached_property

import numpy as np

from kinlearn import _core
from kinlearn.backends import Backend
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.kernels import Kernel, blocks
from kinlearn.kernels.blocks import Rows
from kinlearn.resources import machine_memory
from kinlearn.solvers.dual.cache import Ring, RowCache
from kinlearn.solvers.dual.lists import RowLists

# A value that costs fewer multiply-adds than this is computed again sooner than it is looked up.
_WORTH_CACHING = 256

# A matrix of fewer multiply-adds than this is not worth a float32 copy of the rows.
_WORTH_NARROWING = 1e7

# A generous figure for the relative rounding of a float64 kernel value.
_EXACT_ERROR = 2.0**-46

# The variables in a working set, where values are recomputed and where they are cached.
_WORKING_SIZE = 1024
_CACHED_WORKING_SIZES = 256, 768

# For very costly values it is smaller still, so that the clock is looked at every so many
# multiply-adds.
_VERY_COSTLY, _ROUND_COST, _LEAST_WORKING_SIZE = 10_000, 1e10, 16

# The most variables that the pair loop takes at once follows its memory, within these limits. A
# block of cached values is only copied, so it may be larger.
_SMALLEST_BLOCK, _LARGEST_BLOCK, _LARGEST_CACHED_BLOCK = 512, 2048, 4096

# The share of a cache's budget that is left for the pair loop's own matrices.
_BLOCK_SHARE = 0.125


class Values:
    """Kernel values in one precision. K(a, b) is wrong by at most `error[a] * error[b]`."""

    def __init__(
        self,
        rows: Rows,
        error: Floats | None,
        cache: RowCache | None,
        block_bytes: float,
        threads: int,
    ) -> None:
        self._plain, self._cache, self.threads = rows, cache, threads
        self.rows = rows if cache is None else cache.rows
        self.diagonal = blocks.diagonal(rows, threads)
        self.error = np.sqrt(_EXACT_ERROR * np.abs(self.diagonal)) if error is None else error
        self.typical_error = float(self.error.sum()) / len(rows)

        self._block_room = block_bytes / self.diagonal.itemsize
        self.cached = cache is not None
        largest = _LARGEST_CACHED_BLOCK if self.cached else _LARGEST_BLOCK
        self.largest_block = int(min(max(self._block_room**0.5, _SMALLEST_BLOCK), largest))

    def working_sizes(self, sizes: Indices) -> Indices:
        """Return the size of a working set for problems of these sizes."""
        if self.cached:
            # A working set's own values are computed twice, so it stays a small part of a row.
            wanted = np.clip(sizes // 16, *_CACHED_WORKING_SIZES)
            if self.rows.cost < _VERY_COSTLY:
                return wanted
            affordable = _ROUND_COST / (self.rows.cost * (sizes + 1))
            return np.clip(affordable.astype(np.int64), _LEAST_WORKING_SIZE, wanted)
        return np.full(len(sizes), min(_WORKING_SIZE, self.largest_block))

    def threads_for(self, sizes: Indices) -> int:
        """Return how many threads can each hold the matrix of one of these blocks."""
        if len(sizes) == 1:
            return self.threads
        return int(min(self.threads, max(1, self._block_room // (int(sizes.max()) ** 2 or 1))))

    def sums(
        self, sources: RowLists, weights: Floats, targets: RowLists, *, once: bool = False
    ) -> Floats:
        """Return Σ weight K(source, target) for each target, over its own problem's sources.

        `once` says that these values will not be needed again.
        """
        if self._cache is None or once:
            return self._sums(self._plain, sources, weights, targets)
        is_held = self._cache.fetch(sources, targets)
        held, rest = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        total = self._sums(self.rows, sources.take(held), weights[held], targets)
        if len(rest):
            total += self._sums(self._plain, sources.take(rest), weights[rest], targets)
        return total

    def _sums(self, rows: Rows, sources: RowLists, weights: Floats, targets: RowLists) -> Floats:
        out = np.empty(len(targets.ids))
        _core.separate_sums(
            rows, sources.offsets, sources.ids, weights, targets.offsets, targets.ids, out,
            self.threads,
        )  # fmt: skip
        return out


class Gram:
    """The kernel matrix of some rows, and one cache for every problem that is solved on it.

    `group_of` numbers the groups of rows, such as classes, that problems take or leave whole.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Data,
        cache_bytes: float,
        backend: Backend,
        group_of: Indices | None = None,
    ) -> None:
        self._kernel, self._X, self._threads = kernel, X, backend.threads
        self._rows = kernel.own_rows(X)
        self.size = len(self._rows)
        self.cost = self._rows.cost
        self._group_of = np.zeros(self.size, np.int64) if group_of is None else group_of
        self._ring = self._make_ring(cache_bytes * (1 - _BLOCK_SHARE))
        self._block_bytes = cache_bytes - self.cache_bytes

    @property
    def cache_bytes(self) -> int:
        """The room for kernel values, which is 0 where they are recomputed."""
        return 0 if self._ring is None else len(self._ring.memory)

    @cached_property
    def exact(self) -> Values:
        """The values that define the answer."""
        values = Values(self._rows, None, self._cache(self._rows), self._block_bytes, self._threads)
        blocks.require_finite(values.diagonal)
        return values

    @cached_property
    def rough(self) -> Values | None:
        """Float32 values that may steer the search, if the kernel has them."""
        if self.size**2 * self.cost < _WORTH_NARROWING:
            return None
        rough = None
        for encoder in (self._kernel.level_encoder, self._kernel.rough_encoder):
            if (encode := encoder(self._X)) and (rough := encode(self._X)):
                break
        if rough is None or not np.isfinite(rough.error).all():
            return None
        cache = self._cache(rough.rows)
        return Values(rough.rows, rough.error, cache, self._block_bytes, self._threads)

    def _make_ring(self, cache_bytes: float) -> Ring | None:
        if self.cost < _WORTH_CACHING:
            return None
        # Each of the two precisions has a table of where its rows lie.
        tables = 2 * 8 * self.size * (int(self._group_of.max()) + 1)
        room = min(cache_bytes - tables, machine_memory() / 2, 16 * self.size**2)
        return Ring(int(room)) if room >= 64 * self.size else None

    def _cache(self, rows: Rows) -> RowCache | None:
        if self._ring is None or rows.cost < _WORTH_CACHING:
            return None
        return RowCache(rows, self._group_of, self._ring, self._threads)
