"""Rows under a header that are not data: empty ones, repeats of the header, and totals."""

import re

import numpy as np
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags
from kinlearn.tables.cells import as_flags
from kinlearn.tables.notes import Notes
from kinlearn.tables.numbers import read_amounts
from kinlearn.tables.table import Table

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def without_extra_rows(table: Table, notes: Notes) -> Table:
    """Leave those rows out, and say so."""
    empty, repeats = np.ones(len(table), bool), np.full(len(table), table.header)
    for name, cells in table.columns.items():
        if empty.any():
            empty &= ~cells.filled
        # A column that the header leaves blank, or names twice, has a name of kinlearn's making.
        if repeats.any() and not re.search(r"^column \d+$|\(column \d+\)$", name):
            repeats &= cells.texts is not None and as_flags(pc.equal(cells.texts, name))
    repeats &= len(table.names) > 1 and not repeats.all()
    for rows, what in ((empty, "Empty rows"), (repeats, "Repeats of the header")):
        if rows.any():
            where = table.notation.place(table.lines[rows.argmax()])
            notes.count(f"{what}, left out (--all-rows keeps them)", where, n=int(rows.sum()))
    kept: Flags = ~(empty | repeats)
    table = table if kept.all() else table[kept]
    if len(table) > 1 and _ends_in_totals(table):
        notes.say(f"Line {table.lines[-1]} holds totals, not data (--all-rows keeps it).")
        return table[np.arange(len(table) - 1)]
    return table


def _ends_in_totals(table: Table) -> bool:
    """The last row must say "Total" and hold some column's sum, so a firm of that name stays."""
    if not any(_TOTAL.fullmatch(cells.text_at(len(table) - 1)) for cells in table.columns.values()):
        return False
    for name in table.names:
        values = read_amounts(table.column(name)).values
        above, total = values[:-1], values[-1]
        # A whole number that is no larger than the others could be their sum by chance.
        telling = abs(total) > np.nanmax(np.abs(above), initial=0) or total != np.round(total)
        if telling and abs(np.nansum(above) - total) <= 5e-3 * abs(total):
            return True
    return False
