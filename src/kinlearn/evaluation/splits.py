"""Which rows are held out, so that a score says how a model will do on new ones."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kinlearn.data.arrays import Floats, Indices
from kinlearn.tables.dates import read_dates
from kinlearn.tables.notes import Notes, counted, quoted
from kinlearn.tables.numbers import read_numbers
from kinlearn.tables.spelling import canonical
from kinlearn.tables.table import Column, Table
from kinlearn.tuning.folds import Fold, make_folds

FOLDS = 5

# Up to this size a fifth of the rows is too few to score on, so every fifth is held out in turn.
SMALL_TABLE = 2_000

# The same is done with fewer groups than this, since one fifth of them is too small a sample.
FEW_GROUPS = 100

# With fewer distinct rows than this, new rows will be repeats too, so held-out rows may be.
_FEWEST_DISTINCT = 25


def find_groups(table: Table, kinds: Mapping[str, str], group: str | None, notes: Notes) -> Indices:
    """Return a number for each row. Rows that share one are never split."""
    groups = _numbered(_contents(table, kinds))
    n_distinct = int(groups.max()) + 1
    if n_distinct < _FEWEST_DISTINCT and n_distinct <= len(table) / 2:
        notes.say(f"There are only {n_distinct} different rows, so held-out rows will repeat them.")
        groups = np.arange(len(table))
    elif n_distinct < len(table):
        notes.say(
            f"Repeated rows, each kept with its copies in every split: {len(table) - n_distinct:,}."
        )
    if group is None:
        return groups
    cells = table.column(group).cells.tolist()
    groups = _joined(groups, _numbered(canonical(c) or row for row, c in enumerate(cells)))
    if not groups.any():
        raise ValueError(f"Column {quoted(group)} and repeated rows join all rows into one group.")
    notes.say(f"Column {quoted(group)} makes {counted(groups.max() + 1, 'group')}, never split.")
    return groups


def _contents(table: Table, kinds: Mapping[str, str]) -> Iterable[Hashable]:
    if (matrix := table.sparse) is not None:
        rows = (slice(*ends) for ends in pairwise(matrix.indptr))
        return ((matrix.indices[row].tobytes(), matrix.data[row].tobytes()) for row in rows)
    values = np.column_stack([_values(table.column(name), kind) for name, kind in kinds.items()])
    return (row.tobytes() for row in values)


def _values(column: Column, kind: str) -> Floats:
    """Return numbers that are equal where cells mean the same, as 5 and 5.0 do."""
    if kind == "number":
        return read_numbers(column)[0] + 0.0  # Adding turns -0 into 0.
    if kind == "date":
        return read_dates(column)
    texts, codes = column.distinct
    return _numbered(map(canonical, texts))[codes].astype(np.float64)


def _numbered(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _joined(one: Indices, other: Indices) -> Indices:
    """Return the smallest groups that split no group of either kind."""
    n = len(one)
    links = sparse.coo_array((np.ones(n), (one, n + other)), shape=(2 * n, 2 * n))
    return _numbered(connected_components(links, directed=False)[1][one].tolist())


def held_out_folds(strata: Indices, groups: Indices, seed: int) -> list[Fold]:
    """Return the splits to score on: every fold of a small table, or one of a large table."""
    folds = make_folds(FOLDS, None, strata, strata, groups, np.random.RandomState(seed))
    if sum(len(fold.test) for fold in folds) < 2 or min(len(fold.train) for fold in folds) < 2:
        raise ValueError(
            "There are too few different rows to hold some out and learn from the rest."
        )
    if strata.any() and np.ptp(np.concatenate([strata[fold.test] for fold in folds])) == 0:
        raise ValueError("Only one class has rows enough to hold some out and learn from the rest.")
    in_turn = len(strata) <= SMALL_TABLE or groups.max() < FEW_GROUPS
    return folds if in_turn else folds[:1]
