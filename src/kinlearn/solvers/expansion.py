"""Fitted machines as functions of a query: f(x) = Σ c K(x, support vector) + intercept."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends import Backend
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import LEAST_CHUNK, working_width
from kinlearn.kernels import Kernel
from kinlearn.teams import side_by_side

# Queries are taken in chunks of about this many numbers, and this many decision values.
_CHUNK_NUMBERS, _CHUNK_VALUES = 2**22, 2**20


class Expansion:
    """Machines over one set of vectors. Each kernel value is computed once, for all of them.

    `terms` has a sum for each machine, which starts from its intercept. Decision values are
    machines by queries.
    """

    def __init__(self, kernel: Kernel, vectors: Data, terms: Terms, backend: Backend) -> None:
        if terms.weights.shape != (vectors.shape[0], terms.sums.shape[1]):
            raise ValueError("The model's coefficients, vectors and intercepts do not match.")
        self._vectors, self._n_machines = vectors, len(terms.starts)
        self._workers = 1 if kernel.calls_python else backend.workers
        self._never = np.flatnonzero(terms.starts == -np.inf)
        terms = replace(terms, starts=np.where(terms.starts == -np.inf, 0.0, terms.starts))
        self._encode = kernel.encoder(vectors)
        self._sums = backend.hold(self._encode(vectors)).sums(terms)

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

        `sure_winners` takes values and a bound on each query's errors, and gives -1 where it is in
        doubt.
        """

        def settle(chunk: Data) -> Indices:
            queries = self._encode(chunk)
            if (estimate := self._sums.approximate(queries, X.shape[0])) is None:
                return winners(self._completed(self._sums.exact(queries)))
            with np.errstate(invalid="ignore"):
                codes = sure_winners(self._completed(estimate[0]), estimate[1])
            if len(doubtful := np.flatnonzero(codes < 0)):
                codes[doubtful] = winners(self._values(chunk[doubtful]))
            return codes

        return self._by_chunks(X, settle)

    def _values(self, X: Data) -> Floats:
        return self._completed(self._sums.exact(self._encode(X)))

    def _completed(self, values: Floats) -> Floats:
        """The machine of a class that had no weight says no to everything."""
        if len(self._never):
            values[self._never] = -np.inf
        return values

    def _by_chunks(self, X: Data, function: Callable[[Data], NDArray[Any]]) -> NDArray[Any]:
        step = max(LEAST_CHUNK, _CHUNK_NUMBERS // working_width(X, self._vectors))
        step = min(step, 16 * max(1, _CHUNK_VALUES // (16 * self._n_machines)))
        if X.shape[0] <= step:
            return function(X)
        chunks = (X[top : top + step] for top in range(0, X.shape[0], step))
        # The native loops cannot share out a chunk of very few queries.
        workers = self._workers if step < LEAST_CHUNK else 1
        return np.concatenate(list(side_by_side(function, chunks, workers)))
