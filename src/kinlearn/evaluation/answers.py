"""A model's predictions beside the truth, and the measures of how well they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.auto.table_model import TableModel
from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table
from kinlearn.tuning.held_out import HeldOut
from kinlearn.tuning.scoring import Scorer

CLASS_MEASURES = ("accuracy", "balanced_accuracy", "precision_macro", "recall_macro", "f1_macro")
ERRORS = ("root_mean_squared_error", "mean_absolute_error", "median_absolute_error")

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Answers:
    """Targets, predictions, and a column of probabilities for each class, if there are classes.

    A target beyond those columns is a label that the model never saw, and so is always an error.
    """

    y: Labels
    predicted: Labels
    probabilities: Floats

    @classmethod
    def of(cls, model: TableModel, table: Table, y: Labels, notes: Notes) -> Self:
        parts, estimator = [], model.estimator
        for rows in np.array_split(np.arange(len(y)), 1 + len(y) // _ROWS_AT_ONCE):
            X = estimator.transformed(model.schema.features.encode(table[rows], notes))
            has_classes = isinstance(model.target, Classes)
            shares = model.probabilities(X) if has_classes else np.empty((len(rows), 0))
            parts.append(cls(y[rows], estimator.predict_scaled(X), shares))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = zip(*((part.y, part.predicted, part.probabilities) for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    def take(self, rows: Indices) -> Self:
        return type(self)(self.y[rows], self.predicted[rows], self.probabilities[rows])

    def measure(self, scoring: str, class_weights: Floats | None = None) -> float:
        """Return the value of a scikit-learn scorer, or NaN where it is not defined."""
        held = HeldOut(self.predicted)
        if self.n_classes:
            held = HeldOut(self.predicted, np.arange(self.n_classes), None, self.probabilities)
        weights = None if class_weights is None else class_weights[self.y]
        return Scorer(scoring)(held, None, None, self.y, weights)

    def usual_measures(self) -> dict[str, float]:
        """Return accuracy and the averages over classes, or R² and errors in the target's unit."""
        if self.n_classes:
            return {name: self.measure(name) for name in CLASS_MEASURES}
        return {"r2": self.measure("r2")} | {name: -self.measure(f"neg_{name}") for name in ERRORS}

    def two_class_measures(self) -> dict[str, float]:
        """Return the measures for the second of two classes, or none if there are more."""
        if self.n_classes != 2:
            return {}
        found, right = self.predicted == 1, self.y == 1
        seen = self.take(np.flatnonzero(self.y < 2))
        return {
            "recall": float(found[right].mean()) if right.any() else np.nan,
            "precision": float(right[found].mean()) if found.any() else 0.0,
            "roc_auc": seen.measure("roc_auc"),
            "average_precision": seen.measure("average_precision") if right.any() else np.nan,
            "log_loss": -seen.measure("neg_log_loss"),
        }

    def reversed(self) -> Self:
        """Return the answers with the two classes exchanged."""
        y = np.where(self.y < 2, 1 - self.y, self.y)
        return type(self)(y, 1 - self.predicted, self.probabilities[:, ::-1])

    def never_predicted(self) -> Indices:
        """Return the classes that some rows have, and that no row was given."""
        return np.setdiff1d(self.y[self.y < self.n_classes], self.predicted)

    def confusion(self) -> Indices:
        """Return the counts, with a row for each true class and a column for each predicted."""
        n, seen = self.n_classes, self.y < self.n_classes
        return np.bincount((self.y * n + self.predicted)[seen], minlength=n * n).reshape(n, n)
