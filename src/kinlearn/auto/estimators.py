"""Estimators that choose and tune their own model."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags

from kinlearn.auto.arguments import check_threshold
from kinlearn.auto.base import AutoModel, Progress
from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Floats, Input, is_dask
from kinlearn.fitted import forget_fit
from kinlearn.kernels.names import KernelLike
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.given_target import split_targets
from kinlearn.tuning.answers import among

# What the models of several targets have in common.
_SHARED = {"n_features_in_", "feature_names_in_", "kinds_", "time_", "recommendation_"}


@dataclass(eq=False, repr=False)
class AutoClassifier(ClassifierMixin, AutoModel):
    """Encodes and scales the columns, tunes every family on the same folds, and refits the best.

    It takes a pandas or Polars DataFrame as it comes, with the column rules of `TableEncoder`, or
    an array, sparse rows or strings.

    The families race: all are tuned on a few hundred rows, and the best are scored again on more,
    up to 100,000. Within noise the simpler family wins.

    The fits are joblib jobs: inside `joblib.parallel_config(backend="dask")` they run on a cluster.
    Without a time limit, the result does not depend on the machine's speed.

    Parameters
    ----------
    time_limit : float, optional
        Seconds for the search and the refit together.
    cv : int, splitter or iterable of splits, default=5
        A number gives shuffled, stratified folds, which keep the copies of a row together. It
        shrinks to fit small data, and of large data only the first folds are scored.
    scoring : str or callable, optional
        A scikit-learn scorer. By default the choice is by log loss, and the score shown is
        accuracy, with rows weighted by `class_weight`.
    class_weight : dict or "balanced", optional
    threshold : float, optional
        `predict` gives the second of two classes where its probability is at least this. It is
        saved with the model, and `set_params` moves it without a new fit.
    families : list, optional
        Some of "ridge", "linear", "logistic", "svm", "landmarks", "mutual" and "knn". An item may
        also be a pair of a name and any classifier, which is scored as it is. By default, all that
        suit.
    kernel : str, Kernel or callable, optional
        By default the Gaussian; for strings, the spectrum and weighted-degree kernels are tuned.
    C, gamma, n_neighbors : number, optional
        Fixed if given, and otherwise tuned. `gamma` is that of a named kernel, on scaled rows.
    multi_class : {"ovo", "ovr"}, default="ovo"
        For the "svm" family.
    scale : bool, default=True
        Whether to scale the columns, inside each fold, as `ScaledClassifier` describes.
    compact : bool, default=False
        Whether to choose only among small models that hold no training row and no text: linear
        ones, and kernel ridge on means of several rows. That is no formal guarantee of privacy.
    refit : bool, default=True
        If false, `best_estimator_` is left unfitted.
    n_jobs : int, optional
        Threads. By default, every core.
    random_state : int or RandomState, default=0
        Draws the folds and the landmarks.
    device : str, default="cpu"
        As for `SVC`. The linear families and the learned metric stay on the CPU.

    Attributes
    ----------
    leaderboard_ : sequence of kinlearn.auto.Standing
        A line for each family, the winner first. Its scores chose the winner, so they lean high.
    best_estimator_ : kinlearn.auto.ScaledClassifier
    best_family_ : str
    best_params_ : dict
    best_score_ : float
    fitted_rows_ : ndarray
        The rows that `best_estimator_` was fitted on: all, less any of weight 0 or, in a
        regression, whose target is a placeholder or a lone typing mistake. They are fewer if
        `time_limit` was too short. None are listed with `refit=False` or `compact=True`.
    feature_importances_ : ndarray
    kinds_, likely_leaks_ : dict, list
        For a table: the kind of each column used, and those that alone all but give `y` away.
    time_ : str or None
        What ordered the rows, if they were scored on later ones.
    recommendation_ : Recommendation
        What `recommend` says of data of this shape.
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(100, noise=0.05, factor=0.5, random_state=0)
    >>> model = AutoClassifier().fit(X * [1, 1000], y)
    >>> model.best_score_
    1.0
    """

    time_limit: float | None = None
    cv: Any = 5
    scoring: Any = None
    class_weight: Input = None
    _: KW_ONLY
    threshold: float | None = None
    families: Sequence[str | tuple[str, BaseEstimator]] | None = None
    kernel: KernelLike | None = None
    C: float | None = None
    gamma: float | None = None
    n_neighbors: int | None = None
    multi_class: Literal["ovo", "ovr"] = "ovo"
    scale: bool = True
    compact: bool = False
    refit: bool = True
    n_jobs: int | None = None
    random_state: Input = 0
    device: str = "cpu"

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A new `threshold` also applies to a model that is already fitted."""
        if "threshold" in params and "best_estimator_" in vars(self):
            check_threshold(params["threshold"], len(self.classes_))
            self.best_estimator_ = self.best_estimator_.having(threshold=params["threshold"])
        super().set_params(**params)
        return self

    def predict_proba(self, X: Input) -> Floats:
        """Return the probability of each class, calibrated on held-out rows.

        With no `threshold`, `predict` gives the likeliest class, or with class weights the largest
        product of the two.
        """
        if is_dask(X):
            classes = self.classes_.tolist()
            return self._lazily(self.predict_proba, X, np.zeros((0, len(classes))), classes)
        shares = self._model.predict_proba(X)
        return among(self.classes_, self._model.classes_, shares, 0)

    def score(self, X: Input, y: Input, sample_weight: Input = None) -> float:
        """Return the accuracy, in which a label that training never had is an error."""
        predicted, truth = self._beside_the_truth(X, y)
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))


@dataclass(eq=False, repr=False)
class AutoRegressor(RegressorMixin, AutoModel):
    """Scales the features and the target, tunes every family on the same folds, refits the best.

    The families are `KernelRidge` ("ridge"), `RidgeRegression` ("linear"), `SVR` ("svm"),
    `LandmarkRidge` ("landmarks"), "mutual" and "knn". The default score is R². Its other parameters
    and its attributes are those of `AutoClassifier`, less the ones about classes.

    A skewed, positive target is also tried on a log scale, and one with far values is also tried
    capped. Either way, estimates are corrected to add up to the targets. Rows in order of time are
    also tried with a trend.

    Given several targets, it tunes a model for each, and keeps them in `estimators_`.
    `best_family_` and `best_params_` are then lists, and `best_score_` is the mean.

    Parameters
    ----------
    log : bool or "auto", default="auto"
        Whether to model the logarithm of the target, which must then be positive.

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = AutoRegressor().fit(X, 1e6 * np.sin(X[:, 0]))
    >>> model.best_score_ > 0.99
    True
    """

    time_limit: float | None = None
    cv: Any = 5
    scoring: Any = None
    _: KW_ONLY
    families: Sequence[str | tuple[str, BaseEstimator]] | None = None
    kernel: KernelLike | None = None
    C: float | None = None
    gamma: float | None = None
    n_neighbors: int | None = None
    scale: bool = True
    compact: bool = False
    refit: bool = True
    n_jobs: int | None = None
    random_state: Input = 0
    device: str = "cpu"
    log: bool | Literal["auto"] = "auto"

    def fit_by(
        self,
        deadline: Deadline,
        X: Input,
        y: Input,
        groups: Input = None,
        progress: Progress = None,
        sample_weight: Input = None,
        time: Input = "auto",
    ) -> Stop:
        rest = groups, progress, sample_weight, time
        if is_dask(X) or len(targets := split_targets(y)) == 1:
            return super().fit_by(deadline, X, y, *rest)
        forget_fit(self)
        models = [clone(self) for _ in targets]
        stop: Stop = max(
            model.fit_by(deadline.share(1 / (len(models) - done)), X, targets[done], *rest)
            for done, model in enumerate(models)
        )
        for name in _SHARED & vars(models[0]).keys():
            setattr(self, name, getattr(models[0], name))
        self.best_family_ = [model.best_family_ for model in models]  # type: ignore[assignment]
        self.best_params_ = [model.best_params_ for model in models]  # type: ignore[assignment]
        self.best_score_ = float(np.mean([model.best_score_ for model in models]))
        self.standings_ = [
            replace(line, note=f"target {number}: {line.note}")
            for number, model in enumerate(models)
            for line in model.standings_
        ]
        self.estimators_ = models
        return stop

    def predict(self, X: Input) -> Floats:
        """Return an estimate for each row, with a column for each target if there are several."""
        if self._parts and not is_dask(X):
            return np.column_stack([model.predict(X) for model in self._parts])
        return super().predict(X)

    def predict_interval(self, X: Input, coverage: float = 0.9) -> Floats:
        """Return a lower and an upper bound for each row, which hold this share of true targets.

        They are conformal, from out-of-fold errors, and wider where the model errs more. They are
        infinite if there were too few rows to vouch for so high a coverage. For several targets
        the shape is rows by targets by 2.
        """
        if is_dask(X):
            answer = partial(self.predict_interval, coverage=coverage)
            return self._lazily(answer, X, np.zeros((0, 2)), ["lower", "upper"])
        if self._parts:
            return np.stack([model.predict_interval(X, coverage) for model in self._parts], 1)
        model = self.explained("out-of-fold errors")
        bounds: Floats = model.bounds(model.encoded(X), coverage)
        return bounds

    def score(self, X: Input, y: Input, sample_weight: Input = None) -> float:
        """Return R², or for several targets its mean."""
        if parts := self._parts:
            targets, names = split_targets(y), [part.target_.name for part in parts]
            by_name = {getattr(target, "name", None): target for target in targets}
            if by_name.keys() == set(names) and len(by_name) == len(targets):
                targets = [by_name[name] for name in names]
            pairs = zip(parts, targets, strict=True)
            return float(np.mean([part.score(X, target, sample_weight) for part, target in pairs]))
        predicted, truth = self._beside_the_truth(X, y)
        return float(r2_score(truth, predicted, sample_weight=sample_weight))

    @property
    def feature_importances_(self) -> Floats:
        """As for `AutoClassifier`. For several targets they are the mean."""
        if self._parts:
            return np.mean([model.feature_importances_ for model in self._parts], axis=0)  # type: ignore[no-any-return]
        return super().feature_importances_

    @property
    def _parts(self) -> list["AutoRegressor"]:
        """The model of each target, if there are several."""
        return list(vars(self).get("estimators_", ()))

    @property
    def _model(self) -> ScaledModel:
        if self._parts:
            raise ValueError("Each target has a model of its own. Ask one of `estimators_`.")
        return super()._model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
