"""Shapley values by the user's columns, for dense rows, wide sparse rows and strings."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import as_dense
from kinlearn.reasons.shapley import Answer, Background, Walks, walk_count
from kinlearn.resources import require_memory


@dataclass(frozen=True, eq=False)
class Explainer:
    """Each feature comes from its one of `origins`, among `n_columns`.

    The model compares a query with `n_kept` rows. Without a `background`, a row is set against the
    empty one: no text, or all zeros.
    """

    origins: Indices
    n_columns: int
    n_kept: int
    background: Background | None

    @classmethod
    def of(
        cls, answer: Answer, quantiles: Floats | None, origins: Indices, n_columns: int, n_kept: int
    ) -> Self:
        if quantiles is None:
            return cls(origins, n_columns, n_kept, None)
        used, columns = np.unique(origins, return_inverse=True)
        background = Background.of(answer, quantiles, columns, walk_count(len(used), n_kept))
        return cls(origins, n_columns, n_kept, background)

    def base(self, answer: Answer, rows: Data) -> Floats:
        """Return each output's value before any column is known."""
        if self.background is not None:
            return self.background.base
        empty = np.array([""], object) if rows.ndim == 1 else sparse.csr_array((1, rows.shape[1]))
        return np.asarray(answer(empty)[0])

    def values(self, answer: Answer, rows: Data, answers: Floats, outputs: Indices) -> Floats:
        """Return a value for each row and column, for that row's one of `outputs`."""
        shape = rows.shape[0], self.n_columns
        require_memory(16 * shape[0] * shape[1], f"Reasons for {shape[0]:,} x {shape[1]:,} cells")
        values, used = np.zeros(shape), np.unique(self.origins)
        if self.background is not None:
            values[:, used] = self.background.values(answer, as_dense(rows), answers, outputs)
        elif len(used) == 1:
            changes = answers - self.base(answer, rows)
            values[:, used[0]] = changes[np.arange(len(outputs)), outputs]
        else:
            rows = sparse.csr_array(rows, copy=True)
            rows.sum_duplicates()
            rows.eliminate_zeros()
            for row, (first, last) in enumerate(pairwise(rows.indptr)):
                if first < last:
                    own = rows.indices[first:last], rows.data[first:last]
                    columns, credits = self._from_zeros(answer, *own, answers[row])
                    values[row, columns] = credits[:, outputs[row]]
        return values

    def _from_zeros(
        self, answer: Answer, features: Indices, entries: Floats, answers: Floats
    ) -> tuple[Indices, Floats]:
        """Return the columns that a sparse row has, and their credits. The others earn none."""

        def of_entries(rows: Floats) -> Floats:
            part, shape = sparse.csr_array(rows), (len(rows), len(self.origins))
            return answer(sparse.csr_array((part.data, features[part.indices], part.indptr), shape))

        own, columns = np.unique(self.origins[features], return_inverse=True)
        count = walk_count(len(own), self.n_kept)
        walks = Walks.of(of_entries, np.zeros((1, len(features))), columns, count)
        return own, walks.credits(of_entries, entries[None], answers[None])[0]
