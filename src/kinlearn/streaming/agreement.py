"""Checking that several files, or partitions, are parts of one table."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kinlearn.streaming.parts import Part
from kinlearn.tables.cells import DATE
from kinlearn.tables.columns.kinds import measurements
from kinlearn.tables.notes import listed, quoted
from kinlearn.tables.table import Column

# The type of a column is judged by the first rows of each file or partition.
_ROWS_JUDGED = 1_000

# One or two words, such as "unknown", may stand for gaps among numbers.
_MOST_STRAY_WORDS = 2

_DECIMAL, _ORDER = "The decimal mark is", "Dates start with"
_DAY, _MONTH = "the day", "the month"
_MARKS = {"'.'": ".", "','": ","}


@dataclass(frozen=True)
class Agreement:
    """The `columns` of the part called `name`, and the `facts` that all the parts so far bear out.

    A fact is the start of a sentence, with its end and the part that first showed it.
    """

    name: str = ""
    columns: tuple[str, ...] = ()
    facts: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, part: Part) -> Self:
        table = part.table[np.arange(min(len(part), _ROWS_JUDGED))]
        facts = {f"Column {quoted(name)} holds": _type(table.column(name)) for name in table.names}
        facts[_DECIMAL] = table.notation.decimal and quoted(table.notation.decimal)
        facts[_ORDER] = {True: _DAY, False: _MONTH, None: None}[table.notation.day_first]
        for name, values in (("y", part.y), ("groups", part.groups)):
            if values is not None:
                facts[f"{name} holds"] = "numbers" if values.dtype.kind in "biuf" else "text"
        shown = {start: (end, part.name) for start, end in facts.items() if end}
        return cls(part.name, tuple(dict.fromkeys(table.sources)), shown)

    def __add__(self, other: "Agreement") -> "Agreement":
        if not (self.columns and other.columns):
            return self if self.columns else other
        for one, another in ((other, self), (self, other)):
            if absent := [name for name in another.columns if name not in one.columns]:
                raise ValueError(
                    f"The columns of {one.name} lack {listed(absent)}, which {another.name} has."
                )
        for start, (end, name) in other.facts.items():
            known, first = self.facts.get(start, (end, name))
            if known != end:
                raise ValueError(f"{start} {known} in {first}, but {end} in {name}.")
        return replace(self, facts=other.facts | self.facts)

    def applied(self, part: Part) -> Part:
        """Return a part with whatever the others have proved of the notation."""
        notation = part.table.notation
        if _DECIMAL in self.facts:
            notation = replace(notation, decimal=_MARKS[self.facts[_DECIMAL][0]])
        if _ORDER in self.facts:
            notation = replace(notation, day_first=self.facts[_ORDER][0] == _DAY)
        return replace(part, table=replace(part.table, notation=notation))


def _type(column: Column) -> str | None:
    """Return what a column holds, unless its cells could be of more than one type."""
    cells = column.cells
    if not cells.filled.any() or (cells.texts is not None and cells.values is not None):
        return None
    if cells.texts is None:
        return "dates" if cells.unit == DATE else "numbers"
    if (numbers := cells.plain_numbers) is not None:
        # Whole numbers may be codes, among which words are to be expected.
        return "numbers" if (numbers > np.floor(numbers)).any() else None
    is_varied = sum(map(bool, cells.distinct[0])) > _MOST_STRAY_WORDS
    return "text" if is_varied and measurements(column) is None else None
