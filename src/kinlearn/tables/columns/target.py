"""The column to be predicted: whether it holds classes or quantities, and how they are spelt."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Flags, Floats, Indices, Labels
from kinlearn.tables.columns.encoders import with_decimal
from kinlearn.tables.columns.kinds import measurements, mostly_read
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.numbers import read_amounts
from kinlearn.tables.quantities import Scale, read_numbers, settle_numbers
from kinlearn.tables.spelling import Spellings, canonical, commonest_spellings
from kinlearn.tables.table import Column

MOST_CLASSES = 1_000

NO_TARGET = "Rows with no target, left out (--missing sets what counts as a gap)"

# More whole numbers than this are a count or a measurement, not codes for classes.
_MOST_CODES = 30


def choose_task(column: Column) -> tuple[str, str]:
    """Return "classification" or "regression", and the reason."""
    if (values := measurements(column)) is None:
        return "classification", "holds labels"
    task, reason = _task_of_numbers(values)
    if task == "classification" and (column.cells.filled & np.isnan(values)).any():
        return task, "holds labels, of which some are numbers"
    return task, reason


def _task_of_numbers(values: Floats) -> tuple[str, str]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= 2:
        return "classification", "has no more than two values"
    if (distinct != np.round(distinct)).any():
        return "regression", "holds fractional numbers"
    if len(distinct) > _MOST_CODES or counts.mean() < 3 or (counts == 1).mean() > 0.5:
        return "regression", "holds many different numbers"
    if len(distinct) >= 5 and max(counts[0], counts[-1]) < counts.max() / 10:
        return "regression", "holds ratings or counts, whose lowest and highest values are rare"
    if _tails_off(distinct, counts):
        return "regression", "holds counts, whose highest values are rare"
    return "classification", "holds a few whole numbers"


def _tails_off(distinct: Floats, counts: Indices) -> bool:
    """Tell whether values grow steadily rarer beyond the commonest, as counts do and codes do not.

    The first value takes no part, since counts often have far more zeros than anything else.
    """
    if distinct[0] < 0 or len(distinct) < (4 if distinct[0] == 0 else 5):
        return False
    tail = counts[1 + counts[1:].argmax() :]
    # A rise of three standard errors is more than chance.
    rises = np.diff(tail) > 3 * np.sqrt(tail[:-1] + tail[1:])
    return bool(tail[-1] < tail[0] / 4 and not rises.any())


@dataclass(frozen=True)
class Classes:
    """A target of labels, as the training file spells them. Estimators see their places."""

    name: str
    labels: list[str]

    @classmethod
    def learn(cls, column: Column) -> Self:
        texts, codes = column.cells.distinct
        counts = commonest_spellings(texts, np.bincount(codes))
        n_gaps = counts.pop("", 0)
        name = quoted(column.name)
        if len(counts) == 1:
            gaps = f" It also has {counted(n_gaps, 'gap')}; --missing sets what counts as one."
            raise ValueError(
                f"Column {name} has only one class, {listed(list(counts))}.{gaps if n_gaps else ''}"
            )
        if len(counts) > MOST_CLASSES or len(counts) > 0.8 * sum(counts.values()):
            words = column.cells.filled & np.isnan(read_amounts(column).values)
            if 0 < words.sum() < column.cells.filled.sum() / 2:
                raise ValueError(
                    f"{column.point_at(words)} is not a number, though most of that column is. "
                    "Remove it, or name it with --missing."
                )
            raise ValueError(
                f"Column {name} has {len(counts):,} different labels in "
                f"{counted(sum(counts.values()), 'row')}, such as {listed(list(counts), 2)}. "
                f"Classes must recur, and number at most {MOST_CLASSES:,}."
            )
        labels = sorted(counts)
        return cls(column.name, [labels[place] for place in np.argsort(_typed(labels))])

    def encode(self, column: Column, notes: Notes) -> Indices:
        """Return the place of each cell's label, or -1 for a gap or a label never seen."""
        texts, codes = column.cells.distinct
        return Spellings(self.labels).places(texts)[codes]

    def is_known(self, y: Labels) -> Flags:
        """Return which encoded cells hold a label."""
        return np.asarray(y >= 0)

    def typed_labels(self) -> Labels:
        """Return the labels as a DataFrame would hold them: numbers, booleans or text."""
        return _typed(self.labels)


def _typed(labels: list[str]) -> Labels:
    plain = [canonical(label) for label in labels]
    if set(plain) == {"true", "false"}:
        return np.array([label == "true" for label in plain])
    for number in (int, float):
        try:
            values = [number(label) for label in plain]
        except ValueError:
            continue
        are_distinct = len(set(values)) == len(values)
        if are_distinct and [canonical(str(value)) for value in values] == plain:
            return np.array(values)
    return np.array(labels, dtype=object)


@dataclass(frozen=True)
class Quantity:
    """A target of numbers."""

    name: str
    unit: str
    decimal: str | None = None
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def learn(cls, column: Column) -> Self:
        values, unit = settle_numbers(column, Notes())
        if not mostly_read(column, values):
            first = column.point_at(column.cells.filled & np.isnan(values))
            raise ValueError(f"{first} is not a number, so this cannot be a regression.")
        if np.nanmin(values) == np.nanmax(values):
            raise ValueError(f"Column {quoted(column.name)} has the same value in every row.")
        scale = Scale.of(values, unit)
        return cls(column.name, unit, column.notation.decimal_in_use, scale.low, scale.high)

    def encode(self, column: Column, notes: Notes) -> Floats:
        """Return each cell's value, or NaN."""
        scale = Scale(self.unit, self.low, self.high)
        return read_numbers(with_decimal(column, self.decimal), scale, notes)

    def is_known(self, y: Labels) -> Flags:
        """Return which encoded cells hold a number."""
        return np.asarray(np.isfinite(y))
