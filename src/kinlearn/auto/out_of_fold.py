"""One candidate's answers on all its folds, taken together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.tuning.calibration import Calibration, aligned, as_columns, calibrate
from kinlearn.tuning.cross_validation import CrossValidation, Result
from kinlearn.tuning.folds import Fold
from kinlearn.tuning.held_out import HeldOut

# A calibration reads about this many scores, and an interval this many errors.
_MOST_SCORES = 100_000
_MOST_ERRORS = 10_000


@dataclass(frozen=True)
class OutOfFold:
    """The answers for the first of `folds`, whose targets and weights are in `y` and `weights`."""

    held_out: Sequence[HeldOut]
    folds: Sequence[Fold]
    y: Labels
    weights: Floats

    @classmethod
    def of(cls, data: CrossValidation, result: Result, n_folds: int | None = None) -> Self:
        weights = np.ones(len(data.y)) if data.weights is None else data.weights
        return cls(result.held_out[:n_folds], data.folds, data.y, weights)

    def predictions(self) -> tuple[Indices, Labels]:
        """Return some of the held-out rows, and what was predicted for them."""
        count, pairs = _MOST_ERRORS // len(self.held_out), self._pairs
        rows = np.concatenate([fold.test[:count] for _, fold in pairs])
        return rows, np.concatenate([held.predictions[:count] for held, _ in pairs])

    def smearing(self) -> float:
        """Return the factor that gives a log model's estimates the least squared error."""
        if not self.held_out:
            return 1.0
        rows, estimates = self.predictions()
        weighted = self.weights[rows] * estimates / estimates.max()
        return float(np.clip(weighted @ self.y[rows] / (weighted @ estimates), 0.5, 2))

    def calibration(
        self, classes: Labels, final: Callable[[Indices], Floats] | None = None
    ) -> Calibration:
        """Calibrate the decision values, in the units of the model that gives the `final` ones."""
        scores, codes, weights = self._scores(classes, final)
        return calibrate(scores, codes, weights) if len(codes) else Calibration()

    def log_losses(self, classes: Labels) -> Floats | None:
        """Return each row's weighted log loss, once any decision values are calibrated."""
        scores, codes, weights = self._scores(classes, None)
        if not len(codes):
            return None
        if self.held_out[0].decisions is not None:
            scores = calibrate(scores, codes, weights).probabilities(scores)
        losses: Floats = -weights * np.log(scores[np.arange(len(codes)), codes].clip(1e-6))
        return losses

    @property
    def _pairs(self) -> list[tuple[HeldOut, Fold]]:
        return list(zip(self.held_out, self.folds, strict=False))

    def _scores(
        self, classes: Labels, final: Callable[[Indices], Floats] | None
    ) -> tuple[Floats, Indices, Floats]:
        """Return a column for each class, with the true codes and the weights of the rows.

        A fold's model may lack a class. Rows of that class then say nothing about its scores.
        """
        blocks, ids = [np.empty((0, len(classes)))], [np.empty(0, np.int64)]
        count = _MOST_SCORES // (len(classes) * max(1, len(self.held_out))) + 1
        for held, fold in self._pairs:
            values = held.probabilities if held.decisions is None else held.decisions
            if values is None or held.classes is None or not np.isin(held.classes, classes).all():
                continue
            scores, rows = as_columns(values[:count]), fold.test[:count]
            if final and held.anchors is not None and len(held.classes) == len(classes):
                own, wanted = held.anchors, final(fold.train[: len(held.anchors)])
                scores = aligned(scores, as_columns(own), as_columns(wanted))
            block = np.full((len(rows), len(classes)), -np.inf)
            block[:, np.searchsorted(classes, held.classes)] = scores
            known = np.isin(self.y[rows], held.classes)
            blocks.append(block[known])
            ids.append(rows[known])
        rows = np.concatenate(ids)
        return np.vstack(blocks), np.searchsorted(classes, self.y[rows]), self.weights[rows]
