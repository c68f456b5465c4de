"""A table as text. Every format is read into this, so that all follow the same rules."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from kinlearn.data.arrays import Data, Flags, Indices
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.spelling import Spellings

# An array of NumPy's variable-width strings. A gap is "".
Cells: TypeAlias = np.ndarray[Any, Any]

# The line of the file on which a row starts, and its fields.
Record: TypeAlias = tuple[int, list[str]]

# Enough to make NumPy's overhead small, and few enough to keep a chunk to some tens of megabytes.
CHUNK_CELLS = 250_000
CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class Notation:
    """How a file writes 1,234 and 01/02/2024. `None` where nothing in it has shown that."""

    decimal: str | None = None
    day_first: bool | None = None
    # What an option has fixed. Anything else is in doubt where a column's cells contradict it.
    decimal_is_given: bool = False
    order_is_given: bool = False


@dataclass(frozen=True)
class Column:
    """One column of a table, with what is needed to read its cells and to point at one."""

    name: str
    cells: Cells
    lines: Indices
    notation: Notation

    @cached_property
    def filled(self) -> Flags:
        """Which cells are not gaps."""
        return np.asarray(self.cells != "")

    @cached_property
    def distinct(self) -> tuple[list[str], Indices]:
        """Each text once, in order of appearance, and for each cell its place among them."""
        places: dict[str, int] = {}
        codes = [places.setdefault(cell, len(places)) for cell in self.cells.tolist()]
        return list(places), np.array(codes, dtype=np.int64)

    def count(self, flagged: Flags, what: str, notes: Notes) -> None:
        """Note that `what` is true of the flagged cells."""
        if flagged.any():
            first = flagged.argmax()
            notes.count(what, self.lines[first], self.cells[first], n=int(flagged.sum()))

    def point_at(self, row: int) -> str:
        """Return the words that name one cell in a message."""
        return f"{quoted(self.cells[row])} in column {quoted(self.name)}, line {self.lines[row]},"


@dataclass(frozen=True)
class Table:
    """Rows of text under distinct names. A LIBSVM file has its labels here, and `sparse` beside."""

    names: list[str]
    cells: Cells
    lines: Indices
    header: bool
    notation: Notation
    sparse: Data = None

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def column(self, name: str) -> Column:
        """Return the column of exactly this name."""
        return Column(name, self.cells[:, self._places[name]], self.lines, self.notation)

    def respelt(self, name: str, spellings: Mapping[str, str]) -> "Table":
        """Return the table with some of one column's texts replaced."""
        if not spellings:
            return self
        cells, place = self.cells.copy(), self._places[name]
        cells[:, place] = [spellings.get(cell, cell) for cell in cells[:, place].tolist()]
        return replace(self, cells=cells)

    def rows(self, rows: Indices | Flags) -> "Table":
        """Return a table of some of the rows."""
        sparse = None if self.sparse is None else self.sparse[rows]
        return replace(self, cells=self.cells[rows], lines=self.lines[rows], sparse=sparse)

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


def as_cells(rows: Iterable[Sequence[str]], missing: Collection[str], width: int) -> Cells:
    """Return the fields without their padding, and with every gap as ""."""
    gaps = frozenset(missing)
    flat = ["" if (cell := field.strip()) in gaps else cell for row in rows for field in row]
    return np.array(flat, dtype=np.dtypes.StringDType()).reshape(-1, width)


def distinct_names(fields: Sequence[str]) -> list[str]:
    """Return a header's names, with blank ones called by position and repeated ones numbered."""
    names: dict[str, None] = {}
    for position, field in enumerate(fields, start=1):
        name = field.strip() or f"column {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)
