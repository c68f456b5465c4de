"""The winner of an automatic fit: a scaled model with its probabilities, or its target's unit."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if

from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.scaling import Scaling
from kinlearn.data.targets import numeric_target
from kinlearn.metric import LearnedMetric
from kinlearn.tuning.calibration import Calibration
from kinlearn.tuning.held_out import HeldOut


class ScaledClassifier(ClassifierMixin, ScaledModel):
    """A classifier that scales its columns first: the form of `AutoClassifier.best_estimator_`.

    Parameters
    ----------
    estimator : classifier
    scaling : {"standard", "non_negative", None}, default="standard"
        Wild values are read as gaps. Each column then loses its median, and is divided by the root
        mean square of its non-zero deviations. "non_negative", for histogram kernels, takes off
        the least value instead.
    sharpness : float, optional
    offsets : ndarray, optional
        These make the probabilities softmax(sharpness x decision values + offsets).
    kinds : dict, optional
        The kind of each column that is used, if the rows come as a table.
    metric : LearnedMetric, optional
        It follows the scaling. Kernel ridge regression then takes its kernel and its penalty.

    Attributes
    ----------
    estimator_ : classifier
    centre_, spread_ : ndarray or None
    metric_ : LearnedMetric or None
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        scaling: Scaling = "standard",
        sharpness: float | None = None,
        offsets: Floats | None = None,
        kinds: Mapping[str, str] | None = None,
        metric: LearnedMetric | None = None,
    ) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.sharpness = sharpness
        self.offsets = offsets
        self.metric = metric
        self.kinds = kinds

    def calibrate(self, X: Input, y: Input) -> Self:
        """Set `sharpness` and `offsets` from rows that `fit` did not see."""
        held = HeldOut.of(self, X, probabilities=False, by_largest=True)
        fitted = held.calibration(column_or_1d(y))
        self.sharpness, self.offsets = fitted.scale, fitted.offsets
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
        return self.probabilities_scaled(self.scaled(X))

    def probabilities_scaled(self, rows: Data) -> Floats:
        if self.sharpness is not None:
            fitted = Calibration(self.sharpness, self.offsets)
            return fitted.probabilities(self.estimator_.decision_function(rows))
        if not hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict(rows)[:, None] == self.classes_, np.float64)
        shares: Floats = self.estimator_.predict_proba(rows)
        return shares


class ScaledRegressor(RegressorMixin, ScaledModel):
    """A regressor that scales its columns and target: the form of `AutoRegressor.best_estimator_`.

    Parameters
    ----------
    estimator : regressor
    scaling, kinds, metric
        As for `ScaledClassifier`. The target is always given mean 0 and variance 1.
    log : bool, default=False
        Whether to model the logarithm of the target, which must be positive.
    smearing : float, default=1.0
        Multiplies the estimates of a `log` model, which would be medians, to make them means.

    Attributes
    ----------
    estimator_ : regressor
    centre_, spread_ : ndarray or None
    target_centre_, target_spread_ : float
    target_range_ : tuple of float
        The limits of an estimate. They keep that of a skewed, positive target from being negative.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        scaling: Scaling = "standard",
        kinds: Mapping[str, str] | None = None,
        log: bool = False,
        smearing: float = 1.0,
        metric: LearnedMetric | None = None,
    ) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.kinds = kinds
        self.log = log
        self.smearing = smearing
        self.metric = metric

    def scaled_target(self, y: Labels) -> Labels:
        return ((np.log(y) if self.log else y) - self.target_centre_) / self.target_spread_

    def restored(self, predictions: Labels) -> Labels:
        estimates = predictions * self.target_spread_ + self.target_centre_
        if self.log:
            estimates = self.smearing * np.exp(estimates.clip(max=700))
        clipped: Labels = estimates.clip(*self.target_range_)
        return clipped

    def _learn_target(self, y: Labels) -> Labels:
        y = numeric_target(y, len(y))
        if self.log and y.min() <= 0:
            raise ValueError(
                f"With log=True the target must be positive, but it reaches {y.min():g}."
            )
        modelled = np.log(y) if self.log else y
        self.target_centre_ = float(modelled.mean())
        self.target_spread_ = float(modelled.std()) or 1.0
        # An exponential would turn a modest extrapolation into an enormous one.
        highest = 4 * float(y.max()) if self.log else np.inf
        self.target_range_ = float(y.min()) / 2 if is_skewed_upward(y) else -np.inf, highest
        return self.scaled_target(y)


def is_skewed_upward(y: Floats) -> bool:
    """Tell whether a target is never negative and has a long upper tail, as prices have."""
    if y.min() < 0 or y.min() == y.max():
        return False
    deviations = (y - y.mean()) / np.ptp(y)
    return bool(np.mean(deviations**3) > 0.75 * np.mean(deviations**2) ** 1.5)
