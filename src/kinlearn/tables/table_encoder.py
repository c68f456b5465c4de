"""The command line's column rules, as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from kinlearn.data.arrays import Floats, Input, Labels
from kinlearn.data.checks import check_choice, check_row_order
from kinlearn.data.inputs import holds_strings
from kinlearn.fitted import forget_fit
from kinlearn.metric.targets import as_regression
from kinlearn.tables.columns.features import Columns
from kinlearn.tables.columns.kinds import KINDS, choose_kinds, settled
from kinlearn.tables.columns.learning import learn_encoding
from kinlearn.tables.contents import with_relations
from kinlearn.tables.notes import Notes
from kinlearn.tables.order import read_times
from kinlearn.tables.readers.frames import as_column, as_table, is_table
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turns a table of numbers, dates, categories, text and gaps into scaled numbers.

    It takes a pandas or Polars DataFrame, a list of dicts, or an array with NaN. Identifiers and
    constant columns are left out. `transform` matches columns by name, and raises a `DataWarning`
    for an unreadable cell, an unseen category or a value far outside the training range.

    Parameters
    ----------
    kinds : dict, optional
        "number", "date", "category" or "text", for any column whose kind is not to be worked out.
    drop : list of str, optional
        Columns to leave out.
    supervised : bool, default=False
        Whether to encode texts, and categories of many values, by their effect on `y`, as `Auto*`
        does. `y` is then read as `LearnedMetric` reads it. Otherwise it is ignored.

    Attributes
    ----------
    kinds_ : dict
        The kind of each column that is used.

    Examples
    --------
    >>> rows = [{"mass": "2 kg", "skin": "red"}, {"mass": "500 g", "skin": "green"}] * 2
    >>> encoder = TableEncoder().fit(rows)
    >>> encoder.kinds_
    {'mass': 'number', 'skin': 'category'}
    >>> encoder.get_feature_names_out().tolist()
    ['mass', 'skin_green', 'skin_red']
    """

    def __init__(
        self,
        kinds: Mapping[str, str] | None = None,
        drop: Sequence[str] | None = None,
        *,
        supervised: bool = False,
    ) -> None:
        self.kinds = kinds
        self.drop = drop
        self.supervised = supervised

    def fit(self, X: Input, y: Input = None, groups: Input = None, time: Input = None) -> Self:
        """Settle each column's kind, and learn its encoding."""
        self._fit(X, y, groups, time)
        return self

    def fit_transform(
        self, X: Input, y: Input = None, groups: Input = None, time: Input = None
    ) -> Floats:
        """Fit, and return the features of the training rows.

        If `supervised`, no row's features come from its own target, so they differ from those of
        `transform`. Nor do they come from the targets of its copies, of the others in its one of
        `groups`, or of rows that are not earlier in `time`, which is a date or number for each row.
        """
        return self._fit(X, y, groups, time)

    def _fit(self, X: Input, y: Input, groups: Input, time: Input) -> Floats:
        check_choice("supervised", self.supervised, (True, False))
        forget_fit(self)
        table, targets = read_training_table(self, X, self.kinds, self.drop), None
        if self.supervised:
            check_row_order(X, y=y, groups=groups, time=time)
            targets = as_regression(y, len(table), np.arange(len(table)))
            times = None if time is None else read_times(as_column("time", time))
            check_consistent_length(targets, groups, times)
            labels = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
            table = with_relations(table, labels, groups, times)
        kinds = dict(table.kinds or {})
        encoding = learn_encoding(table, kinds, targets)
        columns = encoding.features
        assert isinstance(columns, Columns)
        rows = columns.encode(table, Notes()) if encoding.seen is None else encoding.seen.rows
        columns, rows = columns.scaled(rows)
        self.kinds_, self.schema_ = kinds, Schema.of(table, columns)
        return rows

    def transform(self, X: Input) -> Floats:
        """Return the features of each row."""
        check_is_fitted(self, "schema_")
        rows: Floats = self.schema_.encode(X, type(self).__name__)
        return rows

    def get_feature_names_out(self, input_features: Input = None) -> Labels:
        """Return a name for each feature, such as `age`, `age_missing` or `colour_red`."""
        check_is_fitted(self, "schema_")
        if input_features is not None:
            given = list(input_features)
            known = list(getattr(self, "feature_names_in_", given))
            if given != known:
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(given) != self.n_features_in_:
                raise ValueError("input_features should have length equal to n_features_in_")
        assert isinstance(self.schema_.features, Columns)
        names: dict[str, None] = {}
        for name in self.schema_.features.feature_names:
            while name in names:
                name += "_"
            names[name] = None
        return np.array(list(names), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = bool(self.supervised)
        return tags


def read_training_table(
    estimator: BaseEstimator,
    X: Input,
    kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] | None = None,
) -> Table:
    """Return `X` with its columns settled, and record their number and names on the estimator."""
    table, notes = as_table(X), Notes.as_warnings()
    labels = list(dict.fromkeys(table.sources))
    estimator.n_features_in_ = len(labels)
    if table.header:
        estimator.feature_names_in_ = np.array(labels, dtype=object)
    given = {_find(table, name): kind for name, kind in (kinds or {}).items()}
    for name, kind in given.items():
        check_choice(f"The kind of {name!r}", kind, KINDS)
    if not (is_table(X) or holds_strings(X)):
        given = dict.fromkeys(table.names, "number") | given
    dropped = {_find(table, name) for name in ([drop] if isinstance(drop, str) else drop or ())}
    sources = zip(table.names, table.sources, strict=True)
    names = [name for name, source in sources if dropped.isdisjoint((name, source))]
    table = settled(table, choose_kinds(table, names, given, notes), notes)
    notes.flush()
    return table


def _find(table: Table, label: object) -> str:
    """A table with no names has the positions of Python, which count from 0."""
    if not table.header and isinstance(label, int) and 0 <= label < len(table.names):
        return table.names[label]
    if str(label) not in (*table.names, *table.sources):
        raise ValueError(f"There is no column {label!r}. {table.suggest(str(label))}")
    return str(label)
