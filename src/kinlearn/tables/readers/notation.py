"""What a table's cells prove about its decimal mark, and about the order of its dates."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pyarrow.compute as pc

from kinlearn.tables.cells import Cells
from kinlearn.tables.dates import order_votes
from kinlearn.tables.notes import Notes
from kinlearn.tables.numbers import decimal_votes
from kinlearn.tables.table import Notation, Table


def learn_notation(known: Notation, chunk: Iterable[Cells], notes: Notes) -> Notation:
    """Add to what is known of a table's notation whatever one more chunk proves."""
    texts = [cells.texts for cells in chunk if cells.texts is not None]
    if known.decimal is None and (marks := sum(map(decimal_votes, texts), Counter[str]())):
        known = replace(known, decimal=max(".,", key=marks.__getitem__))
        if known.decimal == ",":
            notes.say("Numbers have decimal commas (--decimal overrides).")
    if known.day_first is None:
        orders = sum(map(order_votes, texts), Counter[bool]())
        if orders[True] != orders[False]:
            known = replace(known, day_first=orders[True] > orders[False])
            first, other = ("day", "month") if known.day_first else ("month", "day")
            notes.say(f"Dates start with the {first} (--{other}-first overrides).")
    return known


def has_commas(chunk: Table) -> bool:
    texts = (cells.texts for cells in chunk.columns.values() if cells.texts is not None)
    return any(pc.any(pc.match_substring(column, ",")).as_py() for column in texts)
