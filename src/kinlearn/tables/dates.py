"""Dates and times of day, as days since 1970."""

import math
import re
from datetime import UTC, datetime

import dateutil.parser
import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.tables.table import Column

_DAY_AND_MONTH = r"(\d{1,2})([-/.])(\d{1,2})\2(?:\d{4}|\d{2})"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"\d{1,2}:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|[-+][\d:]{2,5}))?"

# dateutil finds a date in almost anything, so it sees only what has the shape of one.
_DATE = re.compile(
    rf"""(?:{_DAY_AND_MONTH} | \d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}} | \d{{4}}-(?:0[1-9]|1[0-2])
    | \d{{1,2}}[-\ ]{_MONTH}[-\ ]\d{{2,4}} | {_MONTH}\ (?:\d{{1,2}},?\ )?\d{{4}})
    (?:(?:T|,?\ )(?-x:{_TIME}))? | (?-x:{_TIME})""",
    re.IGNORECASE | re.VERBOSE,
)
_UNORDERED_CELL = re.compile(rf"^{_DAY_AND_MONTH}(?=,? \d|$)", re.MULTILINE)
_EPOCH = datetime(1970, 1, 1)


def is_date(text: str) -> bool:
    """Return whether the text has the shape of a date or a time."""
    return bool(_DATE.fullmatch(text))


def day_first_shown(cells: str) -> bool | None:
    """Return whether the day comes first, if these cells, one on each line, prove either order."""
    dates = [(int(a), mark, int(b)) for a, mark, b in set(_UNORDERED_CELL.findall(cells))]
    day_first = sum(b <= 12 < a <= 31 or (mark == "." and b <= 12) for a, mark, b in dates)
    month_first = sum(a <= 12 < b <= 31 for a, _, b in dates)
    return None if day_first == month_first else day_first > month_first


def read_dates(column: Column) -> Floats:
    """Return a column's values. A gap is NaN, and so is a cell that is not a date."""
    texts, codes = column.distinct
    days, day_first = np.full(len(texts), np.nan), column.notation.day_first
    shown = None if column.notation.order_is_given else day_first_shown("\n".join(texts))
    if shown not in (None, day_first):
        day_first = None
    for place, text in enumerate(texts):
        if not (match := _DATE.fullmatch(text)):
            continue
        unordered = match[1] is not None and int(match[1]) != int(match[3])
        if unordered and day_first is None:
            raise ValueError(
                f"{column.point_at(int((codes == place).argmax()))} could start with the day or "
                "with the month. Give --day-first or --month-first."
            )
        days[place] = _days(text, day_first=unordered and bool(day_first))
    return days[codes]


def _days(text: str, *, day_first: bool) -> float:
    try:
        if text[4:5] == text[7:8] == "-" and len(text) in (10, 19):
            moment = datetime.fromisoformat(text)  # Fifty times as fast.
        else:
            moment = dateutil.parser.parse(text.upper(), default=_EPOCH, dayfirst=day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
    except (ValueError, OverflowError):
        return math.nan
