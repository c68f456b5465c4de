"""Dates and times of day, as days since 1970."""

import math
from collections import Counter
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags, Floats
from kinlearn.tables import units
from kinlearn.tables.cells import DATE, SECONDS_PER_DAY, Texts, distinct_texts
from kinlearn.tables.clocks import Moments
from kinlearn.tables.date_spellings import Parts, are_versions, date_parts
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.table import Column

DAYS_PER_YEAR = 365.2425

# Where a column has no full year to go by, its two-digit years end no later than this.
_LAST_YEAR = 2049

# A weekday or a time of day may come first.
_UNORDERED = (
    r"^(?:(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]*\.?,? |\d\d?:\d\d[^/]{0,14}? )?"
    r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.](?:\d{4}|\d\d)(?:$|(?:,? (?:at |- )?|T)\d)"
)
_DATES_SAMPLED = 200
_EPOCH = date(1970, 1, 1).toordinal()

# The days from the end of the year 1 to the start of 9999.
REAL_DAYS = date(2, 1, 1).toordinal() - _EPOCH, date(9999, 1, 1).toordinal() - _EPOCH


def order_votes(texts: Texts) -> Counter[bool]:
    """Count the different dates that prove the day to come first, and to come second."""
    if not pc.any(pc.match_substring_regex(texts.drop_null()[:50], _UNORDERED)).as_py():
        return Counter()
    distinct = texts.unique().drop_null()
    if are_versions(distinct[:_DATES_SAMPLED].to_pylist()):
        return Counter()
    shown = pc.extract_regex(distinct, _UNORDERED).drop_null().to_pylist()
    dates = {(int(cell["a"]), cell["mark"], int(cell["b"])) for cell in shown}
    day_first = sum(b <= 12 < a <= 31 or (mark == "." and b <= 12) for a, mark, b in dates)
    return +Counter({True: day_first, False: sum(a <= 12 < b <= 31 for a, _, b in dates)})


def read_dates(column: Column, notes: Notes, first_year: int | None = None) -> Floats:
    """Return a column's values, in UTC where they state a zone. See `read_moments`."""
    return read_moments(column, notes, first_year).days


def read_moments(column: Column, notes: Notes, first_year: int | None = None) -> Moments:
    """Return a column's values with their zones. A gap is NaN, and so is a cell that is no date.

    Two-digit years fall in the century from `first_year`, which by default the column settles.
    """
    cells = column.cells
    if cells.values is None:
        return _read_texts(column, first_year, notes)
    if cells.unit:
        days = cells.values * (1 if cells.unit == DATE else units.factor(cells.unit, "d") or np.nan)
    else:
        days = packed_dates(cells.values.astype(np.float64))
    if cells.texts is None:
        return Moments(days, cells.offsets, cells.zone)
    written = _read_texts(column, first_year, notes)
    offsets = (np.nan if own is None else own for own in (cells.offsets, written.offsets))
    is_stored = np.isnan(written.days)
    return Moments(
        np.where(is_stored, days, written.days), np.where(is_stored, *offsets), cells.zone
    )


def placeholder_dates(days: Floats) -> Flags:
    """Flag the dates in the years 1 and 9999, which databases write for "unknown" and "never"."""
    return (days < REAL_DAYS[0]) | (days >= REAL_DAYS[1])


def packed_dates(numbers: Floats) -> Floats:
    """Return the days of numbers such as 20240131, and NaN for any other."""
    in_range = (numbers > 19_000_000) & (numbers < 21_000_000)
    packed = np.where(in_range, numbers, 0).astype(np.int64)
    year, month, day = packed // 10_000, packed // 100 % 100, packed % 100
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    exists = (
        (packed == numbers) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    )
    return np.where(exists, days.astype(np.float64), np.nan)


def _read_texts(column: Column, first_year: int | None, notes: Notes) -> Moments:
    with suppress(pa.ArrowInvalid):
        moments = column.cells.texts.cast(pa.timestamp("us")).cast(pa.int64())  # type: ignore[union-attr]
        return Moments(moments.to_numpy(zero_copy_only=False) / 1e6 / SECONDS_PER_DAY)
    texts, codes = distinct_texts(column.cells.texts)
    found = [date_parts(text) for text in texts]
    day_first = _order(column)
    if day_first is None:
        ambiguous = [p and p.unordered and p.day != p.month and max(p[1:3]) <= 12 for p in found]
        if any(ambiguous):
            raise ValueError(
                f"{column.point_at(np.array(ambiguous, bool)[codes])} could start with the day or "
                f"with the month. {column.notation.remedy('--day-first or --month-first')}"
            )
    year_first = [p and p.unordered and p.day > 31 >= p.year and p.month <= 12 for p in found]
    if sum(map(bool, year_first)) > 1:
        first = column.point_at(np.array(year_first, bool)[codes])
        raise ValueError(f"{first} starts with a two-digit year. Write such years in full.")
    years = sorted({parts.year for parts in found if parts})
    if first_year is None and years and years[0] < 100:
        first_year = _first_year(years)
        full = [first_year + (year - first_year) % 100 for year in years if year < 100]
        name = quoted(column.name)
        notes.warn(f"Two-digit years in {name} are read as {min(full)} to {max(full)}.")
    days = np.array([_days(parts, day_first, first_year or 0) for parts in found])
    offsets = np.array([parts.offset if parts else np.nan for parts in found]) / SECONDS_PER_DAY
    offsets[np.isnan(days)] = np.nan
    return Moments(days[codes], None if np.isnan(offsets).all() else offsets[codes])


def _order(column: Column) -> bool | None:
    """Return the table's order, unless some cell of this column contradicts it."""
    notation = column.notation
    if notation.order_is_given or notation.day_first is None:
        return notation.day_first
    return None if order_votes(column.cells.texts)[not notation.day_first] else notation.day_first


def _first_year(years: list[int]) -> int:
    """Return the start of the century that keeps these years, which are in order, together."""
    if full := [year for year in years if year >= 100]:
        return (full[0] + full[-1]) // 2 - 50
    gaps = np.diff(years, append=years[0] + 100)
    latest = years[int(gaps.argmax())]
    return _LAST_YEAR - (_LAST_YEAR - latest) % 100 - 99


def _days(parts: Parts | None, day_first: bool | None, first_year: int) -> float:
    if parts is None:
        return math.nan
    year, month, day, seconds, unordered, offset = parts
    if unordered and (month > 12 if day_first is None else not day_first):
        month, day = day, month
    if year < 100:
        year = first_year + (year - first_year) % 100
    try:
        whole = date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return math.nan
    return (
        whole * SECONDS_PER_DAY + seconds - (0 if math.isnan(offset) else offset)
    ) / SECONDS_PER_DAY
