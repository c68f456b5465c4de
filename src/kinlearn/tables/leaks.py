"""Columns that alone all but give the target away, as one recorded after the outcome does."""

import numpy as np

from kinlearn.data.arrays import Labels
from kinlearn.tables.notes import Notes, listed
from kinlearn.tables.table import Table

_FEWEST_ROWS, _MOST_ROWS = 50, 20_000

# A column is named if it leaves less than this share of the error of guessing.
_MOST_ERROR_LEFT = 0.02


def likely_leaks(table: Table, y: Labels, notes: Notes, *, classifying: bool) -> list[str]:
    """Name the columns of a settled table in whose order each row's target is like the next's.

    A date is not judged, since any slowly moving series follows it.
    """
    kinds = table.kinds or {}
    if len(table) < _FEWEST_ROWS or len(kinds) < 2:
        return []
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS]

    def error(targets: Labels) -> float:
        steps = np.diff(targets)
        return float(np.mean(steps != 0 if classifying else steps**2))

    leaks, guessing = [], error(y[rows])
    for name in [name for name in kinds if kinds[name] in ("number", "category")]:
        cells = table.columns[name]
        values = (cells.distinct[1] if cells.values is None else cells.values)[rows]
        ordered = y[rows][np.argsort(values, kind="stable")]
        # Each class must start somewhere, which is no error.
        unavoidable = (len(np.unique(ordered)) - 1) / (len(rows) - 1) if classifying else 0.0
        if error(ordered) - unavoidable < _MOST_ERROR_LEFT * (guessing - unavoidable):
            leaks.append(name)
    if leaks:
        notes.warn(
            f"Likely leak: {listed(leaks)} alone all but gives the target away. If that will not "
            f"be known at prediction, leave it out{' with --drop' * table.notation.is_file}."
        )
    return leaks
