"""Fitted machines as functions of a query: f(x) = Σ c K(x, support vector) + intercept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn import _core
from kinlearn.backends import Backend
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import LEAST_CHUNK, runs_dense
from kinlearn.kernels import Kernel
from kinlearn.kernels.blocks import Rows, require_finite
from kinlearn.kernels.rough import LevelEncoder

# Queries are taken in chunks of about this many numbers, going in or coming out.
_CHUNK_NUMBERS = 2**22

# Fewer queries, or fewer multiply-adds, than this do not repay a pass in float32.
_ROUGH_FROM_QUERIES = 32
_ROUGH_FROM_WORK = 2e7


@dataclass(frozen=True)
class _RoughVectors:
    """A machine's value is wrong by at most its `reach` times the error of the encoded query."""

    encode: LevelEncoder
    rows: _core.Rows32
    reach: Floats


class Expansion:
    """Machines over one set of vectors. Each kernel value is computed once, for all of them.

    `coef` is a CSR array, machines by vectors. Decision values are machines by queries.
    """

    def __init__(
        self, kernel: Kernel, vectors: Data, coef: Data, intercepts: Floats, backend: Backend
    ) -> None:
        if coef.shape != (len(intercepts), vectors.shape[0]):
            raise ValueError("The model's coefficients, vectors and intercepts do not match.")
        self._kernel, self._vectors, self._coef = kernel, vectors, coef
        self._intercepts, self._backend = intercepts[:, None], backend
        self._lists = coef.indptr.astype(np.int64), coef.indices.astype(np.int64), coef.data
        self._encode = kernel.encoder(vectors)
        self._rows = self._encode(vectors)

    def map(self, X: Data, function: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """Return `function` of the decision values, which gives an entry for each query."""
        return self._by_chunks(X, lambda chunk: function(self._values(chunk)))

    def classify(
        self,
        X: Data,
        winners: Callable[[Floats], Indices],
        sure_winners: Callable[[Floats, Floats], Indices],
    ) -> Indices:
        """Return `winners` of the decision values, from float32 ones wherever that is proved right.

        `sure_winners` takes values and bounds on their error, and gives -1 where it is in doubt.
        """
        work = X.shape[0] * len(self._rows) * self._rows.cost
        if X.shape[0] < _ROUGH_FROM_QUERIES or work < _ROUGH_FROM_WORK:
            return self.map(X, winners)

        def settle(chunk: Data) -> Indices:
            for rough in self._rough_vectors():
                if queries := rough.encode(chunk):
                    break
            else:
                return winners(self._values(chunk))
            values = self._sums(rough.rows, queries.rows) + self._intercepts
            with np.errstate(invalid="ignore"):
                codes = sure_winners(values, np.outer(rough.reach, queries.error))
            doubtful = np.flatnonzero(codes < 0)
            if len(doubtful):
                codes[doubtful] = winners(self._values(chunk[doubtful]))
            return codes

        return self._by_chunks(X, settle)

    def _rough_vectors(self) -> Iterator[_RoughVectors]:
        """Yield the vectors' float32 forms, the fastest first. Each is made when first needed."""
        if self._on_levels:
            yield self._on_levels
        if self._narrowed:
            yield self._narrowed

    @cached_property
    def _on_levels(self) -> _RoughVectors | None:
        return self._encoded(self._kernel.level_encoder(self._vectors))

    @cached_property
    def _narrowed(self) -> _RoughVectors | None:
        return self._encoded(self._kernel.rough_encoder(self._vectors))

    def _encoded(self, encode: LevelEncoder | None) -> _RoughVectors | None:
        sizes = np.abs(self._coef.data)
        in_range = sizes.min(initial=1) > 1e-20 and sizes.max(initial=1) < 1e10
        if encode is None or not in_range or (vectors := encode(self._vectors)) is None:
            return None
        return _RoughVectors(encode, vectors.rows, abs(self._coef) @ vectors.error)

    def _values(self, X: Data) -> Floats:
        sums = self._sums(self._rows, self._encode(X))
        require_finite(sums)
        return sums + self._intercepts

    def _sums(self, vectors: Rows, queries: Rows) -> Floats:
        out = np.empty((len(self._intercepts), len(queries)))
        _core.shared_sums(vectors, *self._lists, queries, out, self._backend.threads)
        return out

    def _by_chunks(self, X: Data, function: Callable[[Data], NDArray[Any]]) -> NDArray[Any]:
        stays_sparse = sparse.issparse(X) and not runs_dense(self._vectors)
        width = 1 if X.ndim == 1 or stays_sparse else X.shape[1]
        step = max(LEAST_CHUNK, _CHUNK_NUMBERS // max(width, len(self._intercepts)))
        if X.shape[0] <= step:
            return function(X)
        return np.concatenate([function(X[top : top + step]) for top in range(0, X.shape[0], step)])
