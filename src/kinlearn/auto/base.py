"""The course of an automatic fit, for classes and for targets alike."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from kinlearn.auto.choice import Choice
from kinlearn.auto.choosing import choose
from kinlearn.auto.examples import Examples, tamed
from kinlearn.auto.explanations import Explained
from kinlearn.auto.leaderboard import Leaderboard, Standing
from kinlearn.auto.request import Request
from kinlearn.auto.scaled_model import ScaledModel, read_training
from kinlearn.backends import backend_for
from kinlearn.data.arrays import Floats, Indices, Input, Labels, from_tensor
from kinlearn.data.checks import (
    check_choice,
    check_integer,
    check_number,
    check_one_kind,
    check_weights,
)
from kinlearn.data.inputs import has_gaps
from kinlearn.fitted import forget_fit
from kinlearn.kernels.names import as_kernel
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.leaks import likely_leaks
from kinlearn.tables.notes import Notes
from kinlearn.tables.order import is_in_order, ordering_date, read_times
from kinlearn.tables.readers.frames import as_column, date_index, is_table
from kinlearn.tables.table import Table
from kinlearn.tables.table_encoder import read_training_table
from kinlearn.tuning.fitting import Interruptible

Progress = Callable[[str], object] | None


class AutoModel(Explained, Interruptible, BaseEstimator):
    """A subclass supplies `_read_targets`."""

    standings_: list[Standing]

    def fit(
        self,
        X: Input,
        y: Input,
        groups: Input = None,
        progress: Progress = None,
        *,
        sample_weight: Input = None,
        time: Input = "auto",
    ) -> Self:
        """Tune every family, and fit the best on all the rows.

        Parameters
        ----------
        X : DataFrame, list of dicts, dense rows, sparse rows or strings
            A pandas or Polars frame may hold words, dates, text and gaps, and an array NaN.
        y : array-like
        groups : array-like, optional
            Rows of one group stay on one side of every fold.
        progress : callable, optional
            Called with a line of text each time a candidate has been scored.
        sample_weight : array-like, optional
            How much each row counts, in fitting and in scoring.
        time : str, array-like or None, default="auto"
            A column, or a date or number for each row. Candidates are then scored on later rows
            than they were trained on. "auto" looks for a date column, or a date index, that the
            rows are in the order of. None, or a splitter as `cv`, turns this off.
        """
        deadline = Deadline.after(self.time_limit)
        return self._warned(self.fit_by(deadline, X, y, groups, progress, sample_weight, time))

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
        """Fit, with `deadline` in place of `time_limit`. Return why the winner's refit ended."""
        self._check_parameters()
        forget_fit(self)
        given = self._read(X, y, groups, sample_weight, time)
        examples = self._screened(given)
        choice = self.search(examples, deadline, progress, cv=self._splits(X, given, examples))
        kept, stop = choice.examples.take(choice.affordable), Stop.CONVERGED
        if self.refit:
            model, stop = choice.fit(kept, deadline)
        else:
            model = choice.unfitted()
        best = choice.board[0]
        self.standings_, self.recommendation_ = choice.board, choice.recommendation
        self.best_family_ = best.family
        self.best_params_ = best.params
        self.best_score_ = best.score
        self.best_estimator_, self.fitted_rows_ = model, kept.positions[: len(kept) * self.refit]
        return stop

    def search(
        self, examples: Examples, deadline: Deadline, progress: Progress = None, **changes: Any
    ) -> Choice:
        """Tune every family on examples that have been checked, and fit nothing more."""
        self._check_parameters()
        settings = self.get_params(deep=False) | changes
        del settings["time_limit"]
        return choose(Request(is_classifier(self), **settings), examples, deadline, progress)

    def predict(self, X: Input) -> Labels:
        """Return the predictions of the best model. `X` may be a dict, for one row."""
        rows = self._queries(X)
        return self._model.predict(rows)

    @property
    def leaderboard_(self) -> Leaderboard:
        """A line for each family, the winner first. It prints as a table."""
        return Leaderboard(self.standings_)

    @abstractmethod
    def _read_targets(self, y: Input, weights: Floats) -> tuple[Labels, Indices]:
        """Return `y` once checked, and the strata that folds keep in proportion."""

    @property
    def _model(self) -> ScaledModel:
        check_is_fitted(self, "best_estimator_")
        model: ScaledModel = self.best_estimator_
        return model

    def _queries(self, X: Input) -> Input:
        """A model of an array checks a frame's names here, since its winner never saw them."""
        X = from_tensor(X)
        if getattr(self._model, "schema_", None) is None and hasattr(X, "columns"):
            if hasattr(self, "n_features_in_"):
                validate_data(self, X, reset=False, skip_check_array=True)
            return np.asarray(X)
        return X

    def _read(self, X: Input, y: Input, groups: Input, weights: Input, time: Input) -> Examples:
        X, groups = from_tensor(X), from_tensor(groups)
        as_columns = is_table(X) or has_gaps(X)
        rows = read_training_table(self, X) if as_columns else read_training(self, X)
        n_rows = len(rows) if isinstance(rows, Table) else rows.shape[0]
        counts = check_weights(weights, n_rows)
        targets, strata = self._read_targets(y, counts)
        if isinstance(groups, str):
            raise ValueError(
                f"groups takes a value for each row, such as X[{groups!r}], not a name."
            )
        if groups is not None:
            check_consistent_length(targets, groups := column_or_1d(groups))
            check_one_kind("groups", groups)
        self.time_, times = self._read_times(X, rows, time)
        check_consistent_length(targets, times)
        given = None if weights is None or (counts == 1).all() else counts
        return Examples(rows, targets, strata, np.arange(n_rows), given, groups, times)

    def _screened(self, examples: Examples) -> Examples:
        """Leave out the rows that count for nothing or would mislead, and look for leaks."""
        notes, classifying = Notes.as_warnings(), is_classifier(self)
        if examples.weights is not None:
            examples = examples.take(np.flatnonzero(examples.weights))
        examples = tamed(examples, notes, classifying=classifying)
        if isinstance(table := examples.X, Table):
            values = examples.strata if classifying else examples.y
            self.kinds_ = dict(table.kinds or {})
            self.likely_leaks_ = likely_leaks(table, values, notes, classifying=classifying)
        return examples

    def _splits(self, X: Input, given: Examples, kept: Examples) -> Any:
        """Return `cv`. A splitter counts rows as they were given, so its splits are renumbered."""
        if self.cv is None or isinstance(self.cv, int | np.integer):
            return self.cv
        places = np.full(len(given), -1)
        places[kept.positions] = np.arange(len(kept))
        splits = check_cv(self.cv).split(X, given.y, given.groups)
        return [tuple(part[part >= 0] for part in (places[a], places[b])) for a, b in splits]

    def _read_times(self, X: Input, rows: Input, time: Input) -> tuple[str | None, Floats | None]:
        """Return the name of what orders the rows, and its values."""
        if time is None:
            return None, None
        if not isinstance(time, str):
            return "time", read_times(as_column("time", time))
        if not isinstance(rows, Table):
            if time != "auto":
                raise ValueError(f"time names a column, {time!r}, but X has no named columns.")
            return None, None
        if time != "auto":
            return time, read_times(rows.column(rows.find(time)))
        if not (self.cv is None or isinstance(self.cv, int | np.integer)):
            return None, None
        if name := ordering_date(rows):
            return name, read_times(rows.column(name))
        index = date_index(X)
        return ("index", index) if index is not None and is_in_order(index) else (None, None)

    def _check_parameters(self) -> None:
        """Check these now, or their errors would be reported as families that do not suit."""
        check_choice("scale", self.scale, (True, False))
        check_choice("refit", self.refit, (True, False))
        backend_for(self.n_jobs, self.device)
        if self.C is not None:
            check_number("C", self.C, above=0)
        if self.gamma is not None:
            check_number("gamma", self.gamma, above=0)
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors, at_least=1)
        if self.kernel is not None and as_kernel(self.kernel).takes == "matrix":
            raise ValueError("The kernel cannot be precomputed: the search needs the rows.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
