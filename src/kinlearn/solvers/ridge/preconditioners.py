"""An approximate inverse of K + diag(ridge), for a matrix that is too large to factorise."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats, Indices
from kinlearn.solvers.ridge.system import RidgeSystem
from kinlearn.teams import side_by_side

Task = TypeVar("Task")

_BAND = 1024

# The two parts of `NystromBlocks` hold about this many numbers, and follow these on fewer rows.
_MOST_NUMBERS = 64_000_000
_ROWS_PER_LANDMARK, _LARGEST_BLOCK = 20, 500


class NystromBlocks:
    """K is taken as Φ Φᵀ, from some landmarks, plus what that leaves within blocks of near rows.

    The landmarks take up a smooth kernel, and the blocks a rough one. With G the inverse Cholesky
    factor of the blocks and Ψ = G Φ, the inverse is Gᵀ (I - Ψ (I + Ψᵀ Ψ)⁻¹ Ψᵀ) G. It raises
    `LinAlgError` if it finds that the matrix is not positive definite.
    """

    def __init__(self, system: RidgeSystem) -> None:
        room = _MOST_NUMBERS // len(system)
        rank = min(len(system) // _ROWS_PER_LANDMARK, 16 + 3 * room // 4)
        self._features = features = _nystrom_features(system, rank)
        self._blocks = _near_blocks(system, features[:, :32], min(_LARGEST_BLOCK, 16 + room // 3))
        self._factors = list(_each(system, partial(self._factorise, system), self._blocks))
        bands = (features[band] for band in gen_batches(len(system), 4 * _BAND))
        squares = _each(system, lambda band: band.T @ band, bands)
        self._core = linalg.cho_factor(sum(squares, np.eye(features.shape[1])), check_finite=False)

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
        result -= self._features @ linalg.cho_solve(
            self._core, self._features.T @ result, check_finite=False
        )
        for rows, factor in zip(self._blocks, self._factors, strict=True):
            result[rows] = factor.T @ result[rows]
        return result


def _each(
    system: RidgeSystem, function: Callable[[Task], Floats], tasks: Iterable[Task]
) -> Iterator[Floats]:
    """Yield the result of each task, on as many threads as the kernel and the device allow."""
    workers = 1 if system.kernel.calls_python else system.backend.workers
    for result in side_by_side(function, tasks, workers):
        system.check_time()
        yield result


def _nystrom_features(system: RidgeSystem, rank: int) -> Floats:
    """Return Φ, for the landmarks that a pivoted Cholesky factor picks from twice as many."""
    drawn = np.random.default_rng(0).permutation(len(system))[: 2 * rank]
    matrix = system.block(drawn, drawn)
    factor, pivots, found, _ = linalg.lapack.dpstrf(matrix, 1e-9 * matrix.max(), lower=True)
    rank = min(rank, found)
    features = np.zeros((len(system), max(rank, 1)))
    if not rank:
        return features
    whitening = linalg.lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]

    landmarks, bands = drawn[pivots[:rank] - 1], list(gen_batches(len(system), _BAND))
    parts = _each(system, lambda band: system.block(band, landmarks) @ whitening.T, bands)
    for band, part in zip(bands, parts, strict=True):
        features[band] = part
    return features


def _near_blocks(system: RidgeSystem, coordinates: Floats, largest: int) -> list[Indices]:
    """Halve the rows along their main direction, again and again."""
    blocks, waiting = [], [np.arange(len(coordinates))]
    while waiting:
        system.check_time()
        rows = waiting.pop()
        if len(rows) <= largest:
            blocks.append(rows)
            continue
        centred = coordinates[rows] - coordinates[rows].mean(axis=0)
        direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        waiting += np.array_split(rows[np.argsort(centred @ direction, kind="stable")], 2)
    return blocks
