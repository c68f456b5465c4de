"""Approximate inverses of K + diag(ridge). Each raises `LinAlgError` if that is not definite."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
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

# The two parts of `NystromBlocks` hold about this many numbers, and follow these on fewer rows.
_MOST_NUMBERS = 64_000_000
_ROWS_PER_LANDMARK, _LARGEST_BLOCK = 20, 500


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
        rank = min(len(system) // _ROWS_PER_LANDMARK, 16 + 3 * room // 4)
        with ThreadPoolExecutor(system.backend.threads) as threads:
            self._features = features = _nystrom_features(system, rank, threads)
            self._blocks = _near_blocks(features[:, :32], min(_LARGEST_BLOCK, 16 + room // 3))
            self._factors = list(threads.map(partial(self._factorise, system), self._blocks))
            squares = threads.map(lambda part: part.T @ part, np.array_split(features, 4))
            self._core = linalg.cho_factor(sum(squares, np.eye(features.shape[1])))

    def _factorise(self, system: RidgeSystem, rows: Indices) -> Floats:
        """Return a block of G, and turn its rows of Φ into those of Ψ."""
        own, rest = self._features[rows], system.block(rows, rows)
        rest += np.diag(system.ridge[rows] + 1e-12 * np.abs(rest.diagonal()).max()) - own @ own.T
        factor: Floats = linalg.lapack.dtrtri(np.linalg.cholesky(rest), lower=True)[0]
        self._features[rows] = factor @ own
        return factor

    def __call__(self, vectors: Floats) -> Floats:
        result = np.empty_like(vectors)
        for rows, factor in zip(self._blocks, self._factors, strict=True):
            result[rows] = factor @ vectors[rows]
        result -= self._features @ linalg.cho_solve(self._core, self._features.T @ result)
        for rows, factor in zip(self._blocks, self._factors, strict=True):
            result[rows] = factor.T @ result[rows]
        return result


def _nystrom_features(system: RidgeSystem, rank: int, threads: Executor) -> Floats:
    """Return Φ, for the landmarks that a pivoted Cholesky factor picks from twice as many."""
    drawn = np.random.default_rng(0).permutation(len(system))[: 2 * rank]
    matrix = system.block(drawn, drawn)
    factor, pivots, found, _ = linalg.lapack.dpstrf(matrix, 1e-9 * matrix.max(), lower=True)
    rank = min(rank, found)
    features = np.zeros((len(system), max(rank, 1)))
    if not rank:
        return features
    whitening = linalg.lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]

    def fill(band: slice) -> None:
        features[band] = system.block(band, drawn[pivots[:rank] - 1]) @ whitening.T

    list(threads.map(fill, gen_batches(len(system), 2 * _BAND)))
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
