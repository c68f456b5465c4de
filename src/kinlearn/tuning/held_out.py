"""What a model answered on the held-out rows of one fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from kinlearn.data.arrays import Data, Floats, Labels
from kinlearn.tuning.calibration import Calibration, calibrate


@dataclass(frozen=True)
class HeldOut:
    """Out-of-fold answers, in the order of `Fold.test`. A regressor has only `predictions`.

    `anchors` are the decision values of the first few training rows, by which this model can be
    aligned with another.
    """

    predictions: Labels
    classes: Labels | None = None
    decisions: Floats | None = None
    probabilities: Floats | None = None
    anchors: Floats | None = None

    @classmethod
    def of(cls, model: BaseEstimator, X: Data, *, probabilities: bool, by_largest: bool) -> Self:
        """Ask a fitted model. `by_largest` says that its largest value names its prediction."""
        if not is_classifier(model):
            return cls(model.predict(X))
        decisions = model.decision_function(X) if hasattr(model, "decision_function") else None
        wanted = (probabilities or decisions is None) and hasattr(model, "predict_proba")
        shares = model.predict_proba(X) if wanted else None
        values = shares if decisions is None else decisions
        # Class weights move a vote, but not its shares.
        is_weighted = decisions is None and getattr(model, "class_weight_", None) is not None
        if values is None or is_weighted or not by_largest:
            return cls(model.predict(X), model.classes_, decisions, shares)
        return cls(decide(model.classes_, values), model.classes_, decisions, shares)

    def calibration(self, truth: Labels, weights: Floats | None = None) -> Calibration:
        """Return what turns the decision values into probabilities."""
        if self.classes is None or self.decisions is None:
            raise ValueError("Only a classifier's decision values can be calibrated.")
        known = np.isin(truth, self.classes)
        if not known.any():
            return Calibration()
        codes = np.searchsorted(self.classes, truth[known])
        counts = np.ones(len(codes)) if weights is None else weights[known]
        return calibrate(self.decisions[known], codes, counts)


def decide(classes: Labels, values: Floats) -> Labels:
    """Return the class with the largest value. A single column is positive for the second."""
    labels: Labels = classes[values.argmax(axis=1) if values.ndim > 1 else 1 * (values > 0)]
    return labels
