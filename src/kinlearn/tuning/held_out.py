"""What a model answered on the held-out rows of one fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from kinlearn.data.arrays import Data, Floats, Labels
from kinlearn.tuning import calibration


@dataclass(frozen=True)
class HeldOut:
    """Out-of-fold answers, in the order of `Fold.test`. A regressor has only `predictions`."""

    predictions: Labels
    classes: Labels | None = None
    decisions: Floats | None = None
    probabilities: Floats | None = None

    @classmethod
    def of(cls, model: BaseEstimator, X: Data, *, probabilities: bool, by_largest: bool) -> Self:
        """Ask a fitted model. `by_largest` says that its largest value names its prediction."""
        if not is_classifier(model):
            return cls(model.predict(X))
        decisions = model.decision_function(X) if hasattr(model, "decision_function") else None
        wanted = (probabilities or decisions is None) and hasattr(model, "predict_proba")
        shares = model.predict_proba(X) if wanted else None
        values = shares if decisions is None else decisions
        if values is None or not by_largest:
            return cls(model.predict(X), model.classes_, decisions, shares)
        return cls(decide(model.classes_, values), model.classes_, decisions, shares)

    def sharpness(self, truth: Labels) -> float:
        """Return the scale that turns the decision values into probabilities."""
        if self.classes is None or self.decisions is None:
            raise ValueError("Only a classifier's decision values can be calibrated.")
        known = np.isin(truth, self.classes)
        if not known.any():
            return 1.0
        codes = np.searchsorted(self.classes, truth[known])
        return calibration.fit_scale(self.decisions[known], codes, np.ones(len(codes)))


def decide(classes: Labels, values: Floats) -> Labels:
    """Return the class with the largest value. A single column is positive for the second."""
    labels: Labels = classes[values.argmax(axis=1) if values.ndim > 1 else 1 * (values > 0)]
    return labels
