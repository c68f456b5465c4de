"""The rows that an automatic fit learns from: checked, and without those that would mislead it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Flags, Floats, Indices, Labels
from kinlearn.data.rows import as_dense
from kinlearn.data.wild import WildCells, wild_rows, wild_targets
from kinlearn.tables.columns.features import Columns, SparseColumns
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.table import Notation, Table


@dataclass(frozen=True)
class Examples:
    """Rows, or a settled table, with their targets. `positions` are their places as given.

    `strata` are class codes, or for a regression all zeros. Where there are `times`, later rows are
    the ones held out. `with_wild` has the rows that were left out too, where those had wild cells.
    """

    X: Data | Table
    y: Labels
    strata: Indices
    positions: Indices
    weights: Floats | None = None
    groups: Labels | None = None
    times: Floats | None = None
    with_wild: "Examples | None" = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> Self:
        """Return some of the examples. `rows` must rise."""
        if len(rows) == len(self):
            return self
        parts = vars(replace(self, with_wild=None)).items()
        return replace(self, **{name: part[rows] for name, part in parts if part is not None})


def tamed(examples: Examples, notes: Notes, *, classifying: bool) -> Examples:
    """Name the wild values. A regression leaves out their rows, and a classifier reads gaps."""
    rows, names = _numbers(examples.X)
    is_table = isinstance(examples.X, Table)
    notation = examples.X.notation if is_table else Notation(is_file=False)
    lines = examples.X.lines if is_table else examples.positions

    def count(what: str, flagged: Flags, values: Floats) -> None:
        if flagged.any():
            where, cell = notation.place(lines[flagged.argmax()]), f"{values[flagged][0]:.10g}"
            notes.count(what, where, cell, int(flagged.sum()))

    y: Labels = examples.strata if classifying else examples.y
    kept, with_wild = np.ones(len(examples), bool), None
    if not classifying:
        kept = ~wild_rows(rows, y)
        count("Wild targets, left out", wild_targets(rows, y) if not kept.all() else ~kept, y)
    if rows.ndim == 2 and (wild := WildCells.learn(rows, y, classifying=classifying)):
        cell_rows, columns = wild.lost_cells(rows)
        with_wild = None if kept[cell_rows].all() else examples
        for column in np.unique(columns):
            flagged = np.isin(np.arange(len(y)), cell_rows[columns == column])
            place = f" in {quoted(names[column])}" if names else ""
            fate = "read as gaps" if kept[flagged].any() else "whose rows are left out"
            count(f"Wild values{place}, {fate}", flagged, as_dense(rows[:, [column]])[:, 0])
    notes.flush()
    return replace(examples.take(np.flatnonzero(kept)), with_wild=with_wild)


def _numbers(X: Data | Table) -> tuple[Data, list[str]]:
    """Return the features that are not of text, and for a table the column that each comes from."""
    if not isinstance(X, Table):
        return X, []
    if X.sparse is not None:
        return SparseColumns.learn(X).encode(X, Notes()), []
    kinds = {name: kind for name, kind in (X.kinds or {}).items() if kind != "text"}
    if not kinds:
        return np.empty(len(X), object), []
    columns = Columns.learn(X, kinds)
    return columns.encode(X, Notes()), columns.origins
