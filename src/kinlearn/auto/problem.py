"""The data of a search, and the part of it that one fit sees."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Floats, Labels
from kinlearn.data.scaling import Scaling, apply_scaling, learn_scaling
from kinlearn.solvers.primal.blas import blas_threads_for
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.row_space import RowSpace
from kinlearn.tuning.folds import Fold

# Dense rows are narrowed when there are this many columns for each of them.
_WIDE = 3


@dataclass(frozen=True)
class Sample:
    """Training and held-out rows, the scaling that they still need, and the time spent on them."""

    X: Data
    y: Labels
    X_test: Data
    y_test: Labels
    weights: Floats | None
    scaling: Scaling
    seconds: float = 0.0

    def holding_out_only(self, classes: Labels) -> Self:
        """Drop held-out rows of other classes, and add one of no weight for each that has none."""
        kept = np.flatnonzero(np.isin(self.y_test, classes))
        missing = np.setdiff1d(classes, self.y_test)
        weights = np.ones(len(kept)) if self.weights is None else self.weights[kept]
        return replace(
            self,
            X_test=self.X_test[np.pad(kept, (0, len(missing)))],
            y_test=np.append(self.y_test[kept], missing),
            weights=np.pad(weights, (0, len(missing))),
        )


@dataclass(frozen=True)
class Problem:
    """What every job reads. `weights` weigh the held-out rows in the score.

    It is `rotatable` if scores depend on the scaled rows only through their dot products.
    """

    X: Data
    y: Labels
    folds: list[Fold]
    most_test_rows: int
    scorer: Callable[..., float]
    weights: Floats | None
    rotatable: bool
    narrowed: dict[tuple[int, int], Sample] = field(default_factory=dict)

    def sample(self, fold: int, n_rows: int, scaling: Scaling) -> Sample:
        """Return the start of a fold. Wide rows are scaled and narrowed once, for every fit."""
        if (fold, n_rows) in self.narrowed:
            return self.narrowed[fold, n_rows]
        train, test = self.folds[fold].train[:n_rows], self.folds[fold].test[: self.most_test_rows]
        y, y_test = self.y[train], self.y[test]
        weights = None if self.weights is None else self.weights[test]
        width = self.X.shape[1] if isinstance(self.X, np.ndarray) and self.X.ndim == 2 else 0
        if not self.rotatable or width < _WIDE * (len(train) + len(test)):
            return Sample(self.X[train], y, self.X[test], y_test, weights, scaling)
        start = time.perf_counter()
        rows = _narrow(self.X[np.append(train, test)], len(train), scaling)
        X, X_test = np.split(rows, [len(train)])
        sample = Sample(X, y, X_test, y_test, weights, None, time.perf_counter() - start)
        return self.narrowed.setdefault((fold, n_rows), sample)


def _narrow(rows: Floats, n_training: int, scaling: Scaling) -> Floats:
    """Scale by the training rows alone, and rotate so that no more columns than rows are needed."""
    if scaling is None:
        # Every model is blind to the origin, but products of rows far from it lose digits.
        rows = rows - rows[0]
    else:
        rows = apply_scaling(rows, *learn_scaling(rows[:n_training], scaling), scaling)
    with blas_threads_for(rows.size):
        narrow: Floats = RowSpace(Design(rows)).narrow.rows
    return narrow if narrow.size else np.zeros((len(rows), 1))
