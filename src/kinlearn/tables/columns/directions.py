"""The main directions in which the TF-IDF of some texts differs: latent semantic analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from kinlearn.data.arrays import Data, Indices

# The directions together count in a distance for as much as this many standardised numbers.
TEXT_WEIGHT = 4

# They are those of the commonest terms, in a sample of the rows.
_MOST_TERMS, _MOST_ROWS = 8_192, 10_000


@dataclass(frozen=True, eq=False)
class Directions:
    """`slots` gives each term's row of `vectors`. Rare terms share the last, which is all zeros."""

    slots: NDArray[np.int32 | np.int16]
    vectors: NDArray[np.float32 | np.float16]
    centre: NDArray[np.float32]

    @classmethod
    def learn(cls, matrix: Data, codes: Indices, count: int) -> Self:
        """Find up to `count` directions of the rows `matrix[codes]`, by a truncated SVD."""
        sample = np.random.default_rng(0).permutation(codes)[:_MOST_ROWS]
        used, copies = np.unique(sample, return_counts=True)
        rows, shares = matrix[used], copies / len(sample)
        n_texts = np.bincount(rows.indices, minlength=matrix.shape[1])
        common = np.argsort(-n_texts, kind="stable")[: _MOST_TERMS if count else 0]
        slots = np.full(matrix.shape[1], len(common), np.int32)
        slots[common] = np.arange(len(common))
        count = min(count, len(used), len(common))
        vectors = np.zeros((len(common) + 1, count), np.float32)
        if not count:
            return cls(slots, vectors, vectors[0])
        rows = rows[:, common]
        weighted = sparse.diags_array(np.sqrt(shares, dtype=np.float32)) @ rows
        vectors[:-1] = randomized_svd(weighted, count, n_iter=2, random_state=0)[2].T
        along = rows @ vectors[:-1]
        centre = shares @ along
        factor = np.sqrt(TEXT_WEIGHT / max(np.sum(shares @ (along - centre) ** 2), 1e-6))
        return cls(slots, vectors * np.float32(factor), (centre * factor).astype(np.float32))

    def of(self, matrix: Data) -> NDArray[np.float32]:
        """Return the place of each row along each direction."""
        # SciPy's loops trust their indices. NumPy checks these, which may be from a damaged file.
        slots = np.arange(len(self.vectors), dtype=np.int32)[self.slots[matrix.indices]]
        shape = matrix.shape[0], len(self.vectors)
        common = sparse.csr_array((matrix.data, slots, matrix.indptr), shape=shape)
        return np.asarray(common @ self.vectors - self.centre)
