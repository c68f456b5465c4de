"""Fitted machines as functions of a query: f(x) = Σ c K(x, support vector) + intercept."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends import Backend
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.data.rows import LEAST_CHUNK, working_width
from kinlearn.kernels import Kernel

# Queries are taken in chunks of about this many numbers, going in or coming out.
_CHUNK_NUMBERS = 2**22


class Expansion:
    """Machines over one set of vectors. Each kernel value is computed once, for all of them.

    `coef` is a CSR array, machines by vectors. Decision values are machines by queries.
    """

    def __init__(
        self, kernel: Kernel, vectors: Data, coef: Data, intercepts: Floats, backend: Backend
    ) -> None:
        if coef.shape != (len(intercepts), vectors.shape[0]):
            raise ValueError("The model's coefficients, vectors and intercepts do not match.")
        self._vectors, self._intercepts = vectors, intercepts[:, None]
        self._terms = (
            RowLists(coef.indptr.astype(np.int64), coef.indices.astype(np.int64)),
            coef.data,
        )
        self._encode = kernel.encoder(vectors)
        self._held = backend.hold(self._encode(vectors))

    def map(self, X: Data, function: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """Return `function` of the decision values, which gives an entry for each query."""
        return self._by_chunks(X, lambda chunk: function(self._values(chunk)))

    def classify(
        self,
        X: Data,
        winners: Callable[[Floats], Indices],
        sure_winners: Callable[[Floats, Floats], Indices],
    ) -> Indices:
        """Return `winners` of the decision values, from approximate ones where a bound allows.

        `sure_winners` takes values and bounds on their error, and gives -1 where it is in doubt.
        """

        def settle(chunk: Data) -> Indices:
            queries = self._encode(chunk)
            estimate = self._held.approximate_sums(*self._terms, queries, chunk.shape[0])
            if estimate is None:
                return winners(self._held.sums(*self._terms, queries) + self._intercepts)
            with np.errstate(invalid="ignore"):
                codes = sure_winners(estimate[0] + self._intercepts, estimate[1])
            if len(doubtful := np.flatnonzero(codes < 0)):
                codes[doubtful] = winners(self._values(chunk[doubtful]))
            return codes

        return self._by_chunks(X, settle)

    def _values(self, X: Data) -> Floats:
        return self._held.sums(*self._terms, self._encode(X)) + self._intercepts

    def _by_chunks(self, X: Data, function: Callable[[Data], NDArray[Any]]) -> NDArray[Any]:
        width = max(working_width(X, self._vectors), len(self._intercepts))
        step = max(LEAST_CHUNK, _CHUNK_NUMBERS // width)
        if X.shape[0] <= step:
            return function(X)
        return np.concatenate([function(X[top : top + step]) for top in range(0, X.shape[0], step)])
