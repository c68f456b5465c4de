"""Choosing landmarks, and mapping rows to their similarities."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from scipy.linalg import lapack, solve_triangular
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, gen_batches

from kinlearn.backends import Backend
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_integer
from kinlearn.data.inputs import Takes, check_rows
from kinlearn.data.ragged import places_in_lists
from kinlearn.kernels import Kernel, Precomputed
from kinlearn.kernels.names import as_kernel
from kinlearn.resources import require_memory

# The similarities that are computed at a time.
_BLOCK = 1 << 22

# However rare a class is, this many of its rows are landmarks, if that leaves half to chance.
_DRAWN_OF_EACH_CLASS = 5


def landmark_kernel(estimator: BaseEstimator) -> Kernel:
    """Return the kernel that an estimator's parameters name."""
    return as_kernel(
        estimator.kernel, gamma=estimator.gamma, degree=estimator.degree, coef0=estimator.coef0
    )


def choose_landmarks(
    wanted: Input,
    rows: Data,
    weights: Floats,
    takes: Takes,
    random_state: Input,
    codes: Indices | None = None,
) -> tuple[Data, Indices]:
    """Return a copy of the landmarks, and their places among the rows, or -1 if they were given.

    They are otherwise some or all of the rows that have weight. Under a precomputed kernel, they
    are their own square of the matrix.
    """
    ids, drawn = np.flatnonzero(weights), True
    if takes == "matrix":
        Precomputed().check_training(rows)
        if not np.isscalar(wanted):
            raise ValueError("With a precomputed kernel, landmarks must be a count or 'all'.")
    if isinstance(wanted, Integral):
        count = check_integer("landmarks", wanted, at_least=1)
        ids = check_random_state(random_state).permutation(ids)
        if codes is not None:
            ids = ids[_every_class_first(codes[ids], count)]
        ids = np.sort(ids[:count])
    elif wanted is not None and not np.isscalar(wanted):
        given = check_rows(wanted, takes)
        if given.shape[1:] != rows.shape[1:]:
            raise ValueError(f"The landmarks have shape {given.shape}, but X has {rows.shape}.")
        rows, ids, drawn = given, np.arange(given.shape[0]), False
    elif wanted != "all":
        raise ValueError(f"landmarks must be a count, 'all' or rows, not {wanted!r}.")
    require_memory(8 * len(ids) ** 2, f"The kernel matrix of {len(ids):,} landmarks")
    landmarks = rows[np.ix_(ids, ids)] if takes == "matrix" else rows[ids]
    return landmarks, ids if drawn else np.full(len(ids), -1)


def _every_class_first(codes: Indices, count: int) -> Indices:
    """Move the first rows of each class to the front: one far from all landmarks is invisible."""
    sizes, by_class = np.bincount(codes), codes.argsort(kind="stable")
    ranks = np.empty_like(codes)
    ranks[by_class] = places_in_lists(sizes)
    quota = min(_DRAWN_OF_EACH_CLASS, count // (2 * len(sizes)))
    return np.argsort(ranks >= quota, kind="stable")


@dataclass(frozen=True)
class Whitening:
    """L Lᵀ is the kernel matrix of the `basis`: the landmarks that between them span the rest."""

    basis: Indices
    cholesky: Floats

    @classmethod
    def learn(cls, kernel: Kernel, landmarks: Data, backend: Backend) -> Self:
        count = landmarks.shape[0]
        require_memory(24 * count**2, f"Whitening {count:,} landmarks")
        matrix = backend.hold(kernel.encoder(landmarks)(landmarks)).square()
        factor, pivots, rank, _ = lapack.dpstrf(matrix.T, lower=True, overwrite_a=True)
        # Where the kernel is zero throughout, one feature of zeros stands for all.
        cholesky = np.tril(factor[:rank, :rank]) if rank else np.ones((1, 1))
        return cls(pivots[: len(cholesky)].astype(np.int64) - 1, cholesky)

    def features(self, similarities: Floats) -> Floats:
        """Return L⁻¹ k for each row k of similarities to the basis, which it overwrites."""
        columns: Floats = solve_triangular(
            self.cholesky, similarities.T, lower=True, overwrite_b=True, check_finite=False
        )
        return columns.T

    def on_similarities(self, weights: Floats) -> Floats:
        """Turn rows of weights on the features into weights on the similarities."""
        return np.ascontiguousarray(solve_triangular(self.cholesky.T, weights.T).T)


def similarities(
    kernel: Kernel, landmarks: Data, places: Indices, rows: Data, backend: Backend
) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of the rows, each with its values against the landmarks at `places`."""
    runs = gen_batches(rows.shape[0], max(1, _BLOCK // landmarks.shape[0]))
    if isinstance(kernel, Precomputed):
        return ((run, rows[run][:, places]) for run in runs)
    encode = kernel.encoder(landmarks)
    held = backend.hold(encode(landmarks))
    return ((run, held.block(encode(rows[run]))) for run in runs)
