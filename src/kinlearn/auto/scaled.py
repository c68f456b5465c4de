"""An estimator together with the scaling of its rows, and of its target."""

from copy import copy
from dataclasses import replace
from typing import Self

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import check_choice
from kinlearn.data.inputs import holds_strings, read_rows
from kinlearn.data.scaling import Scaling, apply_scaling, learn_scaling
from kinlearn.data.targets import numeric_target
from kinlearn.fitted import forget_fit
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning import calibration
from kinlearn.tuning.fitting import Interruptible, fit_by
from kinlearn.tuning.held_out import HeldOut
from kinlearn.tuning.sweeps import Sample


def read_training(estimator: BaseEstimator, X: Input) -> Data:
    """Start a fit on numbers or on strings, the latter perhaps as a table's only column."""
    forget_fit(estimator)
    return read_rows(estimator, X, "strings" if holds_strings(X) else "vectors", reset=True)


def read_queries(estimator: BaseEstimator, X: Input) -> Data:
    """Check rows of the kind that `read_training` found."""
    numbers = hasattr(estimator, "n_features_in_")
    return read_rows(estimator, X, "vectors" if numbers else "strings", reset=False)


class _Scaled(Interruptible, BaseEstimator):
    centre_: Floats | None
    spread_: Floats | None

    def fit(self, X: Input, y: Input) -> Self:
        """Learn the scaling, and then the estimator."""
        return self._warned(self.fit_by(Deadline(), X, y))

    def fit_by(self, deadline: Deadline, X: Input, y: Input) -> Stop:
        estimator = clone(self.estimator)
        stop = fit_by(estimator, deadline, *self._learn(X, y))
        self._keep(estimator)
        return stop

    def preprocess(self, sample: Sample) -> Sample:
        """Scale a fold of a search by its training rows, for any estimator that is fitted there."""
        learned = clone(self)
        X, y = learned._learn(sample.X, sample.y)

        def wrap(fitted: BaseEstimator) -> BaseEstimator:
            return copy(learned).set_params(estimator=clone(fitted))._keep(fitted)

        X_test = learned._apply(sample.X_test)
        return replace(sample, X=X, y=y, X_test=X_test, restore=learned._restore, wrap=wrap)

    def scaled(self, X: Input) -> Data:
        """Return the rows as `estimator_` sees them."""
        check_is_fitted(self, "estimator_")
        return self._apply(read_queries(self, X))

    def predict(self, X: Input) -> Labels:
        """Return the class of each row, or its estimate in the target's own unit."""
        rows = self.scaled(X)
        return self._restore(self.estimator_.predict(rows))

    def _keep(self, fitted: BaseEstimator) -> Self:
        self.estimator_ = fitted
        if is_classifier(self):
            self.classes_ = fitted.classes_
        return self

    def _restore(self, predictions: Labels) -> Labels:
        return predictions

    def _learn(self, X: Input, y: Input) -> tuple[Data, Labels]:
        check_choice("scaling", self.scaling, ("standard", "non_negative", None))
        rows = read_training(self, X)
        unscaled = self.scaling is None or rows.ndim == 1
        self.centre_, self.spread_ = (None, None) if unscaled else learn_scaling(rows, self.scaling)
        return self._apply(rows), y

    def _apply(self, rows: Data) -> Data:
        if self.centre_ is None or self.spread_ is None:
            return rows
        return apply_scaling(rows, self.centre_, self.spread_, self.scaling)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ScaledClassifier(ClassifierMixin, _Scaled):
    """A classifier that scales its columns first: the form of `AutoClassifier.best_estimator_`.

    Parameters
    ----------
    estimator : classifier
    scaling : {"standard", "non_negative", None}, default="standard"
        Each column loses its median, and is divided by the root mean square of its non-zero
        deviations. "non_negative", for histogram kernels, takes off the least value instead.
    sharpness : float, optional
        Gives an estimator that has no probabilities softmax(sharpness x decision values).

    Attributes
    ----------
    estimator_ : classifier
    centre_, spread_ : ndarray or None
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        scaling: Scaling = "standard",
        sharpness: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.sharpness = sharpness

    def calibrate(self, X: Input, y: Input) -> Self:
        """Set `sharpness` from rows that `fit` did not see."""
        held = HeldOut.of(self, X, probabilities=False, by_largest=True)
        self.sharpness = held.sharpness(column_or_1d(y))
        return self

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Input) -> Floats:
        """Return the classifier's decision values."""
        rows = self.scaled(X)
        scores: Floats = self.estimator_.decision_function(rows)
        return scores

    @available_if(
        lambda self: self.sharpness is not None or hasattr(self.estimator, "predict_proba")
    )  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Input) -> Floats:
        """Return the probability of each class, in the order of `classes_`."""
        if self.sharpness is not None:
            return calibration.probabilities(self.decision_function(X), self.sharpness)
        rows = self.scaled(X)
        shares: Floats = self.estimator_.predict_proba(rows)
        return shares


class ScaledRegressor(RegressorMixin, _Scaled):
    """A regressor that scales its columns and target: the form of `AutoRegressor.best_estimator_`.

    Parameters
    ----------
    estimator : regressor
    scaling : {"standard", "non_negative", None}, default="standard"
        As for `ScaledClassifier`. The target is always given mean 0 and variance 1.

    Attributes
    ----------
    estimator_ : regressor
    centre_, spread_ : ndarray or None
    target_centre_, target_spread_ : float
    """

    def __init__(self, estimator: BaseEstimator, scaling: Scaling = "standard") -> None:
        self.estimator = estimator
        self.scaling = scaling

    def _learn(self, X: Input, y: Input) -> tuple[Data, Labels]:
        rows, _ = super()._learn(X, y)
        y = numeric_target(y, rows.shape[0])
        self.target_centre_, self.target_spread_ = float(y.mean()), float(y.std()) or 1.0
        return rows, (y - self.target_centre_) / self.target_spread_

    def _restore(self, predictions: Labels) -> Labels:
        return predictions * self.target_spread_ + self.target_centre_
