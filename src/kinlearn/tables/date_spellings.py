"""Dates, times of day and durations as people and programs write them."""

import math
import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from kinlearn.tables.cells import SECONDS_PER_DAY

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_CLOCK = r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-6]\d(?:[.,]\d+)?))?"
_DURATION = re.compile(rf"(?:(?P<days>-?\d{{1,9}}) days?,? \+?)?{_CLOCK}")
# A name such as EDT or Europe/Berlin shows that the time is local, and its offset is not needed.
_ZONE = r"""(?:\ ?(?P<utc>z|utc|gmt)\b)?
    (?:\ ?(?P<zone>[-+]\d\d|(?<=[tc])[-+]\d):?(?P<zone_part>\d\d)?)?
    (?:\ (?!oct|sept)(?:[a-z]{1,4}t|msk|utc)\b | \ ?\[?[a-z]+/[a-z_/]+\]? | \ \([a-z ]+\))?"""
_TIME = re.compile(
    rf"""(?:^ | (?<=\d)[t:_] | ,?\ (?:at\ |-\ )?)
    (?=\d\d?(?::\d\d|\ ?[ap]\.?m\b))
    (?P<hours>\d\d?) (?::(?P<minutes>[0-5]\d) (?::(?P<seconds>[0-6]\d(?:[.,]\d+)?))?)?
    (?:\ ?(?P<half>[ap])\.?m\.?)? {_ZONE} (?:$ | ,?\ (?:on\ )?)""",
    re.VERBOSE,
)
_COMPACT = re.compile(r"^(\d{8})[t_ ](\d\d)(\d\d)(\d\d)")
_WITHOUT_COLONS = re.compile(r"(?<=\d )(\d\d?)[.h](\d\d)(?:\.(\d\d(?:\.\d+)?))?(?=$| ?[ap]m)")
_WEEKDAY = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,? ?"
)
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_SHAPES = [
    re.compile(shape)
    for shape in (
        # pandas writes a week as its first and last days.
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}(?:/\d{{4}}-\d\d-\d\d)?",
        rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_ANY_YEAR}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])",
        r"(?P<year>(?:19|20)\d\d)[/m](?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0?[1-9]|1[0-2])[-/](?P<year>(?:19|20)\d\d)",
        rf"{_DAY}(?:\.? |[-/]| of )?{_NAME}(?:,? |[-/])?{_ANY_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:,? |[-/]){_ANY_YEAR}",
        rf"{_NAME}(?:,? |[-/])?{_YEAR}",
        rf"{_NAME}(?:[-/ ]| ?')(?P<year>\d\d)",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
        rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]{_YEAR}",
        rf"{_YEAR}-?w(?P<week>0[1-9]|[1-4]\d|5[0-3])",
        rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    )
]
_LONGEST = 100
# Most cells that are no dates are one of these, which is quick to tell.
_WORDS_OR_NUMBER = re.compile(r"\D*|-?\d*\.\d*|-?\d{1,7}")
_MONTH_AND_NUMBER = re.compile(r"[^\W\d]+\.?[-/ ](\d\d)")
_SHORT_DOTTED = re.compile(r"(\d\d?)\.(\d\d?)\.\d\d?")

# Many times share a day, and this is ten years of them.
_DAYS_REMEMBERED = 4096


class Parts(NamedTuple):
    """A date as it is written. If it is `unordered`, the day and the month may be exchanged.

    `offset` is how many seconds its clock is ahead of UTC, if it says.
    """

    year: int = 1970
    month: int = 1
    day: int = 1
    seconds: float = 0.0
    unordered: bool = False
    offset: float = math.nan


def is_date(text: str) -> bool:
    """Return whether the text has the shape of a date, a time or a duration."""
    return not text.isdecimal() and date_parts(text) is not None


def are_versions(texts: Iterable[str]) -> bool:
    """Tell numbers such as 1.2.10 from dates, which are padded or else run through a calendar."""
    matches = [_SHORT_DOTTED.fullmatch(text) for text in texts]
    pairs = [(match[1], match[2]) for match in matches if match]
    if len(pairs) <= len(matches) / 2 or all(len(a) == len(b) == 2 for a, b in pairs):
        return False
    days, months = ({int(number) for number in numbers} for numbers in zip(*pairs, strict=True))
    runs_through = len(days) > len(_MONTHS) or (days == {1} and len(months) == len(_MONTHS))
    return not (runs_through and days <= set(range(1, 32)) and months <= set(range(1, 13)))


def lack_years(texts: Iterable[str]) -> bool:
    """Tell days such as "Jan-24" from months of a year, by numbers that fill a month."""
    numbers = [int(match[1]) for match in map(_MONTH_AND_NUMBER.fullmatch, texts) if match]
    return bool(numbers) and 1 <= min(numbers) <= 10 and 28 <= max(numbers) <= 31


def clock_seconds(text: str) -> float | None:
    """Return the length of a duration such as "26:30:00" or "1 days 02:30:00"."""
    match = _DURATION.fullmatch(text)
    return match and _seconds(match.groupdict())


def date_parts(text: str) -> Parts | None:
    """Return what a text says, whether its time of day comes before, in or after its date."""
    if len(text) > _LONGEST or _WORDS_OR_NUMBER.fullmatch(text):
        return None
    text, seconds, offset = " ".join(text.lower().split()), 0.0, math.nan
    if (duration := clock_seconds(text)) is not None:
        return Parts(seconds=duration)
    if compact := _COMPACT.match(text):
        text = compact.expand(r"\1 \2:\3:\4") + text[compact.end() :]
    if " " in text and ":" not in text:
        text = _WITHOUT_COLONS.sub(lambda time: ":".join(filter(None, time.groups())), text)
    if (":" in text or "m" in text) and (time := _TIME.search(text)):
        seconds, offset = _seconds(named := time.groupdict()), _offset(named)
        text = f"{text[: time.start()]} {text[time.end() :]}".strip()
        if not text:
            return Parts(seconds=seconds, offset=offset)
    day = _day_parts(text)
    return day and Parts(day.year, day.month, day.day, seconds, day.unordered, offset)


@lru_cache(maxsize=_DAYS_REMEMBERED)
def _day_parts(text: str) -> Parts | None:
    text = _WEEKDAY.sub("", text).strip(" ,")
    for shape in _SHAPES:
        if (match := shape.fullmatch(text)) and (day := _calendar_day(match.groupdict())):
            return Parts(*day, unordered="mark" in shape.groupindex)
    return None


def _calendar_day(named: dict[str, str]) -> tuple[int, int, int] | None:
    year = int(named["year"])
    if "quarter" in named:
        return year, 3 * int(named["quarter"]) - 2, 1
    if "week" in named:
        try:
            return date.fromisocalendar(year, int(named["week"]), 1).timetuple()[:3]
        except ValueError:
            return None
    month = named["month"]
    if not month.isdecimal():
        month = next((str(n) for n, m in enumerate(_MONTHS, 1) if m.startswith(month)), "")
    return (year, int(month), int(named.get("day") or 1)) if month else None


def _seconds(named: dict[str, str]) -> float:
    days, hours = int(named.get("days") or 0), int(named["hours"])
    minutes, seconds = (
        int(named["minutes"] or 0),
        float((named["seconds"] or "0").replace(",", ".")),
    )
    if named.get("half"):
        hours = hours % 12 + 12 * (named["half"] == "p")
    return days * SECONDS_PER_DAY + 3600 * hours + 60 * minutes + seconds


def _offset(named: dict[str, str]) -> float:
    if not named["zone"]:
        return 0.0 if named["utc"] else math.nan
    hours = float(named["zone"])
    return 3600 * hours + 60 * math.copysign(float(named["zone_part"] or 0), hours)
