"""A table of typed columns. Every format is read into this, so that all follow the same rules."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.tables.cells import Cells, gaps, joined
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.spelling import Spellings

# The line of the file on which a row starts, and its fields.
Record: TypeAlias = tuple[int, list[Any]]

# Enough to make the cost of each call small, and few enough to keep a chunk to tens of megabytes.
CHUNK_CELLS = 1_000_000
CHUNK_ROWS = 20_000

_NUMBERED_COPY = re.compile(r"(.+) \(column \d+\)", re.DOTALL)


@dataclass(frozen=True)
class Notation:
    """How a table writes 1,234 and 01/02/2024. `None` where nothing in it has shown that."""

    decimal: str | None = None
    day_first: bool | None = None
    # The decimal mark that the format suggests, for where no cell proves one.
    usual_decimal: str | None = None
    # What an option has fixed. Anything else is in doubt where a column's cells contradict it.
    decimal_is_given: bool = False
    order_is_given: bool = False
    # A file has lines, counted from 1, and options. A DataFrame has rows, counted from 0.
    is_file: bool = True

    @property
    def decimal_in_use(self) -> str | None:
        return self.decimal or self.usual_decimal

    def place(self, line: int) -> str:
        return f"{'line' if self.is_file else 'row'} {line}"

    def remedy(self, options: str) -> str:
        """Return the sentence that tells how to settle an ambiguous cell."""
        return f"Give {options}." if self.is_file else "Convert the column to its proper type."


@dataclass(frozen=True)
class Column:
    """One column of a table, with what is needed to read its cells and to point at one."""

    name: str
    cells: Cells
    lines: Indices
    notation: Notation

    def count(self, flagged: Flags, what: str, notes: Notes, *, routine: bool = False) -> None:
        """Note that `what` is true of the flagged cells."""
        if n := int(np.count_nonzero(flagged)):
            first = int(flagged.argmax())
            where = self.notation.place(self.lines[first])
            notes.count(what, where, self.cells.text_at(first), n, routine=routine)

    def point_at(self, flagged: Flags) -> str:
        """Return the words that name the first flagged cell in a message."""
        row = int(flagged.argmax())
        where = self.notation.place(self.lines[row])
        return f"{quoted(self.cells.text_at(row))} in column {quoted(self.name)}, {where},"


@dataclass(frozen=True, eq=False)
class Relations:
    """For each training row: a number of its own, that of its group, and perhaps its time."""

    ids: Indices
    groups: Indices
    times: Floats | None = None

    def __getitem__(self, rows: Indices) -> "Relations":
        times = None if self.times is None else self.times[rows]
        return Relations(self.ids[rows], self.groups[rows], times)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns under distinct names. A LIBSVM file has its labels here, and `sparse` beside.

    `kinds` names the columns that are to be features, once their kinds have been settled, and
    `target` the one that is to be predicted. Only training rows have `relations`.
    """

    columns: Mapping[str, Cells]
    lines: Indices
    header: bool
    notation: Notation
    missing: tuple[str, ...]
    sparse: Data = None
    kinds: Mapping[str, str] | None = None
    target: str | None = None
    relations: Relations | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Indices | Flags) -> "Table":
        """Return a table of some of the rows."""
        places = np.arange(len(self))[rows]
        columns = {name: cells.take(places) for name, cells in self.columns.items()}
        sparse = None if self.sparse is None else self.sparse[rows]
        related = None if self.relations is None else self.relations[places]
        lines = self.lines[rows]
        return replace(self, columns=columns, lines=lines, sparse=sparse, relations=related)

    @classmethod
    def joined(cls, parts: Sequence["Table"]) -> "Table":
        """Return chunks end to end. They differ in their columns only where lists do in length."""
        if len(parts) == 1:
            return parts[0]
        widest = max(parts, key=lambda part: len(part.columns))
        names = dict.fromkeys(name for part in (widest, *parts) for name in part.columns)
        return replace(
            parts[-1],
            columns={
                name: joined([part.columns.get(name) or gaps(len(part)) for part in parts])
                for name in names
            },
            lines=np.concatenate([part.lines for part in parts]),
            sparse=None
            if widest.sparse is None
            else scipy.sparse.vstack([p.sparse for p in parts]),
        )

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def sources(self) -> list[str]:
        """Each column as the user knows it, which for an entry of a list is the list."""
        return [cells.part_of or name for name, cells in self.columns.items()]

    def column(self, name: str) -> Column:
        """Return the column of exactly this name."""
        return Column(name, self.columns[name], self.lines, self.notation)

    def with_columns(self, changed: Mapping[str, Cells]) -> "Table":
        return replace(self, columns={**self.columns, **changed})

    def copies(self) -> dict[str, str]:
        """Return the columns that `distinct_names` had to number, each with the name it repeats."""
        matches = filter(None, map(_NUMBERED_COPY.fullmatch, self.columns))
        return {match[0]: match[1] for match in matches if match[1] in self.columns}

    def refuse_copies(self, used: Collection[str], excused: Collection[str]) -> None:
        """Refuse a name that stands for two columns, unless the second is `excused`."""
        for copy, name in self.copies().items():
            if name in used and copy not in excused:
                raise ValueError(
                    f"Column {self.names.index(copy) + 1} repeats the name {quoted(name)}. "
                    "Rename or remove one of the two."
                )

    def find(self, wanted: str) -> str:
        """Return the name of the column that a user means by a name, or a position from 1."""
        place = Spellings(self.names).place(wanted)
        if place >= 0:
            return self.names[place]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise ValueError(f"There is no column {quoted(wanted)}. {self.suggest(wanted)}")

    def suggest(self, wanted: str) -> str:
        """Return a sentence on the columns that may have been meant."""
        if not self.header:
            return (
                f"The file has no header, so give a position from 1 to {len(self.names)}, "
                "or --header if its first row holds names."
            )
        folded = {name.casefold(): name for name in self.names}
        near = difflib.get_close_matches(wanted.casefold(), folded, cutoff=0.5)
        if near:
            return f"The nearest names are {listed([folded[name] for name in near])}."
        return f"The columns are {listed(self.names, most=12)}."


def distinct_names(fields: Sequence[str]) -> list[str]:
    """Return a header's names, with blank ones called by position and repeated ones numbered."""
    names: dict[str, None] = {}
    for position, field in enumerate(fields, start=1):
        name = field.strip() or f"column {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)
