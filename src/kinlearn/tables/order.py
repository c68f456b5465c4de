"""Whether a table's rows are in order of time, so that random splits would flatter a model."""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtr
from scipy.stats import rankdata

from kinlearn.data.arrays import Floats, Labels
from kinlearn.tables.cells import DATE
from kinlearn.tables.columns.kinds import measurements, mostly_read
from kinlearn.tables.dates import read_dates
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.table import Column, Table

_FEWEST_TIMES = 5

# A series takes at least this many steps before the next starts again, and shuffled rows would seem
# so orderly with less than this chance.
_LEAST_RUN, _CHANCE = 4, 0.002

_FEWEST_ROWS = 100


def is_in_order(times: Floats) -> bool:
    """Tell whether times mostly rise or mostly fall, as in one series or several end to end."""
    known = times[~np.isnan(times)]
    steps = np.diff(known)
    fewer, more = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
    if len(np.unique(known)) < _FEWEST_TIMES or _LEAST_RUN * fewer > more:
        return False
    return bool(bdtr(fewer, fewer + more, 0.5) < _CHANCE)


def find_time(
    table: Table, name: str | None, notes: Notes, index: Floats | None = None
) -> tuple[str, Floats] | None:
    """Return the named column of a settled table, or else the first date that orders its rows."""
    if name is not None:
        name = table.find(name)
        notes.say(f"The time is {quoted(name)}, so models are tuned and scored on later rows.")
        return name, read_times(table.column(name))
    names = [name for name, kind in (table.kinds or {}).items() if kind == "date"]
    dates = [(name, read_dates(table.column(name), Notes())) for name in names]
    for name, times in dates + ([] if index is None else [("index", index)]):
        if is_in_order(times):
            option = "--split random" if table.notation.is_file else "time=None"
            notes.warn(
                f"The rows are in the order of {quoted(name)}, so models are tuned and scored on "
                f"later rows ({option} overrides)."
            )
            return name, times
    return None


def read_times(column: Column) -> Floats:
    """Return the dates or the numbers that say when each row happened."""
    times: Floats | None = read_dates(column, Notes())
    if column.cells.unit != DATE and not mostly_read(column, times):  # type: ignore[arg-type]
        times = measurements(column)
    if times is None or len(np.unique(times[~np.isnan(times)])) < 2:
        raise ValueError(f"The time, {quoted(column.name)}, must hold dates or numbers that vary.")
    return times


def neighbours_are_alike(table: Table, y: Labels) -> bool:
    """Tell whether a row resembles the next far more than it does others with a like target.

    Most of the columns must show it, since a table may simply be sorted by one. So may the target
    alone, beside a rising count such as a clock's seconds.
    """
    changes = np.diff(y.astype(np.float64))
    by_target = np.count_nonzero(changes) < len(np.unique(y)) and len(np.unique(y)) < len(y) / 2
    if len(y) < _FEWEST_ROWS or by_target or (changes >= 0).all() or (changes <= 0).all():
        return False
    kinds: Mapping[str, str] = table.kinds or {}
    counts = (
        np.asarray(table.columns[name].values, float) for name in kinds if kinds[name] == "number"
    )
    is_smooth = np.abs(changes).mean() < 0.25 * np.abs(y - y.mean()).mean()
    if is_smooth and any(is_in_order(own) and not (own % 1 > 0).any() for own in counts):
        return True
    rows = np.sort(np.random.default_rng(0).permutation(len(y) - 1)[:5_000])
    matched = rows[np.lexsort((np.random.default_rng(1).random(len(rows)), y[rows]))]
    ratios = []
    for name in [name for name in kinds if kinds[name] != "text"][:200]:
        cells = table.columns[name]
        is_category = kinds[name] == "category"
        values = cells.distinct[1] if is_category else rankdata(np.nan_to_num(cells.values))  # type: ignore[arg-type]
        gaps = np.abs(values[rows + 1] - values[rows]), np.abs(np.diff(values[matched]))
        near, usual = (np.mean(gap > 0 if is_category else gap) for gap in gaps)
        ratios.append(float(near / usual) if usual else 1.0)
    return bool(ratios) and sorted(ratios)[len(ratios) // 2] < 0.5
