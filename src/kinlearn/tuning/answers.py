"""What a model answered on rows that it was not fitted on, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Data, Flags, Floats, Indices, Labels
from kinlearn.tuning.calibration import as_columns

# This share of a vote is spread over the classes, so that none of them is impossible.
_SPREAD_VOTE = 0.1

_BY_ROW = ("rows", "y", "predicted", "scores", "probabilities")


@dataclass(frozen=True, eq=False)
class Answers:
    """The truth `y` and the prediction for each of `rows`.

    A class is given as its place among `classes`. A place beyond those is a label that no model
    saw. `scores` and `probabilities` have a column for each class, and a class that the model never
    saw scores -inf. `anchors` are the scores of the model's first training rows, by which another
    model's can be put in the same units.
    """

    rows: Indices
    y: Labels
    predicted: Labels
    classes: Labels | None = None
    scores: Floats | None = None
    probabilities: Floats | None = None
    anchors: Floats | None = None

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [name for name in _BY_ROW if getattr(parts[0], name) is not None]
        whole = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], anchors=None, **whole)

    def take(self, places: Indices | Flags | slice) -> Self:
        names = [name for name in _BY_ROW if getattr(self, name) is not None]
        return replace(self, **{name: getattr(self, name)[places] for name in names})

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def possible(self) -> Flags:
        """Which rows are of a class that their model knew."""
        assert self.scores is not None
        return np.isfinite(self.scores[np.arange(len(self.y)), self.y])

    def never_predicted(self) -> Indices:
        """Return the classes that some rows have, and that no row was given."""
        return np.setdiff1d(self.y[self.y < self.n_classes], self.predicted)


def class_scores(model: BaseEstimator, X: Data) -> Floats:
    """Return any classifier's score for each class: decision values, or logarithms of shares."""
    if decisions := getattr(model, "decision_function", None):
        return as_columns(decisions(X))
    shares = getattr(model, "predict_proba", lambda X: model.predict(X)[:, None] == model.classes_)
    scores: Floats = np.log(shares(X) + _SPREAD_VOTE / len(model.classes_))
    return scores


def among(classes: Labels, known: Labels, columns: Floats, absent: float) -> Floats:
    """Spread a column for each of the `known` classes over all of `classes`."""
    if len(known) == len(classes):
        return columns
    spread = np.full((len(columns), len(classes)), absent)
    spread[:, np.searchsorted(classes, known)] = columns
    return spread
