"""The model that an automatic fit gives: a view of the rows, an estimator, and its calibration."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.auto.family import family_of
from kinlearn.auto.view import View, relative
from kinlearn.conformal.intervals import Intervals
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_number, check_weights, warn_of_data
from kinlearn.data.forms import dense_width
from kinlearn.data.inputs import has_gaps, holds_strings, read_rows
from kinlearn.data.scaling import Scaling
from kinlearn.data.targets import numeric_target, target_column
from kinlearn.fitted import NotKept, derived, forget_fit
from kinlearn.metric import LearnedMetric
from kinlearn.profile.guard import FEWEST_ROWS, Guard, Watch, watched_in_matrix, watched_in_table
from kinlearn.profile.quantiles import Profile
from kinlearn.reasons.explainer import Explainer
from kinlearn.reasons.explanation import Explanation, given_cells
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.contents import with_relations
from kinlearn.tables.order import read_times
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table, distinct_names
from kinlearn.tuning.answers import class_scores
from kinlearn.tuning.calibration import Calibration
from kinlearn.tuning.fitting import Interruptible, fit_by

# The metric may take this share of the time that is left for a fit.
_METRIC_SHARE = 0.2


def read_training(estimator: BaseEstimator, X: Input) -> Data:
    """Check numbers or strings, the latter perhaps as a table's only column."""
    return read_rows(estimator, X, "strings" if holds_strings(X) else "vectors", reset=True)


class ScaledModel(Interruptible, BaseEstimator):
    """Rows are `encoded`, and then mapped by `view_`, on their way to `estimator_`."""

    view_: View
    # These come from held-out answers, so only a model that a search has built has them.
    importances_: Floats | None = None
    intervals_: Intervals | None = None
    profile_: Profile | None = None
    # A regressor has these as parameters. Classes are learned as they are.
    log: bool = False
    cap: tuple[float, float] | None = None
    trend: bool = False

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn the encoding and the scaling, and then the estimator."""
        stop = self.fit_by(Deadline(), X, y, sample_weight)
        self.view_ = self.view_.finished()
        return self._warned(stop)

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        forget_fit(self)
        rows = read_training(self, X) if self.kinds is None else as_table(X)
        n_rows = len(rows) if isinstance(rows, Table) else rows.shape[0]
        y = (target_column if is_classifier(self) else numeric_target)(y, n_rows)
        weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
        if isinstance(rows, Table) and rows.relations is None:
            times = read_times(rows.column(self.time)) if self.time in rows.columns else None
            rows = with_relations(replace(rows, kinds=self.kinds), y, times=times)
        view = View.learn(self, deadline.share(_METRIC_SHARE), rows, y, weights)
        return self.fit_in(view, deadline, rows, y, weights)

    def fit_in(
        self, view: View, deadline: Deadline, rows: Input, y: Labels, weights: Input
    ) -> Stop:
        """Fit the estimator to checked rows, as a view that has been learned shows them."""
        estimator, mapped = view.suited(clone(self.estimator)), view.mapped(view.encoded(rows))
        weighted = {} if weights is None else {"sample_weight": relative(weights)}
        stop = fit_by(estimator, deadline, mapped, view.modelled(y, mapped), **weighted)
        self.view_, self.estimator_ = view, estimator
        return stop

    def having(self, **parts: Any) -> Self:
        """Return a copy in which these parameters, or fitted parts, are replaced."""
        model = copy(self)
        model.__dict__.update(parts)
        return model

    @property
    def metric_(self) -> LearnedMetric | None:
        return self.view_.metric

    @property
    def schema(self) -> Schema:
        """The columns of a model that is known to be of a table."""
        assert self.view_.schema is not None
        return self.view_.schema

    def encoded(self, X: Input) -> Data:
        """Return the rows as features, with a warning for each fault, or column that has moved."""
        check_is_fitted(self, "estimator_")
        rows = self._read(X)
        if rows.shape[0] >= FEWEST_ROWS:
            guard = self.guard()
            guard.add(rows)
            for alarm in guard.alarms():
                warn_of_data(alarm.text)
        return rows

    def _read(self, X: Input) -> Data:
        if self.view_.schema is not None:
            return self.view_.schema.encode(X, type(self).__name__)
        if self.view_.filler is None:
            return read_rows(self, X, "strings" if holds_strings(X) else "vectors", reset=False)
        rows = read_rows(self, X, "vectors with gaps" if has_gaps(X) else "vectors", reset=False)
        if dense_width(rows):
            rows, gaps = self.view_.filler.fill(rows)
            if gaps.any():
                row, column = np.argwhere(gaps)[0]
                where = f"first on row {row}, in column {column}"
                warn_of_data(f"Gaps or placeholders, filled in: {gaps.sum():,} ({where}).")
        return rows

    def scaled(self, X: Input) -> Data:
        """Return the rows as `estimator_` sees them."""
        rows = self.encoded(X)
        return self.view_.mapped(rows)

    def predict(self, X: Input) -> Labels:
        """Return the class of each row, or its estimate in the target's own unit."""
        predictions: Labels = self.predict_scaled(self.scaled(X))
        return predictions

    def answers(self, features: Data) -> Floats:
        """Return the probability of each class for encoded rows, or their estimates as a column."""
        rows = self.view_.mapped(features)
        if is_classifier(self):
            return np.asarray(self.probabilities_scaled(rows))
        return np.asarray(self.predict_scaled(rows)[:, None])

    def explanation(self, features: Data, table: Table | None) -> Explanation:
        """Return the reasons for encoded rows. `table` has their cells, under the model's names."""
        explainer, answers = self._explainer, self.answers(features)
        outputs, classes = np.full(len(answers), answers.shape[1] - 1), None
        if is_classifier(self):
            outputs = self.choices(answers) if len(self.classes_) > 2 else outputs
            classes = self.classes_[outputs]
        values = explainer.values(self.answers, features, answers, outputs)
        base = explainer.base(self.answers, features)[outputs]
        cells = given_cells(features, self.view_.schema, table)
        return Explanation(values, base, self._column_names, cells, classes)

    def guard(self) -> Guard:
        """Return a guard for one batch."""
        return Guard(self._watched)

    @property
    def _column_names(self) -> list[str]:
        if self.view_.schema is not None:
            return self.schema.inputs
        return distinct_names([""] * vars(self).get("n_features_in_", 1))

    @derived
    def _explainer(self) -> Explainer:
        if self.profile_ is None:
            raise NotKept(
                "This model was saved by an older kinlearn, which kept no record of its columns to "
                "give reasons by. Train it again."
            )
        origins, n_columns = self.view_.origins(len(self._column_names))
        is_linear = family_of(self.estimator_).explains_by == "terms"
        n_kept = 0 if is_linear else self.profile_.n_rows
        return Explainer.of(self.answers, self.profile_.quantiles, origins, n_columns, n_kept)

    @derived
    def _watched(self) -> list[Watch]:
        profile, shares, view = self.profile_, self.importances_, self.view_
        if profile is None or shares is None:
            return []
        if view.schema is not None:
            return watched_in_table(profile, view.schema, shares, self.time)
        if view.filler is not None:
            return watched_in_matrix(profile, view.filler, shares, self._column_names)
        return []

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(eq=False, repr=False)
class ScaledClassifier(ClassifierMixin, ScaledModel):
    """A classifier that scales its columns first: the form of `AutoClassifier.best_estimator_`.

    Parameters
    ----------
    estimator : classifier
    scaling : {"standard", "non_negative", None}, default="standard"
        Each column loses its median, and is divided by the root mean square of its non-zero
        deviations. Far values take no part in that, and are squashed. "non_negative", for histogram
        kernels, takes off the least value instead.
    sharpness : float, optional
    offsets : ndarray, optional
        These make the probabilities softmax(sharpness x the estimator's scores + offsets).
    kinds : dict, optional
        The kind of each column that is used, if the rows come as a table.
    metric : LearnedMetric, optional
        It follows the scaling. Kernel ridge regression then takes its kernel and its penalty.
    time : str, optional
        What orders the rows. A column of that name is never squashed.
    class_weights : ndarray, optional
        The class is the one whose probability times its weight is largest. By default it is the
        estimator's own choice.
    threshold : float, optional
        In place of that, the second of two classes is chosen where its probability is this or more.
    mixing : ndarray, optional
        A matrix that the scores are first multiplied by, so that each can draw on the others.

    Attributes
    ----------
    estimator_ : classifier
    metric_ : LearnedMetric or None
    """

    estimator: BaseEstimator
    scaling: Scaling = "standard"
    sharpness: float | None = None
    offsets: Floats | None = None
    kinds: Mapping[str, str] | None = None
    metric: LearnedMetric | None = None
    time: str | None = None
    class_weights: Floats | None = None
    threshold: float | None = None
    mixing: Floats | None = None

    @property
    def classes_(self) -> Labels:
        classes: Labels = self.estimator_.classes_
        return classes

    def decision_function(self, X: Input) -> Floats:
        """Return the estimator's score for each class, or for two classes the second's lead."""
        rows = self.scaled(X)
        scores = class_scores(self.estimator_, rows)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Input) -> Floats:
        """Return the probability of each class, in the order of `classes_`."""
        return self.probabilities_scaled(self.scaled(X))

    def probabilities_scaled(self, rows: Data) -> Floats:
        if self.sharpness is None:
            return np.asarray(self.estimator_.predict_proba(rows))
        return self.calibrated(class_scores(self.estimator_, rows))

    def calibrated(self, scores: Floats) -> Floats:
        """Return the probabilities that the estimator's scores stand for."""
        assert self.sharpness is not None
        mixed = scores if self.mixing is None else scores @ self.mixing
        return Calibration(self.sharpness, self.offsets).probabilities(mixed)

    def predict_scaled(self, rows: Data) -> Labels:
        if self.class_weights is None and self.threshold is None:
            return np.asarray(self.estimator_.predict(rows))
        return self.classes_[self.choices(self.probabilities_scaled(rows))]

    def choices(self, probabilities: Floats) -> Indices:
        """Return the place of the class that each row is given."""
        if self.threshold is not None and probabilities.shape[1] == 2:
            return (probabilities[:, 1] >= self.threshold).astype(np.int64)
        places: Indices = (probabilities * np.asarray(self.class_weights)).argmax(axis=1)
        return places


@dataclass(eq=False, repr=False)
class ScaledRegressor(RegressorMixin, ScaledModel):
    """A regressor that scales its columns and target: the form of `AutoRegressor.best_estimator_`.

    Parameters
    ----------
    estimator : regressor
    scaling, kinds, metric, time
        As for `ScaledClassifier`. The target is always given mean 0 and variance 1.
    log : bool, default=False
        Whether to model the logarithm of the target, which must be positive.
    cap : tuple of float, optional
        The estimator sees no target outside these limits.
    smearing, shift : float
        An estimate is multiplied by the first, and the second is added. They make estimates add up
        to the targets, where those would be medians or would leave out what lies beyond the cap.
    trend : bool, default=False
        Whether a model with a `metric` takes a straight line in `time` off the target first.

    Attributes
    ----------
    estimator_ : regressor
    metric_ : LearnedMetric or None
    """

    estimator: BaseEstimator
    scaling: Scaling = "standard"
    kinds: Mapping[str, str] | None = None
    log: bool = False
    smearing: float = 1.0
    metric: LearnedMetric | None = None
    time: str | None = None
    cap: tuple[float, float] | None = None
    shift: float = 0.0
    trend: bool = False

    def predict_scaled(self, rows: Data) -> Floats:
        assert self.view_.target is not None
        estimates = self.view_.restored(self.estimator_.predict(rows), rows)
        return self.view_.target.corrected(estimates, self.smearing, self.shift)

    def bounds(self, features: Data, coverage: float) -> Floats:
        """Return a prediction interval for each encoded row."""
        if not 0 < check_number("coverage", coverage) < 1:
            raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
        if self.intervals_ is None or (target := self.view_.target) is None:
            raise ValueError("There were too few rows, or too little time, to measure errors.")
        estimates = target.scaled(self.predict_scaled(self.view_.mapped(features)))
        widths = self.intervals_.half_widths(features, estimates, coverage)
        bounds = target.restored(np.column_stack([estimates - widths, estimates + widths]))
        return bounds if self.log else bounds.clip(min=target.limits[0])
