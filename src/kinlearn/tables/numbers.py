"""Numbers as people write them: 1.234,5 or (12) or $1,200 or 15% or 3.5 kg."""

import math
import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.tables.table import Column

# Past this a square overflows, and so would every distance.
LARGEST = 1e150

_WRITTEN = re.compile(
    r"""(?P<bracket>\()? (?P<sign>[-+])? (?P<currency>[$€£¥₹])? \ ? (?P<inner_sign>-)?
    (?P<digits>[.,]?\d(?:[\d.,' ]{0,60}\d)?\.?) (?P<exponent>[eE][-+]?\d+)? (?P<last_sign>-)?
    \ ? (?P<unit>(?:[%$€£¥₹°]|[^\W\d_])[^\s()]{0,7})? (?(bracket)\))""",
    re.VERBOSE,
)


def _grammar(decimal: str, thousands: str) -> str:
    # Groups of two before the last group of three are the Indian lakh and crore.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{2,3}})*[{thousands}' ]\d{{3}}"
    return rf"(?:{grouped}|\d*)(?:[{decimal}]\d*)?"


_GRAMMARS = {".": re.compile(_grammar(".", ",")), ",": re.compile(_grammar(",", "."))}
_MARKED_CELL = re.compile(r"^[-+$€£(]*(\d[\d' ]*[.,][\d.,]*\d)[ %€)-]*$", re.MULTILINE)


def _readings(digits: str) -> dict[str, str]:
    """Return the digits as Python writes them, for each decimal mark under which they are valid."""
    return {
        mark: re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
        for mark, grammar in _GRAMMARS.items()
        if grammar.fullmatch(digits)
    }


def decimal_shown(cells: str) -> str | None:
    """Return the decimal mark that these cells, one on each line, prove to be in use."""
    readings = map(_readings, _MARKED_CELL.findall(cells))
    votes = Counter(next(iter(marks)) for marks in readings if len(marks) == 1)
    return max(".,", key=votes.__getitem__) if votes else None


def read_number(text: str, decimal: str | None) -> tuple[float, str] | None:
    """Return the value (NaN if there is none) and its unit, or `None` if `decimal` is needed."""
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    match = _WRITTEN.fullmatch(plain.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if not match or not (readings := _readings(match["digits"])):
        return math.nan, ""
    if decimal is None and len(set(readings.values())) > 1:
        return None
    value = float(
        (readings.get(decimal or "") or readings.popitem()[1]) + (match["exponent"] or "")
    )
    if match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign"):
        value = -value
    unit = (match["currency"] or "") + (match["unit"] or "")
    return (value / 100, "") if unit == "%" else (value, unit)


def read_numbers(column: Column, unit: str | None = None) -> tuple[Floats, str]:
    """Return a column's values and their unit, which is the commonest if none is given.

    A gap is NaN, and so is a cell that is not a number or that names another unit.
    """
    values = _read_plain(column)
    if values is None:
        values, unit = _read_written(column, unit)
    return np.where(np.abs(values) <= LARGEST, values, np.nan), unit or ""


def _read_plain(column: Column) -> Floats | None:
    """Read a column in one step, if all of it is written as Python would write it."""
    cells = column.cells[column.filled]
    marks = {".": "_", ",": "_.", None: "_."}[column.notation.decimal]
    if not any((np.strings.find(cells, mark) >= 0).any() for mark in marks):
        if column.notation.decimal == ",":
            cells = np.strings.replace(cells, ",", ".")
        with suppress(ValueError), np.errstate(over="ignore"):
            values = np.full(len(column.cells), np.nan)
            values[column.filled] = cells.astype(np.float64)
            return values
    return None


def _read_written(column: Column, unit: str | None) -> tuple[Floats, str]:
    texts, codes = column.distinct
    decimal = column.notation.decimal
    shown = None if column.notation.decimal_is_given else decimal_shown("\n".join(texts))
    if shown not in (None, decimal):
        decimal = None
    results = [read_number(text, decimal) for text in texts]
    numbers = [result or (math.nan, "") for result in results]
    values = np.array([value for value, _ in numbers])
    unsettled = np.array([result is None for result in results])
    # A stray 1,234 in a column of words does not need an answer.
    if unsettled.any() and (unsettled | ~np.isnan(values))[codes][column.filled].mean() > 0.5:
        raise ValueError(
            f"{column.point_at(int(unsettled[codes].argmax()))} could have a decimal mark or a "
            "thousands mark. Give --decimal point or --decimal comma."
        )
    if unit is None:
        units = Counter(name for value, name in numbers if not math.isnan(value))
        unit = max(units, key=units.__getitem__, default="")
    values[[name not in ("", unit) for _, name in numbers]] = np.nan
    return values[codes], unit
