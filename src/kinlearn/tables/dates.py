"""Dates and times of day, as days since 1970."""

import math
import re
from collections import Counter
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags, Floats
from kinlearn.tables import units
from kinlearn.tables.cells import DATE, SECONDS_PER_DAY, Texts, distinct_texts
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.table import Column

DAYS_PER_YEAR = 365.2425

# Where a column has no full year to go by, its two-digit years end no later than this.
_LAST_YEAR = 2049

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_CLOCK = r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-6]\d(?:\.\d+)?))?"
_TIME = rf"{_CLOCK}(?: ?(?P<half>[ap])m)?(?: ?(?:z|utc|(?P<zone>[-+]\d\d):?(?P<zone_part>\d\d)?))?"
_DURATION = re.compile(rf"(?:(?P<days>-?\d{{1,9}}) days?,? \+?)?{_CLOCK}")
_SHAPES = [
    re.compile(rf"{shape}(?:(?:t|,? ){_TIME})?")
    for shape in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
        r"(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])",
        r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})\.?[- ](?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?:(?P<day>\d\d?),? )?(?P<year>\d{4})",
    )
] + [re.compile(_TIME)]
_UNORDERED = r"^(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.](?:\d{4}|\d\d)(?:$|,? \d)"
_EPOCH = date(1970, 1, 1).toordinal()


class _Parts(NamedTuple):
    """A date as it is written. If it is `unordered`, the day and the month may be exchanged."""

    year: int = 1970
    month: int = 1
    day: int = 1
    seconds: float = 0.0
    unordered: bool = False


def is_date(text: str) -> bool:
    """Return whether the text has the shape of a date, a time or a duration."""
    return not text.isdecimal() and _parts(text) is not None


def clock_seconds(text: str) -> float | None:
    """Return the length of a duration such as "26:30:00" or "1 days 02:30:00"."""
    match = _DURATION.fullmatch(text)
    return match and _seconds(match.groupdict())


def order_votes(texts: Texts) -> Counter[bool]:
    """Count the different dates that prove the day to come first, and to come second."""
    if not pc.any(pc.match_substring_regex(texts.drop_null()[:50], _UNORDERED)).as_py():
        return Counter()
    shown = pc.extract_regex(texts.unique(), _UNORDERED).drop_null().to_pylist()
    dates = {(int(cell["a"]), cell["mark"], int(cell["b"])) for cell in shown}
    day_first = sum(b <= 12 < a <= 31 or (mark == "." and b <= 12) for a, mark, b in dates)
    return +Counter({True: day_first, False: sum(a <= 12 < b <= 31 for a, _, b in dates)})


def read_dates(column: Column, notes: Notes, first_year: int | None = None) -> Floats:
    """Return a column's values. A gap is NaN, and so is a cell that is not a date.

    Two-digit years fall in the century from `first_year`, which by default the column settles.
    """
    cells, days = column.cells, np.full(len(column.cells), np.nan)
    if cells.texts is not None:
        days = _read_texts(column, first_year, notes)
    if cells.values is None:
        return days
    if not cells.unit:
        return np.where(np.isnan(days), packed_dates(cells.values.astype(np.float64)), days)
    factor = 1 if cells.unit == DATE else units.factor(cells.unit, "d") or math.nan
    return np.where(np.isnan(days), factor * cells.values, days)


def placeholder_dates(days: Floats) -> Flags:
    """Flag the dates in the years 1 and 9999, which databases write for "unknown" and "never"."""
    return (days < date(2, 1, 1).toordinal() - _EPOCH) | (
        days >= date(9999, 1, 1).toordinal() - _EPOCH
    )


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


def _read_texts(column: Column, first_year: int | None, notes: Notes) -> Floats:
    with suppress(pa.ArrowInvalid):
        moments = column.cells.texts.cast(pa.timestamp("us")).cast(pa.int64())  # type: ignore[union-attr]
        return np.asarray(moments.to_numpy(zero_copy_only=False) / 1e6 / SECONDS_PER_DAY)
    texts, codes = distinct_texts(column.cells.texts)
    found = [_parts(text) for text in texts]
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
        notes.say(f"Two-digit years in {name} are read as {min(full)} to {max(full)}.")
    return np.array([_days(parts, day_first, first_year or 0) for parts in found])[codes]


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


def _parts(text: str) -> _Parts | None:
    text = text.lower()
    if (seconds := clock_seconds(text)) is not None:
        return _Parts(seconds=seconds)
    if re.fullmatch(r"(19|20)[0-9]{6}", text):
        return _Parts(int(text[:4]), int(text[4:6]), int(text[6:]))
    match = next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None)
    if match is None:
        return None
    named = match.groupdict()
    month = named.get("month") or "1"
    if not month.isdecimal():
        month = next((str(n) for n, m in enumerate(_MONTHS, 1) if m.startswith(month)), "")
    if not month:
        return None
    year, day = int(named.get("year") or 1970), int(named.get("day") or 1)
    return _Parts(year, int(month), day, _seconds(named), "mark" in named)


def _seconds(named: dict[str, str]) -> float:
    days, hours, minutes, seconds, zone, zone_part = (
        float(named.get(name) or 0)
        for name in ("days", "hours", "minutes", "seconds", "zone", "zone_part")
    )
    if named.get("half"):
        hours = hours % 12 + 12 * (named["half"] == "p")
    minutes -= math.copysign(zone_part, zone)
    return days * SECONDS_PER_DAY + 3600 * (hours - zone) + 60 * minutes + seconds


def _days(parts: _Parts | None, day_first: bool | None, first_year: int) -> float:
    if parts is None:
        return math.nan
    year, month, day, seconds, unordered = parts
    if unordered and (month > 12 if day_first is None else not day_first):
        month, day = day, month
    if year < 100:
        year = first_year + (year - first_year) % 100
    try:
        whole = date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return math.nan
    return (whole * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY
