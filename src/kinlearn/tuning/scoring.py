"""Scoring the answers of one fold."""

import inspect
import math
import warnings
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import Tags

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.tuning.answers import Answers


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
        self.is_default, self.needs_model = scoring is None, callable(scoring)
        self.needs_probabilities = any(word in name for word in ("log_loss", "brier", "auc_ov"))

    def __call__(
        self,
        answers: Answers,
        weights: Floats | None = None,
        model: BaseEstimator = None,
        X: Data = None,
    ) -> float:
        """Return the score, or NaN where it is not defined. `X` and `weights` are of every row."""
        weights = None if weights is None else weights[answers.rows]
        if self.is_default:
            return _usual_score(answers, weights)
        replay = _Replay(answers)
        y = replay.labels(answers.y)
        missing = np.setdiff1d(replay.classes_, y) if answers.n_classes else y[:0]
        if self._needs_every_class and len(missing):
            return math.nan

        def score(places: Indices, y: Labels, weights: Floats | None) -> float:
            asked = (model, X[answers.rows[places]]) if self.needs_model else (replay, places)
            return float(self._function(*asked, y, **self._weighted(weights)))

        try:
            return score(np.arange(len(y)), y, weights)
        except ValueError:
            if not answers.n_classes or np.array_equal(np.unique(y), replay.classes_):
                raise
        # The score needs the model's classes. Rows of others are dropped, and each class that has
        # no row gets one with no weight.
        kept, padding = np.flatnonzero(np.isin(y, replay.classes_)), (0, len(missing))
        weights = np.ones(len(kept)) if weights is None else weights[kept]
        return score(np.pad(kept, padding), np.append(y[kept], missing), np.pad(weights, padding))

    def _weighted(self, weights: Floats | None) -> dict[str, Floats]:
        return {"sample_weight": weights} if weights is not None and self._takes_weights else {}

    @cached_property
    def _takes_weights(self) -> bool:
        metric = getattr(self._function, "_score_func", self._function)
        taken = inspect.signature(metric).parameters.values()
        if any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in taken):
            return True
        warnings.warn("The scorer takes no sample_weight, so scores are unweighted.", stacklevel=1)
        return False


def _usual_score(answers: Answers, weights: Floats | None) -> float:
    """Return accuracy or R². scikit-learn's checks would take longer than a small fit."""
    if answers.n_classes:
        return float(np.average(answers.predicted == answers.y, weights=weights))
    if len(answers.y) < 2:
        return math.nan
    error = np.average((answers.y - answers.predicted) ** 2, weights=weights)
    spread = np.average((answers.y - np.average(answers.y, weights=weights)) ** 2, weights=weights)
    return float(1 - error / spread if spread else error == 0)


class _Replay(BaseEstimator):
    """Stands in for a model before a scikit-learn scorer. Its rows are places among the answers."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self._known = answers, np.arange(answers.n_classes)
        if answers.scores is not None:
            self._known = np.flatnonzero(np.isfinite(answers.scores[0]))
        self.classes_ = self.labels(self._known)

    def labels(self, y: Labels) -> Labels:
        """Return the classes at these places. Those that are only numbered stand for themselves."""
        classes = self.answers.classes
        is_numbered = classes is None or np.array_equal(classes, np.arange(len(classes)))
        return y if is_numbered else np.asarray(classes)[y]

    def predict(self, places: Indices) -> Labels:
        return self.labels(self.answers.predicted[places])

    def decision_function(self, places: Indices) -> Floats:
        scores = self.answers.probabilities if self.answers.scores is None else self.answers.scores
        own = np.asarray(scores)[places][:, self._known]
        return own[:, 1] - own[:, 0] if own.shape[1] == 2 else own

    def predict_proba(self, places: Indices) -> Floats:
        if self.answers.probabilities is None:
            raise ValueError("it has no probabilities to score")
        return self.answers.probabilities[places][:, self._known]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.answers.n_classes else "regressor"
        return tags
