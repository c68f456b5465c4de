"""An estimator together with the scaling of its rows, and of its target."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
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
        deadline = Deadline.after(getattr(self.estimator, "time_limit", None))
        return self._warned(self.fit_by(deadline, X, y))

    def scaled(self, X: Input) -> Data:
        """Return the rows as `estimator_` sees them."""
        check_is_fitted(self, "estimator_")
        return self._apply(read_queries(self, X))

    def _learn(self, X: Input) -> Data:
        check_choice("scaling", self.scaling, ("standard", "non_negative", None))
        rows = read_training(self, X)
        unscaled = self.scaling is None or rows.ndim == 1
        self.centre_, self.spread_ = (None, None) if unscaled else learn_scaling(rows, self.scaling)
        return self._apply(rows)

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

    def fit_by(self, deadline: Deadline, X: Input, y: Input) -> Stop:
        rows, estimator = self._learn(X), clone(self.estimator)
        stop = fit_by(estimator, deadline, rows, y)
        self.estimator_, self.classes_ = estimator, estimator.classes_
        return stop

    def calibrate(self, X: Input, y: Input) -> Self:
        """Set `sharpness` from rows that `fit` did not see."""
        labels = column_or_1d(y)
        known = np.isin(labels, self.classes_)
        codes = np.searchsorted(self.classes_, labels[known])
        scores = self.decision_function(X)[known]
        self.sharpness = (
            calibration.fit_scale(scores, codes, np.ones(len(codes))) if len(codes) else 1.0
        )
        return self

    def predict(self, X: Input) -> Labels:
        """Return the class of each row."""
        rows = self.scaled(X)
        labels: Labels = self.estimator_.predict(rows)
        return labels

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

    def fit_by(self, deadline: Deadline, X: Input, y: Input) -> Stop:
        rows, estimator = self._learn(X), clone(self.estimator)
        targets = numeric_target(y, rows.shape[0])
        centre, spread = float(targets.mean()), float(targets.std()) or 1.0
        stop = fit_by(estimator, deadline, rows, (targets - centre) / spread)
        self.estimator_, self.target_centre_, self.target_spread_ = estimator, centre, spread
        return stop

    def predict(self, X: Input) -> Floats:
        """Return the estimate for each row, in the target's own unit."""
        rows = self.scaled(X)
        standard: Floats = self.estimator_.predict(rows)
        return standard * self.target_spread_ + self.target_centre_
