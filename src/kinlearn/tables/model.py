"""The model that `kinlearn train` saves: an estimator, and all that leads from a table to it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.tables.columns.features import Features, SparseColumns
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.notes import Notes, counted, listed
from kinlearn.tables.readers.options import Expectation
from kinlearn.tables.readers.reading import from_frame
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Notation, Table, as_cells


@dataclass(frozen=True, eq=False)
class TableModel:
    """A model trained on a table. `kinlearn.load` returns one for a file from `kinlearn train`.

    Attributes
    ----------
    names : list of str
        Every column of the training file, in order.
    header : bool
        Whether that file named them. If not, columns are matched by position.
    missing : tuple of str
        The texts that stand for a gap.
    features, target
        How the columns become the estimator's X and y.
    estimator : ScaledClassifier or ScaledRegressor
    lines : ndarray
        The line of the training file that each training row came from.
    """

    names: list[str]
    header: bool
    missing: tuple[str, ...]
    features: Features = field(repr=False)
    target: Classes | Quantity
    estimator: Any
    lines: Indices = field(repr=False)

    def predict(self, X: Input) -> Labels:
        """Return a label or a number for each row.

        Parameters
        ----------
        X : DataFrame
            Its columns are matched as `kinlearn predict` matches those of a file. A model of one
            text column also takes a list of strings. A model of a LIBSVM file takes a matrix,
            whose first column is index 1, or index 0 if the training file used that.
        """
        predicted: Labels = self.estimator.predict(self._rows_of(X))
        return self.classes_[predicted] if isinstance(self.target, Classes) else predicted

    def predict_proba(self, X: Input) -> Floats:
        """Return a probability for each of `classes_`."""
        return self.probabilities(self._rows_of(X))

    @property
    def classes_(self) -> Labels:
        """The labels: numbers or booleans if all of them are, and otherwise text."""
        if not isinstance(self.target, Classes):
            raise AttributeError("This is a regression model, so it has no classes.")
        return self.target.typed_labels()

    def probabilities(self, rows: Data) -> Floats:
        """Return the probabilities for encoded rows, with 0 for a class that training lacked."""
        shares = np.zeros((rows.shape[0], len(self.classes_)))
        shares[:, self.estimator.classes_] = self.estimator.predict_proba(rows)
        return shares

    def expectation(self, *, with_target: bool) -> Expectation:
        """Return what the readers can expect of a file for this model."""
        names = (*self.features.names, self.target.name) if self.header else ()
        is_lone = len(self.features.names) == 1 and not with_target
        lone_text = is_lone and self.features.is_lone_text
        return Expectation(names, self.header, lone_column=is_lone, lone_text=lone_text)

    def align(self, table: Table, *, with_target: bool = False) -> Table:
        """Return the columns that the model needs, under the names that it knows."""
        if isinstance(self.features, SparseColumns) != (table.sparse is not None):
            was, now = ("a LIBSVM file", "a table")[:: 1 if table.sparse is None else -1]
            raise ValueError(f"The model was trained on {was}, but this is {now}.")
        if table.sparse is not None:
            return table
        needed = self.features.names + [self.target.name] * with_target
        by_name = self.header and table.header
        places = self._by_name(table, needed) if by_name else self._by_position(table, needed)
        return replace(table, names=needed, cells=table.cells[:, places])

    def _by_name(self, table: Table, needed: list[str]) -> list[int]:
        exact = {name: place for place, name in enumerate(table.names)}
        # A column that has its own exact match cannot stand in for one that differs in case.
        others = sorted(exact.keys() - set(self.names))
        spellings = Spellings(others)
        for name in needed:
            if name not in exact and (place := spellings.place(name)) >= 0:
                exact[name] = exact[others[place]]
        if absent := [name for name in needed if name not in exact]:
            advice = " If it has no header, give --no-header." * (len(absent) == len(needed))
            raise ValueError(
                f"The data lacks {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent)}. It has {listed(table.names, most=12)}.{advice}"
            )
        return [exact[name] for name in needed]

    def _by_position(self, table: Table, needed: list[str]) -> list[int]:
        width = len(table.names)
        while width > len(self.names) and (table.cells[:, width - 1] == "").all():
            width -= 1
        used = set(self.features.names)
        layouts = (
            self.names,
            [name for name in self.names if name != self.target.name],
            [name for name in self.names if name in used],
        )
        for layout in layouts:
            places = {name: place for place, name in enumerate(layout)}
            if len(layout) == width and places.keys() >= set(needed):
                return [places[name] for name in needed]
        without = "" if self.target.name in needed else f", or {len(layouts[1])} without the target"
        raise ValueError(
            f"The data has {counted(width, 'column')}. With no names to match, it needs the "
            f"training file's {len(self.names)} in their order{without}."
        )

    def _rows_of(self, X: Input) -> Data:
        if isinstance(self.features, SparseColumns):
            table = _from_matrix(X, first_index=min(1, self.features.indices[0]))
        elif hasattr(X, "columns"):
            table = from_frame(X, self.missing)
        elif self.features.is_lone_text and np.ndim(np.asarray(X, dtype=object)) == 1:
            cells = as_cells(([str(text)] for text in X), self.missing, width=1)
            table = Table(self.features.names, cells, np.arange(len(cells)) + 1, True, Notation())
        else:
            raise ValueError(f"X must be a DataFrame, not a {type(X).__name__}.")
        return self.features.encode(self.align(table), Notes())


def _from_matrix(X: Input, first_index: int) -> Table:
    matrix = sparse.csr_array(X, dtype=np.float64)
    n_rows, width = matrix.shape
    parts = matrix.data, matrix.indices + first_index, matrix.indptr
    shifted = sparse.csr_array(parts, shape=(n_rows, width + first_index))
    return Table([], np.empty((n_rows, 0)), np.arange(n_rows) + 1, False, Notation(), shifted)
