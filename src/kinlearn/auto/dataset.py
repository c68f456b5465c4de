"""The one intake of an automatic fit, for Python and the command line alike."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kinlearn.auto.mistyped import unexplained_targets
from kinlearn.data.arrays import Data, Flags, Floats, Indices, Labels
from kinlearn.data.far import far_values
from kinlearn.data.gaps import mistaken_targets
from kinlearn.data.target_scale import start_of_long_tail
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.contents import comparable_rows, name_far_cells
from kinlearn.tables.leaks import likely_leaks
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Notation, Relations, Table
from kinlearn.tuning.copies import copy_groups, joined_groups

# Rows that are near in time err alike, so a standard error counts this many stretches of them.
_STRETCHES = 60

_BY_ROW = ("X", "y", "positions", "groups", "weights", "times")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked rows, or a table whose kinds are settled, with their targets.

    `positions` are the places of the rows as they were given. Rows that share one of `groups` are
    never split. Where there are `times`, later rows are the ones held out, and `time` names them.
    The targets in `mistyped` were left out as typing mistakes.
    """

    X: Data | Table
    y: Labels
    target: Classes | Quantity
    positions: Indices
    groups: Indices
    weights: Floats | None = None
    time: str | None = None
    times: Floats | None = None
    leaks: tuple[str, ...] = ()
    mistyped: tuple[float, ...] = ()

    @classmethod
    def of(
        cls,
        X: Data | Table,
        y: Labels,
        target: Classes | Quantity,
        notes: Notes,
        *,
        groups: Labels | None = None,
        weights: Floats | None = None,
        time: tuple[str, Floats] | None = None,
    ) -> Self:
        """Leave out what cannot be learned from, find the copies, and say what is odd."""
        every = np.arange(len(y))
        given = every if groups is None else np.unique(groups, return_inverse=True)[1]
        data = cls(X, y, target, every, given, weights, *(time or (None, None)))
        if weights is not None:
            data = data.take(np.flatnonzero(weights))
        if not data.classifying:
            data = data._without_mistakes(notes)
        name_far_cells(data.X, data._notation, data.lines, notes)
        notes.flush()

        rows, categories = comparable_rows(data.X)
        copies = copy_groups(rows, data.y, categories)
        if n_copies := len(data) - 1 - copies.max():
            notes.say(f"Repeated rows, each kept with its copies in every split: {n_copies:,}.")
        joined = copies if groups is None else joined_groups(copies, data.groups)
        data = replace(data, groups=joined)
        if not isinstance(data.X, Table):
            return data
        values = data.strata if data.classifying else data.y
        leaks = likely_leaks(data.X, values, notes, classifying=data.classifying)
        table = replace(data.X, relations=Relations(data.positions, joined, data.times))
        return replace(data, X=table, leaks=tuple(leaks))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> Self:
        """Return some of the rows. Given as many as there are, it keeps them in their order."""
        if len(rows) == len(self):
            return self
        names = [name for name in _BY_ROW if getattr(self, name) is not None]
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @property
    def classifying(self) -> bool:
        return isinstance(self.target, Classes)

    @cached_property
    def second_is_positive(self) -> bool:
        """Whether a score such as F1 is for the second of two classes. In Python, 1 comes first."""
        classes = np.unique(self.y).tolist()
        return self._notation.is_file or (len(classes) == 2 and 1 not in classes)

    @cached_property
    def far_targets(self) -> Flags:
        return np.zeros(len(self), bool) if self.classifying else far_values(self.y)

    @cached_property
    def long_tail(self) -> float | None:
        return start_of_long_tail(self.y)

    @cached_property
    def strata(self) -> Indices:
        """Each row's place among the classes, or for a regression all zeros."""
        if self.classifying:
            return np.unique(self.y, return_inverse=True)[1]
        return np.zeros(len(self), np.int64)

    @cached_property
    def counts(self) -> Floats:
        """Each row's weight, even if none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def blocks(self) -> Indices:
        """A number for each row. Rows of different numbers are independent evidence."""
        if self.times is None:
            return self.groups
        times = np.nan_to_num(self.times, nan=-np.inf)
        return np.searchsorted(np.sort(times), times) * _STRETCHES // len(self)

    @property
    def lines(self) -> Indices:
        """Each row's line in its file, or else its position."""
        return self.X.lines if isinstance(self.X, Table) else self.positions

    @property
    def _notation(self) -> Notation:
        return self.X.notation if isinstance(self.X, Table) else Notation(is_file=False)

    def _without_mistakes(self, notes: Notes) -> Self:
        stand_ins, lone = mistaken_targets(self.y)
        rest = self.take(rows := np.flatnonzero(~(stand_ins | lone)))
        lone[rows] = unexplained_targets(rest.X, rest.y, rest.counts)
        self._count("Targets that are placeholders, left out", stand_ins, notes)
        self._count("Targets taken for typing mistakes, left out", lone, notes)
        kept = self.take(np.flatnonzero(~(stand_ins | lone)))
        what = "Far targets, which count in full (remove their rows if they are mistakes)"
        kept._count(what, kept.far_targets, notes)
        return replace(kept, mistyped=tuple(self.y[lone].tolist()))

    def _count(self, what: str, flagged: Flags, notes: Notes) -> None:
        if flagged.any():
            first = flagged.argmax()
            where = self._notation.place(self.lines[first])
            notes.count(what, where, f"{self.y[first]:.10g}", int(flagged.sum()))
