"""Estimators that choose and tune their own model."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from kinlearn.auto.base import AutoModel, CheckedTarget
from kinlearn.auto.scaled import ScaledClassifier, ScaledRegressor
from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_choice
from kinlearn.data.targets import encode_classes, numeric_target
from kinlearn.kernels.names import KernelLike
from kinlearn.tuning.cross_validation import CrossValidation, Result

# This many held-out rows are enough to fit the one scale of the probabilities.
_CALIBRATION_ROWS = 1000


class AutoClassifier(ClassifierMixin, AutoModel):
    """Scales the features, tunes every family of model on the same folds, and refits the best.

    Large data is tuned on a few thousand rows of each fold, and the leaders are scored again on up
    to 20,000. The fits are joblib jobs: inside `joblib.parallel_config(backend="dask")` they run
    on a cluster. Without a time limit, the result does not depend on the machine's speed.

    Parameters
    ----------
    time_limit : float, optional
        Seconds for the search and the refit together.
    cv : int, splitter or iterable of splits, default=5
        A number gives shuffled, stratified folds, and shrinks to fit small data.
    scoring : str or callable, optional
        A scikit-learn scorer. By default accuracy, with rows weighted by `class_weight`.
    class_weight : dict or "balanced", optional
    families : list, optional
        Some of "linear", "logistic", "svm", "landmarks", "mutual" and "knn". An item may also be
        a pair of a name and any classifier, which is scored as it is. By default, all that suit.
    kernel : str, Kernel or callable, optional
        By default the Gaussian; for strings, the spectrum and weighted-degree kernels are tuned.
    C, gamma, n_neighbors : number, optional
        Fixed if given, and otherwise tuned. `gamma` is that of a named kernel, on scaled rows.
    multi_class : {"ovo", "ovr"}, default="ovo"
        For the "svm" family.
    scale : bool, default=True
        Whether to scale the columns, inside each fold, as `ScaledClassifier` describes.
    refit : bool, default=True
        If false, `best_estimator_` is left unfitted.
    n_jobs : int, optional
        Threads for each fit. By default, every core.
    random_state : int or RandomState, default=0
        Draws the folds and the landmarks.

    Attributes
    ----------
    leaderboard_ : list of kinlearn.auto.Standing
        A line for each family, the winner first. Its scores chose the winner, so they lean high.
    best_estimator_ : kinlearn.auto.ScaledClassifier
    best_family_ : str
    best_params_ : dict
    best_score_ : float
    fitted_rows_ : ndarray
        The rows that `best_estimator_` was fitted on: all, unless `time_limit` was too short.
        It is empty with `refit=False`.
    recommendation_ : Recommendation
        What `recommend` said. That family is tried first, and wins a tie.
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(100, noise=0.05, factor=0.5, random_state=0)
    >>> model = AutoClassifier().fit(X * [1, 1000], y)
    >>> model.best_family_, model.best_score_
    ('svm', 1.0)
    """

    def __init__(
        self,
        time_limit: float | None = None,
        cv: Any = 5,
        scoring: Any = None,
        class_weight: Input = None,
        *,
        families: Sequence[str | tuple[str, BaseEstimator]] | None = None,
        kernel: KernelLike | None = None,
        C: float | None = None,
        gamma: float | None = None,
        n_neighbors: int | None = None,
        multi_class: Literal["ovo", "ovr"] = "ovo",
        scale: bool = True,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Input = 0,
    ) -> None:
        self.time_limit = time_limit
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.families = families
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.multi_class = multi_class
        self.scale = scale
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: Input) -> Floats:
        """Return the probability of each class. An SVM's are calibrated on held-out rows."""
        rows = self._queries(X)
        shares: Floats = self.best_estimator_.predict_proba(rows)
        return shares

    def _read_targets(self, y: Input, n_rows: int) -> CheckedTarget:
        check_choice("multi_class", self.multi_class, ("ovo", "ovr"))
        labels = encode_classes(y, np.ones(n_rows), self.class_weight)
        self.classes_, by_class = labels.classes, self.class_weight
        if isinstance(by_class, Mapping):
            # Weights that name only some classes are refused in a fold that lacks one of those.
            by_class = dict(
                zip(labels.classes.tolist(), labels.class_weights.tolist(), strict=True)
            )
        weights = labels.weights if by_class is not None and self.scoring is None else None
        return CheckedTarget(labels.classes[labels.codes], labels.codes, weights, by_class)

    def _wrapper(self) -> BaseEstimator:
        return ScaledClassifier(None, self._scaling())

    def _finish(self, model: BaseEstimator, data: CrossValidation, result: Result) -> BaseEstimator:
        if hasattr(model, "predict_proba") or not hasattr(model, "decision_function"):
            return model
        scales, n_rows = [], 0
        for held, fold in zip(result.held_out, data.folds, strict=False):
            if n_rows < _CALIBRATION_ROWS:
                scales.append(held.sharpness(data.y[fold.test]))
            n_rows += len(fold.test)
        return model.set_params(sharpness=statistics.median(scales or [1.0]))


class AutoRegressor(RegressorMixin, AutoModel):
    """Scales the features and the target, tunes every family on the same folds, refits the best.

    The families are ridge regression ("linear"), `SVR` ("svm"), `LandmarkRidge` ("landmarks"),
    "mutual" and "knn". The default score is R². Its other parameters and its attributes are those
    of `AutoClassifier`, less the ones about classes.

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = AutoRegressor().fit(X, 1e6 * np.sin(X[:, 0]))
    >>> model.best_score_ > 0.99
    True
    """

    def __init__(
        self,
        time_limit: float | None = None,
        cv: Any = 5,
        scoring: Any = None,
        *,
        families: Sequence[str | tuple[str, BaseEstimator]] | None = None,
        kernel: KernelLike | None = None,
        C: float | None = None,
        gamma: float | None = None,
        n_neighbors: int | None = None,
        scale: bool = True,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Input = 0,
    ) -> None:
        self.time_limit = time_limit
        self.cv = cv
        self.scoring = scoring
        self.families = families
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _read_targets(self, y: Input, n_rows: int) -> CheckedTarget:
        targets = numeric_target(y, n_rows)
        if (span := np.ptp(targets)) and not 1e-150 < span < 1e150:
            raise ValueError(
                f"y spans {span:g}, whose square float64 cannot hold. Change its unit."
            )
        return CheckedTarget(targets, np.zeros(n_rows, np.int64))

    def _wrapper(self) -> BaseEstimator:
        return ScaledRegressor(None, self._scaling())
