"""The course of an automatic fit, for classes and for targets alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, cast
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.auto.arguments import check_options, read_arguments, read_truth
from kinlearn.auto.building import build, compacted
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.entries import plan_race
from kinlearn.auto.family import family_of, search_among
from kinlearn.auto.judging import with_probabilities
from kinlearn.auto.leaderboard import Leaderboard, Standing, standings
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.recommendation import recommend
from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels, is_dask
from kinlearn.data.checks import check_integer
from kinlearn.fitted import NotKept, derived, forget_fit
from kinlearn.reasons import Explanation
from kinlearn.resources import thread_count
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.notes import Notes, listed
from kinlearn.tables.table import Table
from kinlearn.teams import at_most
from kinlearn.tuning.answers import Answers
from kinlearn.tuning.fitting import Interruptible

Progress = Callable[[str], object] | None

# A class is said never to be predicted only if so many held-out rows had it.
_FEWEST_MISSED = 5

# The rows of each model whose estimator keeps none. They are held here so as never to be saved.
_training_rows: WeakKeyDictionary[object, Data | Table] = WeakKeyDictionary()


class AutoModel(Interruptible, BaseEstimator):
    """What `AutoClassifier` and `AutoRegressor` share."""

    best_estimator_: ScaledModel
    standings_: list[Standing]
    # What the command line needs: how the target is named and spelt, where each fitted row stood in
    # its file, and what `train` said of the model.
    target_: Classes | Quantity
    lines_: Indices
    summary_: list[str]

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
            A pandas or Polars frame may hold words, dates, text and gaps, and an array NaN. A Dask
            DataFrame is fitted where it lies, and takes Dask Series as the other arguments.
        y : array-like
        groups : array-like, optional
            Rows of one group stay on one side of every fold.
        progress : callable, optional
            Called with a line of text each time a candidate has been scored.
        sample_weight : array-like, optional
            How much each row counts, in fitting and in scoring. Only their ratios matter.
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
        check_options(self)
        forget_fit(self)
        notes = Notes.as_warnings()
        with at_most(thread_count(self.n_jobs)):
            if is_dask(X):
                from kinlearn.streaming.dask_frames import fit_frame

                fit_frame(self, X, y, groups, progress, sample_weight, time, notes)
                return Stop.CONVERGED
            dataset, cv = read_arguments(self, X, y, groups, sample_weight, time, notes)
            return self.fit_dataset(dataset, deadline, notes, progress, cv)

    def fit_dataset(
        self,
        dataset: Dataset,
        deadline: Deadline,
        notes: Notes,
        progress: Progress = None,
        cv: Any = None,
    ) -> Stop:
        """Race the families, and build the winner. Python and the command line both come here."""
        race, entrants, absent = plan_race(self, cv, dataset, deadline, progress)
        winner, board = standings(race, race.run(entrants), entrants, absent)
        model = cast(ScaledModel, board[0].estimator)
        rows, stop = np.arange(0), Stop.CONVERGED
        if self.refit:
            model, rows, stop = build(model, winner, race)
            if len(rows) < len(dataset):
                note = f"{board[0].note}; there was time to fit only {len(rows):,} rows"
                board[0] = replace(board[0], note=note)
            if self.compact:
                model, rows = compacted(model, dataset, deadline), rows[:0]
        if dataset.classifying:
            self.classes_ = np.unique(dataset.y)
            _remark_on_missed_classes(winner.model, winner.result.answers, notes)
        if isinstance(table := dataset.X, Table):
            self.kinds_, self.likely_leaks_ = dict(table.kinds or {}), list(dataset.leaks)
            if table.target is not None:
                self.feature_names_in_ = np.array(model.schema.inputs, dtype=np.object_)
                self.n_features_in_ = len(self.feature_names_in_)
        self.best_estimator_, self.best_family_ = model, board[0].family
        self.best_params_, self.best_score_ = board[0].params, board[0].score
        self.standings_, self.time_, self.summary_ = board, dataset.time, []
        self.recommendation_ = recommend(len(dataset), race.width)
        self.target_, self.cut_short_ = dataset.target, race.cut_short
        self.fitted_rows_, self.lines_ = dataset.positions[rows], dataset.lines[rows]
        _training_rows.pop(self, None)
        if len(rows) and family_of(model.estimator_).kept_rows is None:
            _training_rows[self] = dataset.take(rows).X
        return stop

    def predict(self, X: Input) -> Labels:
        """Return the predictions of the best model. `X` may be a dict, for one row."""
        if is_dask(X):
            empty = vars(self._model.estimator_).get("classes_", np.zeros(0))[:0]
            return self._lazily(self.predict, X, empty, ["prediction"])
        return self._model.predict(X)

    @property
    def leaderboard_(self) -> Leaderboard:
        """A line for each family, the winner first. It prints as a table."""
        return Leaderboard(self.standings_)

    @property
    def feature_importances_(self) -> Floats:
        """One for each column as it was given. They add up to 1.

        Each is the rise in held-out squared error when that column is shuffled. With over 150
        columns, it is the variance of the predictions that the column alone accounts for.
        """
        return np.asarray(self.explained("importances").importances_)

    def explain(self, X: Input) -> Explanation:
        """Return how far each column moved each prediction, as sampled Shapley values.

        A row's `values` and its one of `base_values` add up to its prediction. For a classifier
        that is the probability of the second of two classes, or else of the predicted class.

        Rows are set against synthetic ones, drawn from each column's quantiles and shares, with
        empty text. Wide sparse rows are set against zeros. A row gets the same reasons at every
        call, whatever else is in `X`.

        Returns
        -------
        kinlearn.reasons.Explanation
            Its `values` have a column for each of `feature_names_in_`.
        """
        check_is_fitted(model := self._model, "estimator_")
        if (schema := model.view_.schema) is None:
            return model.explanation(model.encoded(X), None)
        table = schema.as_table(X)
        return model.explanation(model.encoded(table), schema.align(table))

    def similar_rows(self, X: Input, n: int = 5) -> tuple[Floats, Indices]:
        """Return the distances and the positions of the `n` training rows most like each query.

        It looks among the rows that the model keeps: all of them, the support vectors or the
        landmarks. If those are fewer than `n`, it gives them all. A linear model keeps its rows
        only until it is saved or pickled, and a compact one keeps none.
        """
        model = self.explained("positions of its rows")
        distances, places = self.similar_places(model.scaled(X), n)
        return distances, self.fitted_rows_[places]

    def similar_places(self, scaled: Data, n: int) -> tuple[Floats, Indices]:
        """Do the same for scaled rows, and give places among the rows that were fitted."""
        search, places = self._kept_rows
        count = min(check_integer("n", n, at_least=1), search.n_samples_fit_)
        distances, found = search.kneighbors(scaled, count)
        return distances, found if places is None else places[found]

    @property
    def _model(self) -> ScaledModel:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def explained(self, what: str) -> ScaledModel:
        """Return the fitted winner, unless it comes from a file too old to have kept `what`."""
        check_is_fitted(self._model, "estimator_")
        if self._model.importances_ is None:
            raise NotKept(
                f"This model was saved by kinlearn 0.1, which kept no {what}. Train it again."
            )
        return self._model

    @derived
    def _kept_rows(self) -> tuple[Any, Indices | None]:
        if self.compact:
            raise ValueError("A compact model keeps no training rows. Ask it for reasons instead.")
        view, estimator = self._model.view_, self._model.estimator_
        if kept_rows := family_of(estimator).kept_rows:
            return kept_rows(estimator)
        if self not in _training_rows:
            raise ValueError(
                f"Once saved, a {type(estimator).__name__} keeps no training rows. "
                "`feature_importances_` says what it goes by."
            )
        return search_among(view.mapped(view.encoded(_training_rows[self]))), None

    def _lazily(
        self, answer: Callable[[Any], Labels], X: Any, empty: Labels, names: list[Any]
    ) -> Labels:
        """Return the answers for a Dask frame as another, with `names` for its columns."""
        from kinlearn.streaming.dask_frames import lazily

        return cast(Labels, lazily(answer, X, empty, names))

    def _beside_the_truth(self, X: Input, y: Input) -> tuple[Labels, Labels]:
        predicted = self.predict(X)
        if is_dask(X):
            X, y, predicted = None, np.asarray(y), np.asarray(predicted)
        return read_truth(X, y, predicted, self.target_, vars(self).get("classes_"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _remark_on_missed_classes(model: Any, folds: Sequence[Answers], notes: Notes) -> None:
    if not folds:
        return
    answers = with_probabilities(model, Answers.joined(folds))
    missed = [c for c in answers.never_predicted() if np.sum(answers.y == c) >= _FEWEST_MISSED]
    if missed:
        names = listed([str(label) for label in np.asarray(answers.classes)[missed]])
        notes.warn(
            f"On held-out rows the model never predicts {names}. "
            'Give class_weight="balanced", or for two classes another threshold.'
        )
