"""Approximate inverses of K + diag(ridge). Each raises `LinAlgError` if that is not definite."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats, Indices
from kinlearn.resources import require_memory
from kinlearn.solvers.ridge.system import RidgeSystem

Inverse: TypeAlias = Callable[[Floats], Floats]

_BAND = 512

# The two parts of `NystromBlocks` hold about this many numbers, and are no larger than these.
_MOST_NUMBERS = 64_000_000
_MOST_RANK, _LARGEST_BLOCK = 1000, 1000


def triangle(system: RidgeSystem, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """Return the matrix as LAPACK takes it, with only its upper triangle filled."""
    n = len(system)
    require_memory(np.dtype(dtype).itemsize * n**2, f"The kernel matrix of {n:,} rows")
    matrix = np.zeros((n, n), dtype)
    for band in gen_batches(n, _BAND):
        matrix[band, : band.stop] = system.block(band, slice(band.stop))
    matrix[np.diag_indices(n)] += system.ridge
    return matrix.T


def cholesky(system: RidgeSystem, dtype: type[np.floating[Any]]) -> Inverse:
    """Factorise the whole matrix."""
    factor = linalg.cho_factor(triangle(system, dtype), overwrite_a=True, check_finite=False)

    def inverse(vectors: Floats) -> Floats:
        sizes = np.abs(vectors).max(axis=0) + 1e-300
        solved: Floats = linalg.cho_solve(
            factor, (vectors / sizes).astype(dtype), check_finite=False
        )
        return np.asarray(solved * sizes, np.float64)

    return inverse


class NystromBlocks:
    """K is taken as Φ Φᵀ, from some landmarks, plus what that leaves within blocks of near rows.

    The landmarks take up a smooth kernel, and the blocks a rough one. With G the inverse Cholesky
    factor of the blocks and Ψ = G Φ, the inverse is Gᵀ (I - Ψ (I + Ψᵀ Ψ)⁻¹ Ψᵀ) G.
    """

    def __init__(self, system: RidgeSystem) -> None:
        room = _MOST_NUMBERS // len(system)
        self._features = features = _nystrom_features(system, min(_MOST_RANK, 16 + 3 * room // 4))
        self._blocks = _near_blocks(features[:, :32], min(_LARGEST_BLOCK, 16 + room // 3))
        self._factors = []
        for rows in self._blocks:
            own = features[rows]
            rest = system.block(rows, rows)
            lift = 1e-12 * np.abs(rest.diagonal()).max()
            rest += np.diag(system.ridge[rows] + lift) - own @ own.T
            factor = linalg.lapack.dtrtri(linalg.cholesky(rest, lower=True), lower=True)[0]
            features[rows] = factor @ own
            self._factors.append(factor)
        self._core = linalg.cho_factor(np.eye(features.shape[1]) + features.T @ features)

    def __call__(self, vectors: Floats) -> Floats:
        result = np.empty_like(vectors)
        for rows, factor in zip(self._blocks, self._factors, strict=True):
            result[rows] = factor @ vectors[rows]
        result -= self._features @ linalg.cho_solve(self._core, self._features.T @ result)
        for rows, factor in zip(self._blocks, self._factors, strict=True):
            result[rows] = factor.T @ result[rows]
        return result


def _nystrom_features(system: RidgeSystem, rank: int) -> Floats:
    """Return Φ, for the landmarks that a pivoted Cholesky factor picks from twice as many."""
    drawn = np.random.default_rng(0).permutation(len(system))[: 2 * rank]
    matrix = system.block(drawn, drawn)
    factor, pivots, found, _ = linalg.lapack.dpstrf(matrix, 1e-9 * matrix.max(), lower=True)
    rank = min(rank, found)
    features = np.zeros((len(system), max(rank, 1)))
    if rank:
        whitening = linalg.lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]
        for band in gen_batches(len(system), 8 * _BAND):
            features[band] = system.block(band, drawn[pivots[:rank] - 1]) @ whitening.T
    return features


def _near_blocks(coordinates: Floats, largest: int) -> list[Indices]:
    """Halve the rows along their main direction, again and again."""
    blocks, waiting = [], [np.arange(len(coordinates))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= largest:
            blocks.append(rows)
            continue
        centred = coordinates[rows] - coordinates[rows].mean(axis=0)
        direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        waiting += np.array_split(rows[np.argsort(centred @ direction, kind="stable")], 2)
    return blocks
