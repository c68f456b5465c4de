"""A settled table's cells as plain numbers, by which to find equal rows and far values."""

from dataclasses import replace

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.far import far_cells
from kinlearn.data.scaling import column_medians
from kinlearn.tables.cells import Cells
from kinlearn.tables.columns.features import SparseColumns
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.spelling import canonical
from kinlearn.tables.table import Notation, Relations, Table
from kinlearn.tuning.copies import copy_groups, joined_groups


def codes_of(cells: Cells) -> Floats:
    """Return numbers that are equal where cells mean the same, as 5 and 5.0 do, or are gaps."""
    if cells.texts is None:
        values = np.asarray(cells.values, np.float64) + 0.0  # Adding turns -0 into 0.
        return np.nan_to_num(values, nan=np.finfo(np.float64).min)
    texts, codes = cells.distinct
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(canonical(t), len(numbers)) for t in texts], float)[codes]


def comparable_rows(X: Data | Table) -> tuple[Data, list[int]]:
    """Return rows that are equal where the features are, and the columns that are categories."""
    if not isinstance(X, Table):
        return X, []
    if X.sparse is not None:
        return SparseColumns.learn(X).encode(X, Notes()), []
    kinds = X.kinds or {}
    rows = np.column_stack([codes_of(X.columns[name]) for name in kinds])
    return rows, [place for place, kind in enumerate(kinds.values()) if kind == "category"]


def with_relations(
    table: Table, y: Labels, groups: Labels | None = None, times: Floats | None = None
) -> Table:
    """Return a settled table whose groups hold the given ones, and the copies of each row."""
    rows, categories = comparable_rows(table)
    joined = copy_groups(rows, y, categories)
    if groups is not None:
        joined = joined_groups(joined, np.unique(groups, return_inverse=True)[1])
    return replace(table, relations=Relations(np.arange(len(table)), joined, times))


def name_far_cells(X: Data | Table, notation: Notation, lines: Indices, notes: Notes) -> None:
    """Count the far values among the numbers, in case they are mistakes."""
    rows, names = _numbers(X) if isinstance(X, Table) else (X, [])
    if rows.ndim == 2 and rows.size:
        for column, far in far_cells(rows, column_medians(rows)):
            what = f"Far values in {quoted(names[column])}" if names else "Far values"
            where, cell = notation.place(lines[far[0]]), f"{rows[far[0], column]:.10g}"
            notes.count(f"{what}, kept with their pull bounded", where, cell, len(far))


def _numbers(table: Table) -> tuple[Data, list[str]]:
    if table.sparse is not None:
        return SparseColumns.learn(table).encode(table, Notes()), []
    names = [name for name, kind in (table.kinds or {}).items() if kind == "number"]
    rows = np.empty((len(table), len(names)))
    for place, name in enumerate(names):
        values = np.asarray(table.columns[name].values, np.float64)
        gaps = np.isnan(values)
        stand_in = np.median(values[~gaps]) if gaps.any() and not gaps.all() else 0
        rows[:, place] = np.where(gaps, stand_in, values)
    return rows, names
