"""An estimator together with all that leads to it: the encoding, repair and scaling of its rows."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import DataWarning, check_choice
from kinlearn.data.forms import dense_width
from kinlearn.data.inputs import has_gaps, holds_strings, read_rows
from kinlearn.data.scaling import Scaling, apply_scaling, column_medians, learn_scaling
from kinlearn.data.targets import numeric_target, target_column
from kinlearn.data.wild import WildCells
from kinlearn.fitted import forget_fit
from kinlearn.metric import LearnedMetric
from kinlearn.metric.targets import indicators
from kinlearn.ridge.base import RidgeMachine
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.columns.features import learn_features
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.schema import Schema
from kinlearn.tuning.calibration import Calibration
from kinlearn.tuning.fitting import Interruptible, fit_by
from kinlearn.tuning.held_out import HeldOut
from kinlearn.tuning.sweeps import Sample


def read_training(estimator: BaseEstimator, X: Input) -> Data:
    """Check numbers or strings, the latter perhaps as a table's only column."""
    return read_rows(estimator, X, "strings" if holds_strings(X) else "vectors", reset=True)


class ScaledModel(Interruptible, BaseEstimator):
    """Rows are `encoded`, and then `transformed`, on their way to `estimator_`."""

    estimator: BaseEstimator
    scaling: Scaling
    kinds: Mapping[str, str] | None
    metric: LearnedMetric | None
    schema_: Schema | None
    metric_: LearnedMetric | None
    medians_: Floats | None
    wild_cells_: WildCells | None
    centre_: Floats | None
    spread_: Floats | None

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn the encoding and the scaling, and then the estimator."""
        return self._warned(self.fit_by(Deadline(), X, y, sample_weight))

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        rows, targets = self.learn(X, y, sample_weight)
        estimator = self._suited(clone(self.estimator))
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        stop = fit_by(estimator, deadline, rows, targets, **weights)
        self.adopt(estimator)
        return stop

    def preprocess(self, sample: Sample) -> Sample:
        """Prepare a fold by its training rows, for any estimator that is fitted there."""
        learned: Self = clone(self)
        return learned._prepared(sample, *learned.learn(sample.X, sample.y, sample.weights))

    def apply(self, sample: Sample) -> Sample:
        """Prepare a fold by what `learn` found on rows that no fold holds out."""
        X, y = self.transformed(self._encoded(sample.X)), self.scaled_target(sample.y)
        return self._prepared(sample, X, y)

    def _prepared(self, sample: Sample, X: Data, y: Labels) -> Sample:
        def wrap(fitted: BaseEstimator) -> BaseEstimator:
            return copy(self).set_params(estimator=clone(fitted)).adopt(fitted)

        X_test = self.transformed(self._encoded(sample.X_test))
        return replace(
            sample, X=X, y=y, X_test=X_test, restore=self.restored, wrap=wrap, suit=self._suited
        )

    def _suited(self, estimator: BaseEstimator) -> BaseEstimator:
        """A metric is learned together with the kernel and the penalty of ridge regression."""
        if self.metric_ is None or not isinstance(estimator, RidgeMachine):
            return estimator
        return estimator.set_params(kernel=self.metric_.kernel_, alpha=self.metric_.alpha_)

    def encoded(self, X: Input) -> Data:
        """Return the rows as features: checked numbers, or strings."""
        check_is_fitted(self, "estimator_")
        return self._encoded(X)

    def transformed(self, rows: Data) -> Data:
        """Return encoded rows as `estimator_` sees them."""
        if self.wild_cells_ is not None:
            rows = self.wild_cells_.repaired(rows)
        if self.centre_ is not None and self.spread_ is not None:
            rows = apply_scaling(rows, self.centre_, self.spread_, self.scaling)
        return rows if self.metric_ is None else self.metric_.transform(rows)

    def scaled(self, X: Input) -> Data:
        """Return the rows as `estimator_` sees them."""
        return self.transformed(self.encoded(X))

    def predict(self, X: Input) -> Labels:
        """Return the class of each row, or its estimate in the target's own unit."""
        return self.predict_scaled(self.scaled(X))

    def predict_scaled(self, rows: Data) -> Labels:
        return self.restored(self.estimator_.predict(rows))

    def adopt(self, fitted: BaseEstimator) -> Self:
        """Take an estimator that was fitted on transformed rows."""
        self.estimator_ = fitted
        if is_classifier(self):
            self.classes_ = fitted.classes_
        return self

    def scaled_target(self, y: Labels) -> Labels:
        """Return the target as `estimator_` sees it."""
        return y

    def restored(self, predictions: Labels) -> Labels:
        """Undo `scaled_target`."""
        return predictions

    def learn(self, X: Input, y: Input, weights: Input = None) -> tuple[Data, Labels]:
        """Learn all but the estimator, and return the rows and the target as it will see them."""
        check_choice("scaling", self.scaling, ("standard", "non_negative", None))
        forget_fit(self)
        self.schema_ = self.medians_ = self.wild_cells_ = self.metric_ = None
        self.centre_ = self.spread_ = None
        if self.kinds is None:
            rows = read_training(self, X)
            self.medians_ = column_medians(rows) if dense_width(rows) else None
        else:
            table = as_table(X)
            self.schema_ = Schema.of(table, learn_features(table, self.kinds, self.scaling))
            rows = self.schema_.features.encode(table, Notes())
        y = self._learn_target(target_column(y, rows.shape[0]))
        if self.scaling is not None and rows.ndim == 2:
            codes = np.unique(y, return_inverse=True)[1] if is_classifier(self) else y
            self.wild_cells_ = WildCells.learn(rows, codes, classifying=is_classifier(self))
            if self.schema_ is None or self.schema_.features.needs_scaling:
                self.centre_, self.spread_ = learn_scaling(self.transformed(rows), self.scaling)
        rows = self.transformed(rows)
        if self.metric is not None:
            columns = indicators(y) if is_classifier(self) else y[:, None]
            self.metric_ = clone(self.metric).fit(rows, columns, weights)
            rows = self.metric_.transform(rows)
        return rows, y

    def learn_wild_cells(self, X: Input, y: Labels) -> None:
        """Find them among more rows than were fitted, so that their like are read as gaps."""
        if self.scaling is not None:
            wild = WildCells.learn(self._encoded(X), y, classifying=False)
            self.wild_cells_ = wild or self.wild_cells_

    def _learn_target(self, y: Labels) -> Labels:
        return y

    def _encoded(self, X: Input) -> Data:
        if self.schema_ is not None:
            return self.schema_.encode(X, type(self).__name__)
        if self.medians_ is not None and has_gaps(X) and np.shape(X)[1] == len(self.medians_):
            gaps = np.isnan(X := np.asarray(X, np.float64))
            row, column = np.argwhere(gaps)[0]
            said = f"Gaps, filled in: {gaps.sum():,} (first on row {row}, in column {column})."
            warnings.warn(said, DataWarning, stacklevel=2)
            X = np.where(gaps, self.medians_, X)
        numbers = hasattr(self, "n_features_in_")
        return read_rows(self, X, "vectors" if numbers else "strings", reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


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
