"""An estimator together with all that leads to it: the encoding, repair and scaling of its rows."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import DataWarning, check_choice
from kinlearn.data.forms import dense_width
from kinlearn.data.inputs import has_gaps, holds_strings, read_rows
from kinlearn.data.scaling import Scaling, apply_scaling, column_medians, learn_scaling
from kinlearn.data.targets import target_column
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
from kinlearn.tuning.fitting import Interruptible, fit_by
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
