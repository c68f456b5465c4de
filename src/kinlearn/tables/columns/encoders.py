"""How one column becomes numbers. Each encoder is learnt from training rows, then never changes."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.data.gaps import in_nines, placeholders, without_placeholders
from kinlearn.fitted import derived
from kinlearn.tables.cells import distinct_texts
from kinlearn.tables.clocks import UTC
from kinlearn.tables.dates import DAYS_PER_YEAR, order_votes, placeholder_dates, read_moments
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.quantities import Scale, read_numbers, settle_numbers
from kinlearn.tables.spelling import Spellings, commonest_spellings
from kinlearn.tables.table import Column

MOST_CATEGORIES = 200

# A value is far if it lies outside the training range by more than this many times its length.
_FAR = 1.0

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}

# In fewer cells than this, two different words may both be ways to say "unknown".
_CELLS_TO_REFUSE = 10

_DATES_TO_OVERRULE = 3
_WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")
PERIODS = {"time_of_day": 1.0, "season": DAYS_PER_YEAR}
_WAVES = ("sin", "cos", "sin2", "cos2")


@dataclass(frozen=True, eq=False)
class NumberEncoder:
    """The value, with the median in a gap; and if training had gaps, a column that marks them.

    A placeholder such as -999 is a gap, except in a model saved by version 0.2.0.
    """

    name: str
    unit: str
    decimal: str | None
    median: float
    marks_gaps: bool
    low: float = -math.inf
    high: float = math.inf
    finds_placeholders: bool = False

    @classmethod
    def learn(cls, column: Column) -> Self:
        values, unit = settle_numbers(column, Notes())
        values = as_gaps(column, values, placeholder_numbers(values), Notes())
        scale, decimal = Scale.of(values, unit), column.notation.decimal_in_use
        gaps = _learn_gaps(values)
        return cls(
            column.name, unit, decimal, *gaps, scale.low, scale.high, finds_placeholders=True
        )

    @property
    def feature_names(self) -> list[str]:
        return [self.name] + [f"{self.name}_missing"] * self.marks_gaps

    def encode(self, column: Column, notes: Notes) -> list[Floats]:
        scale = Scale(self.unit, self.low, self.high)
        if self.low >= 0 and self.high <= 1:
            column = _with_flags_as_digits(column)
        values = read_numbers(with_decimal(column, self.decimal), scale, notes)
        report_strays(column, values, f"number{f' in {self.unit}' if self.unit else ''}", notes)
        if self.finds_placeholders and scale.beyond(values, 0).any():
            values = as_gaps(column, values, placeholders(values, self.low, self.high), notes)
        return _filled(self, column, values, notes)


@dataclass(frozen=True, eq=False)
class DateEncoder:
    """Days since 1970, with gaps as in `NumberEncoder`, and the `cycles` that training covered.

    The weekday is seven 0/1 columns. The time of day and the season are two waves each. All are
    those of the local clock, as `Moments.local` finds it from the `clock` of training.
    """

    name: str
    day_first: bool | None
    median: float
    marks_gaps: bool
    first_year: int  # of the century in which two-digit years fall
    cycles: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    finds_placeholders: bool = False
    clock: str = UTC

    @classmethod
    def learn(cls, column: Column) -> Self:
        moments = read_moments(column, Notes())
        days = moments.local(clock := moments.clock())
        days = as_gaps(column, days, placeholder_dates(days), Notes())
        scale, (median, marks_gaps) = Scale.of(days, ""), _learn_gaps(days)
        middle = (scale.low + scale.high) / 2 if math.isfinite(scale.low) else median
        first_year = round(1970 + middle / DAYS_PER_YEAR) - 50
        settled = column.notation.day_first, median, marks_gaps, first_year
        cycles = _cycles(days[~np.isnan(days)])
        limits = scale.low, scale.high
        return cls(column.name, *settled, cycles, *limits, finds_placeholders=True, clock=clock)

    @property
    def feature_names(self) -> list[str]:
        parts = ["missing"] * self.marks_gaps
        for cycle in self.cycles:
            parts += _WEEKDAYS if cycle == "weekday" else [f"{cycle}_{wave}" for wave in _WAVES]
        return [self.name, *(f"{self.name}_{part}" for part in parts)]

    def encode(self, column: Column, notes: Notes) -> list[Floats]:
        column = with_date_order(column, self.day_first, notes)
        days = read_moments(column, notes, self.first_year).local(self.clock)
        report_strays(column, days, "date", notes)
        if self.finds_placeholders:
            days = as_gaps(column, days, placeholder_dates(days), notes)
        features = _filled(self, column, days, notes)
        for cycle in self.cycles:
            if cycle == "weekday":
                features += list(1.0 * (np.floor(days) % 7 == np.arange(7)[:, None]))
            else:
                angles = 2 * np.pi * (days / PERIODS[cycle] % 1)
                waves = [wave(n * angles) for n in (1, 2) for wave in (np.sin, np.cos)]
                features += list(np.nan_to_num(waves).round(12))
        return features


@dataclass(frozen=True, eq=False)
class CategoryEncoder:
    """A 0/1 column for each value, the commonest first. A gap is one, and a new one is zeros."""

    name: str
    values: list[str]

    @classmethod
    def learn(cls, column: Column) -> Self:
        texts, codes = column.cells.distinct
        return cls(column.name, list(commonest_spellings(texts, np.bincount(codes))))

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}_{value or 'missing'}" for value in self.values]

    def encode(self, column: Column, notes: Notes) -> list[Floats]:
        return list(self.places(column, notes) == np.arange(len(self.values))[:, None])

    def places(self, column: Column, notes: Notes) -> Indices:
        """Return each cell's place among the values, or -1."""
        texts, codes = column.cells.distinct
        places: Indices = self._spellings.places(texts)[codes]
        if column.cells.as_written is not None and not column.notation.is_file:
            texts, codes = distinct_texts(column.cells.as_written)
            own = self._spellings.places(texts)[codes]
            places = np.where(own >= 0, own, places)
        # Among so many values a new one is no surprise, and older models kept no more.
        is_open = len(self.values) >= MOST_CATEGORIES
        what = f"{'Rare or unseen' if is_open else 'Unseen'} categories in {quoted(self.name)}"
        column.count(places < 0, what, notes, routine=is_open)
        return places

    @derived
    def _spellings(self) -> Spellings:
        return Spellings(self.values)


def _with_flags_as_digits(column: Column) -> Column:
    """Return the column with 1 for "true" or "yes", and 0 for "false" or "no"."""
    if column.cells.texts is None or column.cells.plain_numbers is not None:
        return column
    texts = column.cells.distinct[0]
    digits = {text: _FLAGS[text.lower()] for text in texts if text.lower() in _FLAGS}
    return replace(column, cells=column.cells.respelt(digits)) if digits else column


def with_decimal(column: Column, trained: str | None) -> Column:
    """Settle the decimal mark of cells that prove none, by the mark that training had.

    Where the format suggests the other mark, and some cell has that, the matter is left open.
    """
    notation, texts = column.notation, column.cells.texts
    if texts is None or trained is None or notation.decimal or notation.usual_decimal == trained:
        return column
    has_other = pc.any(pc.match_substring(texts, "," if trained == "." else ".")).as_py()
    return replace(column, notation=replace(notation, usual_decimal=None if has_other else trained))


def with_date_order(column: Column, trained: bool | None, notes: Notes) -> Column:
    """Keep the date order of training, unless a file, or several dates, prove the other.

    The rows of a file are written alike, but those of a batch may come from anywhere.
    """
    notation, texts = column.notation, column.cells.texts
    if texts is None or trained is None or notation.order_is_given:
        return column
    votes = order_votes(texts)
    if votes[not trained]:
        first, other = ("day", "month") if trained else ("month", "day")
        notes.warn(
            f"In training, dates in {quoted(column.name)} started with the {first}, but some of "
            f"these start with the {other}."
        )
    overruled = votes[not trained] >= _DATES_TO_OVERRULE and not votes[trained]
    if notation.is_file:
        overruled = notation.day_first == (not trained)
    return replace(column, notation=replace(notation, day_first=trained != overruled))


def report_strays(column: Column, values: Floats, what: str, notes: Notes) -> None:
    """Count the cells that became gaps, or refuse a column that is mostly of those."""
    if not (unread := np.isnan(values)).any():
        return
    filled = column.cells.filled
    strays = filled & unread
    if (n_strays := strays.sum()) > filled.sum() / 2:
        n_words = len(np.unique(column.cells.distinct[1][strays]))
        if n_words > 2 or (n_words == 2 and n_strays == filled.sum() >= _CELLS_TO_REFUSE):
            raise ValueError(
                f"{column.point_at(strays)} is not a {what}, and nor is most of that column."
            )
    column.count(strays, f"Cells of {quoted(column.name)} that are no {what}, read as gaps", notes)


def placeholder_numbers(values: Floats) -> Flags:
    """Flag a training column's placeholders. Its extremes rule most columns out, and quickly."""
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if not in_nines(extremes).any():
        return np.zeros(len(values), bool)
    return np.isnan(without_placeholders(values)) & ~np.isnan(values)


def as_gaps(column: Column, values: Floats, are_placeholders: Flags, notes: Notes) -> Floats:
    """Return the values with NaN for the placeholders, and count those."""
    if not are_placeholders.any():
        return values
    column.count(are_placeholders, f"Placeholders in {quoted(column.name)}, read as gaps", notes)
    return np.where(are_placeholders, np.nan, values)


def _learn_gaps(values: Floats) -> tuple[float, bool]:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0, len(known) < len(values)


def _filled(
    encoder: NumberEncoder | DateEncoder, column: Column, values: Floats, notes: Notes
) -> list[Floats]:
    """Return the values with their gaps filled, and remark on those that look wrong."""
    name, gaps = quoted(column.name), np.isnan(values)
    far = Scale("", encoder.low, encoder.high).beyond(values, _FAR)
    column.count(far, f"Values of {name} far outside the training range", notes)
    if gaps.any():
        unfilled = ~column.cells.filled
        column.count(unfilled, f"Gaps in {name}, filled in", notes, routine=encoder.marks_gaps)
        values = np.where(gaps, encoder.median, values)
    return [values, gaps] if encoder.marks_gaps else [values]


def _cycles(days: Floats) -> tuple[str, ...]:
    """Return the cycles that the dates go round often enough to learn from."""
    span, whole = np.ptp(days) if len(days) else 0, np.unique(np.floor(days))
    is_clock = whole.tolist() == [0]
    covered = {
        # Dates that are a month apart fall on every weekday, but say nothing of the week.
        "weekday": span >= 14 and len(np.unique(whole % 7)) > 1 and np.diff(whole).min() < 7,
        "time_of_day": (span >= 2 or is_clock) and len(np.unique((days % 1).round(6))) > 2,
        "season": span >= 1.5 * DAYS_PER_YEAR and len(np.unique(whole % DAYS_PER_YEAR // 30)) > 3,
    }
    return tuple(cycle for cycle in covered if covered[cycle])
