"""A model's predictions beside the truth, and the measures of how well they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import Tags

from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table

CLASS_MEASURES = ("accuracy", "balanced_accuracy", "precision_macro", "recall_macro", "f1_macro")
ERRORS = ("root_mean_squared_error", "mean_absolute_error", "median_absolute_error")


@dataclass(eq=False, repr=False)
class Answers(BaseEstimator):
    """Targets, predictions, and a column of probabilities for each class, if there are classes.

    A scikit-learn scorer takes only an estimator, so this is also one, whose rows are row numbers.
    """

    y: Labels
    predicted: Labels
    probabilities: Floats

    @classmethod
    def of(cls, model: TableModel, table: Table, y: Labels, notes: Notes) -> Self:
        X, classifying = model.features.encode(table, notes), isinstance(model.target, Classes)
        shares = model.probabilities(X) if classifying else np.empty((len(y), 0))
        known = model.target.is_known(y)
        return cls(y[known], model.estimator.predict(X)[known], shares[known])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = zip(*((part.y, part.predicted, part.probabilities) for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def measure(self, scoring: str, rows: Indices | slice = slice(None)) -> float:
        """Return the value of a scikit-learn scorer on some of the rows."""
        return float(get_scorer(scoring)(self, np.arange(len(self.y))[rows], self.y[rows]))

    def usual_measures(self) -> dict[str, float]:
        """Return accuracy and the averages over classes, or R² and errors in the target's unit."""
        if len(self.classes_):
            return {name: self.measure(name) for name in CLASS_MEASURES}
        return {"r2": self.measure("r2")} | {name: -self.measure(f"neg_{name}") for name in ERRORS}

    def confusion(self) -> Indices:
        """Return the counts, with a row for each true class and a column for each predicted."""
        n = len(self.classes_)
        return np.bincount(self.y * n + self.predicted, minlength=n * n).reshape(n, n)

    @property
    def classes_(self) -> Indices:
        return np.arange(self.probabilities.shape[1])

    def predict(self, rows: Indices) -> Labels:
        return self.predicted[rows]

    def predict_proba(self, rows: Indices) -> Floats:
        return self.probabilities[rows]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if len(self.classes_) else "regressor"
        return tags
