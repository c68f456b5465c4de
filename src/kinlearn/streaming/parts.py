"""Rows as they come from a file or a partition, and what is said of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from kinlearn.data.arrays import Flags, Floats, Indices, Labels
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_column
from kinlearn.tables.table import Column, Table

_BY_ROW = ("positions", "y", "groups", "weights", "dates")


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of the file or the partition called `name`.

    `positions` are their places among all the rows, and `lines_before` counts the lines of earlier
    files. A file has everything in its `table`. A frame has the rest beside that, where `dates` is
    its index if that holds dates.
    """

    name: str
    table: Table
    positions: Indices
    lines_before: int = 0
    y: Labels | None = None
    groups: Labels | None = None
    weights: Floats | None = None
    dates: Floats | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Indices | Flags) -> Self:
        names = [name for name in _BY_ROW if getattr(self, name) is not None]
        beside = {name: getattr(self, name)[rows] for name in names}
        return replace(self, table=self.table[rows], **beside)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return parts end to end, with lines that count on from one file to the next."""
        tables = [replace(part.table, lines=part.table.lines + part.lines_before) for part in parts]
        names = [name for name in _BY_ROW if getattr(parts[0], name) is not None]
        beside: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in names
        }
        return replace(parts[0], table=Table.joined(tables), lines_before=0, **beside)

    @property
    def n_bytes(self) -> int:
        stored = (
            own for cells in self.table.columns.values() for own in (cells.texts, cells.values)
        )
        return sum(own.nbytes for own in stored if own is not None)

    def target_column(self, name: str | None) -> Column:
        return as_column("y", self.y) if name is None else self.table.column(name)

    def group_column(self, name: str | None) -> Column:
        return as_column("groups", self.groups) if name is None else self.table.column(name)


class Summary(Protocol):
    """What a pass keeps of some rows. Adding two changes neither, and their order is free."""

    def __add__(self, other: Self) -> Self: ...


Total = TypeVar("Total", bound=Summary)


class Source(Protocol):
    """Rows that can be read more than once."""

    def total(self, job: Callable[[Iterable[Part]], Total]) -> Total:
        """Give every part to some call of `job`, and return the sum of the results."""
        ...


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say in which file or partition a fault lies."""
    try:
        yield
    except ValueError as error:
        if not name:
            raise
        raise ValueError(f"In {name}: {error}") from None


class Remarks:
    """Notes on many parts, which can travel between machines and be added up."""

    def __init__(self) -> None:
        self._said: dict[str, bool] = {}  # whether each is a warning
        self._counts: dict[str, int] = {}
        self._firsts: dict[str, tuple[str, str, bool]] = {}

    def about(self, name: str) -> Notes:
        """Return notes that add to these, and say in which part a thing was first seen."""
        return _PartNotes(self, name)

    def say(self, text: str, *, is_warning: bool = False) -> None:
        self._said.setdefault(text, is_warning)

    def count(self, what: str, n: int, first: tuple[str, str, bool]) -> None:
        self._counts[what] = self._counts.get(what, 0) + n
        self._firsts.setdefault(what, first)

    def __add__(self, other: "Remarks") -> "Remarks":
        total = Remarks()
        total._said = self._said | other._said
        for own in (self, other):
            for what, n in own._counts.items():
                total.count(what, n, own._firsts[what])
        return total

    def tell(self, notes: Notes) -> None:
        for text, is_warning in self._said.items():
            (notes.warn if is_warning else notes.say)(text)
        for what, (where, cell, routine) in self._firsts.items():
            notes.count(what, where, cell, self._counts[what], routine=routine)
        notes.flush()


class _PartNotes(Notes):
    def __init__(self, remarks: Remarks, name: str) -> None:
        super().__init__(remarks.say, lambda text: remarks.say(text, is_warning=True))
        self._remarks, self._name = remarks, name

    def count(
        self, what: str, where: str, cell: str = "", n: int = 1, *, routine: bool = False
    ) -> None:
        where = f"{where}, in {self._name}" if self._name else where
        self._remarks.count(what, n, (where, cell, routine))
