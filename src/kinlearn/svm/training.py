"""One fit's rows and kernel matrix, on which any number of problems can be solved."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends import Backend
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.checks import check_number
from kinlearn.data.rows import shifted
from kinlearn.data.scaling import far_origin
from kinlearn.kernels import Kernel, Linear
from kinlearn.resources import machine_memory
from kinlearn.solvers.dual import DualProblems, DualStopping, Solutions, solve

_LEAST_DEFAULT_CACHE, _MOST_DEFAULT_CACHE = 200, 1000  # megabytes


@dataclass(frozen=True)
class Task:
    """The rows that one model learns from. Each has a target and a positive weight."""

    rows: Indices
    targets: NDArray[Any]
    weights: Floats

    @classmethod
    def of(cls, targets: NDArray[Any], weights: Floats) -> "Task":
        """Return the task of every row that has some weight."""
        return cls(np.arange(len(weights)), targets, weights).take(np.flatnonzero(weights > 0))

    def take(self, places: Indices) -> "Task":
        return Task(self.rows[places], self.targets[places], self.weights[places])


def check_penalty(C: float) -> None:
    """Check C, which may be infinite for a hard margin."""
    if not (isinstance(C, float) and math.isinf(C) and C > 0):
        check_number("C", C, above=0)


class Training:
    """Solves problems on the rows of `X`.

    `balanced` says that each machine's coefficients add up to 0.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Data,
        group_of: Indices | None,
        cache_size: float | None,
        backend: Backend,
        balanced: bool,
        passes: int,
    ) -> None:
        self.X, self._workers = X, 1 if kernel.calls_python else backend.workers
        # For a balanced linear machine, moving the origin changes only the intercept, and keeps
        # dot products from losing digits to a large offset.
        may_move = balanced and isinstance(kernel, Linear)
        self._origin = far_origin(X, deviations=20) if may_move else np.zeros(0)
        self._moved = shifted(X, self._origin)
        self._gram = backend.gram(
            kernel.encoder(self._moved)(self._moved), _cache_bytes(cache_size), group_of, passes
        )

    def solve(
        self, problems: Iterable[DualProblems], stopping: DualStopping, *, fitted: bool = False
    ) -> Solutions:
        found = solve(self._gram, problems, stopping, workers=self._workers, fitted=fitted)
        if not self._origin.any():
            return found
        shifts = found.coef * (self._moved @ self._origin)[found.support.ids]
        return replace(
            found, levels=found.levels - found.support.reduce(np.add, shifts, 0.0)[:, None]
        )


def _cache_bytes(cache_size: float | None) -> float:
    if cache_size is not None:
        return check_number("cache_size", cache_size, above=0) * 2**20
    # A search may run one fit on every core, and together they should leave half of the memory.
    share = machine_memory() / 2 / (os.cpu_count() or 1)
    return min(max(share, _LEAST_DEFAULT_CACHE * 2**20), _MOST_DEFAULT_CACHE * 2**20)
