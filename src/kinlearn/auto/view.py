"""All that is learned of the rows before an estimator sees them."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from kinlearn.auto.family import family_of
from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.checks import check_choice
from kinlearn.data.forms import dense_width
from kinlearn.data.gaps import Filler
from kinlearn.data.scaling import Scaler
from kinlearn.data.target_scale import TargetScale
from kinlearn.data.trend import Trend
from kinlearn.metric import LearnedMetric
from kinlearn.metric.targets import indicators
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.features import Columns, LoneText, TermColumn
from kinlearn.tables.columns.learning import Encoding, Seen, learn_encoding
from kinlearn.tables.notes import Notes
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table
from kinlearn.tuning.sweeps import Sample

# An exponential turns a modest extrapolation into an enormous one, and each feature adds its own.
# So unless the target may grow with time, an estimate from a log scale may pass the largest target
# by this many times that target, over the number of features.
_HEADROOM = 9


@dataclass(frozen=True, eq=False)
class View:
    """A table is encoded by `schema`, and an array's gaps are filled by `filler`. The features then
    pass through `scaler` and `metric`. A numeric target is held within `cap`, and put on the scale
    `target`. A `trend` along the feature `time_feature` is taken off it. A step that is None is
    left out. Until the model is finished, `seen` has the out-of-fold features of its training rows.
    """

    schema: Schema | None = None
    filler: Filler | None = None
    scaler: Scaler | None = None
    metric: LearnedMetric | None = None
    target: TargetScale | None = None
    cap: tuple[float, float] | None = None
    time_feature: int | None = None
    trend: Trend | None = None
    seen: Seen | None = None

    @classmethod
    def learn(
        cls,
        recipe: Any,
        deadline: Deadline,
        X: Data | Table,
        y: Labels,
        weights: Floats | None,
        encoding: Encoding | None = None,
    ) -> Self:
        """Learn the steps that a `ScaledClassifier` or `ScaledRegressor` asks for.

        Several recipes may share a table's `encoding`, as `encoding_for` gave it.
        """
        check_choice("scaling", recipe.scaling, ("standard", "non_negative", None))
        view, as_given, is_time, is_scaled = cls(), np.array(False), np.array(False), True
        if isinstance(X, Table):
            encoding = encoding or encoding_for(recipe, deadline, X, y, weights)
            features = encoding.features
            view = cls(Schema.of(X, features), seen=encoding.seen)
            is_scaled = not isinstance(features, LoneText | TermColumn)
            if isinstance(features, Columns):
                is_named = np.array([name == recipe.time for name in features.origins])
                kinds = np.array(list(map(features.kinds.get, features.origins)))
                as_given = features.as_given & (recipe.scaling == "standard")
                is_time = is_named | (kinds == "date")
                runs_on = np.flatnonzero(is_named & np.isin(kinds, ("date", "number"))).tolist()
                view = replace(view, time_feature=next(iter(runs_on), None))
        elif dense_width(X):
            view = cls(filler=Filler.learn(X))
        rows = view.encoded(X) if is_scaled else None
        if recipe.scaling is not None and rows is not None and rows.ndim == 2:
            scaler = Scaler.learn(rows, recipe.scaling, as_given, is_time)
            # A metric gives far values a bin of their own.
            view = replace(view, scaler=scaler if recipe.metric is None else scaler.unmarked())
        if not is_classifier(recipe):
            capped = y if recipe.cap is None else y.clip(*recipe.cap)
            may_grow = recipe.time is not None or bool(is_time.any())
            width = 1 if rows is None or rows.ndim != 2 else rows.shape[1]
            growth = math.inf if may_grow else 1 + _HEADROOM / width
            target = TargetScale.learn(capped, log=recipe.log, growth=growth)
            view = replace(view, target=target, cap=recipe.cap)
        if recipe.metric is None:
            return view
        scaled, trend = view.mapped(rows), None
        targets = indicators(y) if is_classifier(recipe) else view.modelled(y, scaled)[:, None]
        if recipe.trend and view.time_feature is not None:
            trend = Trend.learn(scaled, targets[:, 0], weights, view.time_feature)
            targets = targets - trend.along(scaled)[:, None]
        metric = clone(recipe.metric).fit_unchecked(deadline, scaled, targets, weights)
        return replace(view, metric=metric, trend=trend)

    def finished(self) -> Self:
        """Return the view without what it remembers of the training rows."""
        return replace(self, seen=None)

    def encoded(self, X: Data | Table) -> Data:
        """Return the features of training rows, whose faults have been reported."""
        if self.schema is None:
            return X
        features = self.schema.features
        return features.encode(X, Notes()) if self.seen is None else self.seen.encode(features, X)

    def mapped(self, rows: Data) -> Data:
        """Return features as the estimator sees them."""
        scaled = rows if self.scaler is None else self.scaler.transform(rows)
        mapped = scaled if self.metric is None else self.metric.mapped(scaled)
        return mapped if self.trend is None else self.trend.carried(mapped, scaled)

    def modelled(self, y: Labels, mapped: Data) -> Labels:
        """Return the target of some mapped rows as the estimator sees it."""
        if self.target is None:
            return y
        scaled = self.target.scaled(y if self.cap is None else y.clip(*self.cap))
        return scaled if self.trend is None else scaled - self.trend.of(mapped)

    def restored(self, predictions: Labels, mapped: Data) -> Labels:
        """Undo `modelled`, but for the cap."""
        if self.target is None:
            return predictions
        trend = 0 if self.trend is None else self.trend.of(mapped)
        return self.target.restored(predictions + trend)

    def suited(self, estimator: BaseEstimator) -> BaseEstimator:
        """Give an unfitted estimator whatever was learned for it along with the metric."""
        if self.metric is None:
            return estimator
        return family_of(estimator).suited(estimator, self.metric)

    def prepared(self, sample: Sample) -> Sample:
        """Preprocess a fold."""
        X, X_test = (self.mapped(self.encoded(rows)) for rows in (sample.X, sample.X_test))
        y, restore = self.modelled(sample.y, X), partial(self.restored, mapped=X_test)
        sample = replace(sample, X=X, y=y, weights=relative(sample.weights), X_test=X_test)
        return replace(sample, restore=restore, suit=self.suited)

    def origins(self, width: int) -> tuple[Indices, int]:
        """Return the given column that each feature comes from, and the number of those."""
        if self.schema is None:
            return np.arange(width), width
        return self.schema.origins, len(self.schema.inputs)


def relative(weights: Floats | None) -> Floats | None:
    """Return weights of mean 1, as an estimator sees them. Their unit would move its penalty."""
    return None if weights is None else weights / weights[weights > 0].mean()


def encoding_for(
    recipe: Any, deadline: Deadline, table: Table, y: Labels, weights: Floats | None
) -> Encoding:
    """Learn a table's encoding, from the target as the recipe's `cap` and `log` leave it."""
    if is_classifier(recipe):
        targets = indicators(y)
    else:
        capped = y if recipe.cap is None else y.clip(*recipe.cap)
        targets = TargetScale.learn(capped, log=recipe.log).scaled(capped)[:, None]
    return learn_encoding(table, recipe.kinds, targets, weights, deadline)
