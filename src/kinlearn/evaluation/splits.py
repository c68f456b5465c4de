"""Which rows are held out, so that a score says how a model will do on new ones."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kinlearn.auto.examples import Examples
from kinlearn.data.arrays import Floats, Indices
from kinlearn.evaluation.choices import Choices
from kinlearn.tables.cells import Cells
from kinlearn.tables.notes import Notes, counted, quoted
from kinlearn.tables.order import ordering_date, read_times
from kinlearn.tables.spelling import canonical
from kinlearn.tables.table import Table
from kinlearn.tuning.folds import Fold, make_folds, splits_in_time

FOLDS = 5

# One period of a short series can be predicted well by luck, so this many are held out in turn.
_PERIODS = 3

# Up to this size a fifth of the rows is too few to score on, so every fifth is held out in turn.
SMALL_TABLE = 2_000

# The same is done with fewer groups than this, since one fifth of them is too small a sample.
FEW_GROUPS = 100

# With fewer distinct rows than this, new rows will be repeats too, so held-out rows may be.
_FEWEST_DISTINCT = 25


def find_groups(table: Table, group: str | None, notes: Notes) -> Indices:
    """Return a number for each row. Rows that share one are never split."""
    groups = _numbered(_contents(table))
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
    cells = table.columns[group]
    groups = _joined(
        groups, _numbered(np.where(cells.filled, _values(cells), -1 - np.arange(len(table))))
    )
    if not groups.any():
        raise ValueError(f"Column {quoted(group)} and repeated rows join all rows into one group.")
    notes.say(f"Column {quoted(group)} makes {counted(groups.max() + 1, 'group')}, never split.")
    return groups


def find_time(table: Table, choices: Choices, notes: Notes) -> tuple[str | None, Floats | None]:
    """Return the column by which later rows are held out, if any, and its values."""
    if choices.split == "random":
        return None, None
    name = table.find(choices.time) if choices.time else ordering_date(table)
    if name is None:
        if choices.split == "time":
            raise ValueError("The file is in the order of no date column. Name one with --time.")
        return None, None
    why = (
        f"The time is {quoted(name)}"
        if choices.time
        else f"The file is in the order of {quoted(name)}"
    )
    notes.say(f"{why}, so models are tuned and scored on later rows (--split random overrides).")
    return name, read_times(table.column(name))


def _contents(table: Table) -> Iterable[Hashable]:
    if (matrix := table.sparse) is not None:
        rows = (slice(*ends) for ends in pairwise(matrix.indptr))
        return ((matrix.indices[row].tobytes(), matrix.data[row].tobytes()) for row in rows)
    values = np.column_stack([_values(table.columns[name]) for name in table.kinds or ()])
    return (row.tobytes() for row in values)


def _values(cells: Cells) -> Floats:
    """Return numbers that are equal where cells mean the same, as 5 and 5.0 do."""
    if cells.texts is None:
        return np.asarray(cells.values, np.float64) + 0.0  # Adding turns -0 into 0.
    texts, codes = cells.distinct
    return _numbered(map(canonical, texts))[codes].astype(np.float64)


def _numbered(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _joined(one: Indices, other: Indices) -> Indices:
    """Return the smallest groups that split no group of either kind."""
    n = len(one)
    links = sparse.coo_array((np.ones(n), (one, n + other)), shape=(2 * n, 2 * n))
    return _numbered(connected_components(links, directed=False)[1][one].tolist())


def later_rows(examples: Examples, times: Floats, seed: int, count: int = 1) -> list[Fold]:
    """Return splits that hold out the latest fifth of the rows, and then the fifths before it."""
    starts = [1 - fifths / FOLDS for fifths in range(1, count + 1)]
    splits = splits_in_time(times, examples.groups, starts)
    folds = make_folds(splits, None, examples.y, examples.strata, None, np.random.RandomState(seed))
    return [fold for fold in folds if len(fold.test) > 1]


def held_out_folds(examples: Examples, seed: int) -> list[Fold]:
    """Return the splits to score on: every fold of a small table, or one of a large table."""
    strata, groups = examples.strata, np.asarray(examples.groups)
    if examples.times is not None:
        count = _PERIODS if len(strata) <= SMALL_TABLE else 1
        if not (folds := later_rows(examples, examples.times, seed, count)):
            cause = "The earlier rows are too few, or of one class,"
            if later_rows(replace(examples, groups=None), examples.times, seed, count):
                cause = "The groups span so much of the time that too few rows are left"
            raise ValueError(f"{cause} to learn from and score on later ones. Give --split random.")
        return folds
    folds = make_folds(FOLDS, None, strata, strata, groups, np.random.RandomState(seed))
    if sum(len(fold.test) for fold in folds) < 2 or min(len(fold.train) for fold in folds) < 2:
        raise ValueError(
            "There are too few different rows to hold some out and learn from the rest."
        )
    if strata.any() and np.ptp(np.concatenate([strata[fold.test] for fold in folds])) == 0:
        raise ValueError("Only one class has rows enough to hold some out and learn from the rest.")
    in_turn = len(strata) <= SMALL_TABLE or groups.max() < FEW_GROUPS
    return folds if in_turn else folds[:1]
