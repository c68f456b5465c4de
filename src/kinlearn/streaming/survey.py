"""The first pass: a sample from all over the rows, which does not depend on how they are cut up.

Each row's position is scrambled into a key, and the rows of the least keys are *drawn*. A few
*witnesses* join them: the first rows, some of each class, the least and the largest targets, and
targets spelt in nines. So the intake finds the same classes and mistakes in the sample as it would
in all the rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Flags, Floats, Indices, Labels
from kinlearn.data.gaps import in_nines
from kinlearn.data.ragged import places_in_lists
from kinlearn.resources import machine_memory
from kinlearn.streaming.agreement import Agreement
from kinlearn.streaming.parts import Part, naming
from kinlearn.tables.columns.target import MOST_CLASSES
from kinlearn.tables.numbers import read_amounts

Keys: TypeAlias = NDArray[np.uint64]

# Enough for three rows to each centre, beside those that are held out.
MOST_DRAWN = 340_000
_MOST_CELLS = 16_000_000
# A drawn row is allowed this much memory, or so many times its own size. It takes a third of that.
_MEMORY_PER_ROW, _COPIES = 10_000, 15

# Two targets may be typing mistakes, and it takes a third to show that.
_WITNESSES = 3

# These show whether the rows are in order of time.
FIRST_ROWS = 200

_LARGEST_KEY = 2**64 - 1


def scrambled(numbers: NDArray[np.integer]) -> Keys:
    """Return keys that look random, and differ where the numbers do (SplitMix64)."""
    keys: Keys = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def sample_size(n_columns: int, bytes_per_row: int = 0) -> int:
    """Return how many rows to draw. Long texts make `bytes_per_row` matter."""
    memory = max(_MEMORY_PER_ROW, _COPIES * bytes_per_row)
    return min(MOST_DRAWN, _MOST_CELLS // n_columns, machine_memory() // memory)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in their original order, and which of them were drawn, of `n_rows` in all."""

    rows: Part
    drawn: Flags
    n_rows: int
    agreement: Agreement

    def places(self, lines: Indices) -> Indices:
        """Return where in the sample the rows of these lines are."""
        return np.searchsorted(self.rows.table.lines, lines)


@dataclass(eq=False)
class Survey:
    """Keeps `size` rows, and the witnesses. `target` names a column, unless parts have a `y`.

    No row whose key is above `limit` can be among those drawn.
    """

    size: int
    target: str | None = None
    limit: int = _LARGEST_KEY
    n_rows: int = 0
    has_many_labels: bool = False
    agreement: Agreement = field(default_factory=Agreement)
    kept: list[Part] = field(default_factory=list)

    @classmethod
    def among(cls, n_rows: int, size: int) -> Self:
        """Return a survey that knows how many rows to expect, and so never keeps many more."""
        expected = size + 10 * int(size**0.5)  # Ten standard deviations to spare.
        return cls(size, limit=min(_LARGEST_KEY, _LARGEST_KEY * expected // max(1, n_rows)))

    def __call__(self, parts: Iterable[Part]) -> "Survey":
        """Return the survey of some parts."""
        survey, last = Survey(self.size, self.target, self.limit), None
        for part in parts:
            if part.name != last:
                with naming(last := part.name):
                    own = Agreement.of(part)
                survey.agreement += own
            with naming(part.name):
                survey.kept.append(survey._wanted(part))
            survey.n_rows += len(part)
            if sum(map(len, survey.kept)) > 2 * self.size:
                survey._thin()
        return survey

    def __add__(self, other: "Survey") -> "Survey":
        total = Survey(
            self.size,
            self.target,
            min(self.limit, other.limit),
            self.n_rows + other.n_rows,
            self.has_many_labels or other.has_many_labels,
            self.agreement + other.agreement,
            self.kept + other.kept,
        )
        total._thin()
        return total

    def __sizeof__(self) -> int:
        return sum(part.n_bytes for part in self.kept)

    def sample(self) -> Sample:
        if not self.n_rows:
            raise ValueError("There are no rows with any weight: at least one is required.")
        self._thin()
        rows = self.kept[0][self.kept[0].positions.argsort()]
        # Joining parts forgets how their gaps were written, so one part alone must do so too.
        columns = {n: replace(cells, as_written=None) for n, cells in rows.table.columns.items()}
        rows = replace(rows, table=rows.table.with_columns(columns))
        drawn = scrambled(rows.positions) <= np.uint64(self.limit)
        return Sample(rows, drawn, self.n_rows, self.agreement)

    def _thin(self) -> None:
        if not (parts := list(filter(len, self.kept))):
            return
        rows = self.agreement.applied(Part.joined(parts))
        if len(rows) > self.size:
            keys = np.partition(scrambled(rows.positions), self.size - 1)
            self.limit = min(self.limit, int(keys[self.size - 1]))
        self.kept = [self._wanted(rows)]

    def _wanted(self, part: Part) -> Part:
        keys, column = scrambled(part.positions), part.target_column(self.target)
        wanted = (keys <= np.uint64(self.limit)) | (part.positions < FIRST_ROWS)
        if not self.has_many_labels:
            labels, codes = column.cells.distinct
            self.has_many_labels = len(labels) > MOST_CLASSES + 1  # One may be the gap.
        if not self.has_many_labels:
            wanted[_first_of_each(codes, keys)] = True
        wanted[_odd_numbers(read_amounts(column).values, keys)] = True
        return part[wanted]


def _first_of_each(values: Labels, keys: Keys) -> Indices:
    """Return the few rows of each value that have the least keys."""
    ranks = places_in_lists(np.unique(values, return_counts=True)[1])
    return np.lexsort((keys, values))[ranks < _WITNESSES]


def _odd_numbers(values: Floats, keys: Keys) -> Indices:
    """Return a few rows of each value in nines, and the least and the largest of the others."""
    nines = in_nines(values)
    rows = np.flatnonzero(nines)
    found = [rows[_first_of_each(values[rows], keys[rows])]]
    others = np.flatnonzero(np.isfinite(values) & ~nines)
    if len(others) <= _WITNESSES:
        return np.concatenate([*found, others])
    for signed in (values[others], -values[others]):
        is_low = signed <= np.partition(signed, _WITNESSES)[_WITNESSES]
        rows = others[is_low]
        found.append(rows[np.lexsort((keys[rows], signed[is_low]))[:_WITNESSES]])
    return np.concatenate(found)
