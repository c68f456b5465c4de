"""The model that `kinlearn train` saves: a tuned model of a table, and the column it predicts."""

from copy import copy
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from kinlearn.auto.explanations import Explained, intervals_of
from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.fitted import forget_derived
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_column
from kinlearn.tables.readers.options import Expectation
from kinlearn.tables.schema import Schema


class TableModel(Explained, BaseEstimator):
    """A model trained on a table. `kinlearn.load` returns one for a file from `kinlearn train`.

    Its methods take a DataFrame, a dict or a list of dicts, whose columns are matched as `kinlearn
    predict` matches those of a file. A model of one text column also takes a list of strings. A
    model of a LIBSVM file takes a matrix, whose first column is index 1, or index 0 if the training
    file used that.

    Parameters
    ----------
    target : Classes or Quantity
        How the predicted column is spelt.
    estimator : ScaledClassifier or ScaledRegressor
        Fitted. It knows the columns, and sees a class as its place among the labels.
    lines : ndarray
        The line of the training file that each training row came from.
    summary : list of str
        What `train` said of the model and its score.
    """

    def __init__(
        self, target: Classes | Quantity, estimator: ScaledModel, lines: Indices, summary: list[str]
    ) -> None:
        self.target = target
        self.estimator = estimator
        self.lines = lines
        self.summary = summary

    @classmethod
    def around(cls, winner: ScaledModel) -> Self:
        """Wrap what `Auto*` chose for a table. Its target has no name, and its lines are rows."""
        if not hasattr(winner, "classes_"):
            return cls(Quantity("", ""), winner, winner.positions_, [])
        coded = copy(winner.estimator_)
        coded.classes_ = np.arange(len(winner.classes_))
        target = Classes("", list(map(str, winner.classes_)))
        return cls(target, copy(winner).adopt(coded), winner.positions_, [])

    def fit(self, X: Input, y: Input) -> Self:
        """Fit the same family and settings to other rows. Nothing is tuned or scored."""
        table, targets = self.schema.align(self.schema.as_table(X)), self._encoded_target(y)
        known = np.flatnonzero(self.target.is_known(targets))
        kinds = self.estimator.kinds or self.schema.features.kinds
        self.estimator = (
            clone(self.estimator).set_params(kinds=kinds).fit(table[known], targets[known])
        )
        self.estimator.positions_, self.lines, self.summary = known, known, []
        forget_derived(self)
        return self

    def predict(self, X: Input) -> Labels:
        """Return a label or a number for each row."""
        predicted = self.estimator.predict(X)
        return self.classes_[predicted] if isinstance(self.target, Classes) else predicted

    def predict_proba(self, X: Input) -> Floats:
        """Return a probability for each of `classes_`."""
        return self.probabilities(self.estimator.scaled(X))

    @available_if(lambda self: isinstance(self.target, Quantity))  # type: ignore[untyped-decorator]
    def predict_interval(self, X: Input, coverage: float = 0.9) -> Floats:
        """Return a lower and an upper bound for each row, as `AutoRegressor` does."""
        return intervals_of(self.estimator, self.estimator.encoded(X), coverage)

    def score(self, X: Input, y: Input, sample_weight: Input = None) -> float:
        """Return the accuracy, in which a label that training never had is an error, or R²."""
        predicted, truth = self.estimator.predict(X), self._encoded_target(y)
        if len(predicted) != len(truth):
            raise ValueError(f"X has {len(predicted):,} rows, but y has {len(truth):,}.")
        if isinstance(self.target, Classes):
            return float(np.average(predicted == truth, weights=sample_weight))
        return float(r2_score(truth, predicted, sample_weight=sample_weight))

    @property
    def classes_(self) -> Labels:
        """The labels: numbers or booleans if all of them are, and otherwise text."""
        if not isinstance(self.target, Classes):
            raise AttributeError("This is a regression model, so it has no classes.")
        return self.target.typed_labels()

    @property
    def feature_names_in_(self) -> Labels:
        """The columns of the training file, less the target."""
        return np.array(self.schema.inputs, dtype=object)

    @property
    def schema(self) -> Schema:
        assert self.estimator.schema_ is not None
        return self.estimator.schema_

    def probabilities(self, scaled: Data) -> Floats:
        """Return the probabilities for scaled rows, with 0 for a class that training lacked."""
        shares = np.zeros((scaled.shape[0], len(self.classes_)))
        shares[:, self.estimator.classes_] = self.estimator.probabilities_scaled(scaled)
        return shares

    def expectation(self, *, with_target: bool) -> Expectation:
        """Return what the readers can expect of a file for this model."""
        schema, kinds = self.schema, self.schema.features.kinds
        names = (*kinds, self.target.name) if schema.header else ()
        is_lone = len(kinds) == 1 and not with_target
        is_text = is_lone and "text" in kinds.values()
        return Expectation(names, schema.header, is_lone, is_text, schema.is_sparse)

    def __repr__(self) -> str:
        return f"TableModel({self.target.name!r}, {self.estimator.estimator!r})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.target, Classes):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    @property
    def _model(self) -> ScaledModel:
        return self.estimator

    def _encoded_target(self, y: Input) -> Labels:
        return self.target.encode(as_column(self.target.name, y), Notes())
