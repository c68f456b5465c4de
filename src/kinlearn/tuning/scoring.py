"""Scoring the answers of one fold."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.tuning.held_out import HeldOut


class Scorer:
    """A user's `scoring`. The default, accuracy or R², and named scores read recorded answers.

    A function may look at anything, so it is given the model itself and the original rows.
    """

    def __init__(self, scoring: Any) -> None:
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(
                f"scoring must be None, one score's name or a scorer, not {scoring!r}."
            )
        name = scoring if isinstance(scoring, str) else ""
        self._function = get_scorer(scoring)
        self._needs_every_class = "auc" in name
        self.needs_model = callable(scoring)
        self.needs_probabilities = any(word in name for word in ("log_loss", "brier", "auc_ov"))

    def __call__(
        self, held: HeldOut, model: BaseEstimator, X: Data, y: Labels, weights: Floats | None
    ) -> float:
        """Return the score, or NaN where it is not defined. `model` and `X` go to a function."""
        if self._function is None:
            if held.classes is not None:
                # scikit-learn's checks would take longer than a small fit.
                return float(np.average(held.predictions == y, weights=weights))
            return r2_score(y, held.predictions, sample_weight=weights) if len(y) > 1 else math.nan
        if self._needs_every_class and not np.isin(held.classes, y).all():  # type: ignore[arg-type]
            return math.nan
        if not self.needs_model:
            model, X = _Replay(held), np.arange(len(y))
        try:
            weighted = {} if weights is None else {"sample_weight": weights}
            return float(self._function(model, X, y, **weighted))
        except ValueError:
            if held.classes is None or np.array_equal(np.unique(y), held.classes):
                raise
        # The score needs the model's classes. Rows of others are dropped, and each class that has
        # no row gets one with no weight.
        kept, missing = np.flatnonzero(np.isin(y, held.classes)), np.setdiff1d(held.classes, y)
        weights = np.pad(
            np.ones(len(kept)) if weights is None else weights[kept], (0, len(missing))
        )
        X, y = X[np.pad(kept, (0, len(missing)))], np.append(y[kept], missing)
        return float(self._function(model, X, y, sample_weight=weights))


class _Replay(BaseEstimator):
    """Stands in for a model before a scikit-learn scorer. Its rows are places among the answers."""

    def __init__(self, held: HeldOut) -> None:
        self.held, self.classes_ = held, held.classes

    def predict(self, places: Indices) -> Labels:
        return self.held.predictions[places]

    @available_if(lambda self: self.held.decisions is not None)  # type: ignore[untyped-decorator]
    def decision_function(self, places: Indices) -> Floats:
        return np.asarray(self.held.decisions)[places]

    def predict_proba(self, places: Indices) -> Floats:
        if self.held.probabilities is None:
            raise ValueError("it has no probabilities to score")
        return self.held.probabilities[places]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags
