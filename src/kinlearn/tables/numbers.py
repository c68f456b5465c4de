"""Numbers as people write them: 1.234,5 or (12) or $1.2M or 15% or 3.5 kg or <2."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags, Floats
from kinlearn.tables.cells import DATE, Texts, as_flags, as_floats, distinct_texts
from kinlearn.tables.date_spellings import clock_seconds
from kinlearn.tables.table import Column

# Past this a square overflows, and so would every distance.
LARGEST = 1e150

_WRITTEN = re.compile(
    r"""(?P<bound>[<>]=?|[≤≥])? \ ? (?P<bracket>\()? (?P<sign>[-+])? (?P<currency>[$€£¥₹])? \ ?
    (?P<inner_sign>-)? (?P<digits>[.,]?\d(?:[\d.,' ]{0,60}\d)?\.?) (?P<exponent>[eE][-+]?\d+)?
    (?P<last_sign>-)? \ ? (?P<unit>(?:[%$€£¥₹°]|[^\W\d_])[^\s()]{0,11})? (?(bracket)\))""",
    re.VERBOSE,
)


def _grammar(decimal: str, thousands: str) -> str:
    # Groups of two before the last group of three are the Indian lakh and crore.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{2,3}})*[{thousands}' ]\d{{3}}"
    return rf"(?:{grouped}|\d*)(?:[{decimal}]\d*)?"


_GRAMMARS = {".": re.compile(_grammar(".", ",")), ",": re.compile(_grammar(",", "."))}
_MARKED_CELL = r"^[-+$€£(<>]*(\d[\d' ]*[.,][\d.,]*\d)[ %€)-]*$"
_TWO_READINGS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
_PLAIN_CELL = {".": r"^-?\d+(\.\d+)?$", ",": r"^-?\d+(,\d+)?$", None: r"^-?\d+$"}
_CELLS_POLLED = 300


class Amount(NamedTuple):
    """What one cell says. A percentage is held as a fraction, and `<2` as its bound."""

    value: float = math.nan
    unit: str = ""
    is_bound: bool = False


@dataclass(frozen=True)
class Amounts:
    """A column's values, each in its own unit, with the cells that name each unit or a bound."""

    values: Floats
    units: dict[str, Flags] = field(default_factory=dict)
    bounds: Flags | None = None

    @property
    def bare(self) -> Flags:
        """Which cells hold a number that names no unit."""
        return np.asarray(~np.any([np.isnan(self.values), *self.units.values()], axis=0))


def decimal_votes(texts: Texts) -> Counter[str]:
    """Count the cells, among the first that could, which prove each decimal mark to be in use."""
    marked = texts.filter(pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ",")))
    marked = marked.filter(pc.match_substring_regex(marked, _MARKED_CELL))
    telling = marked.filter(pc.invert(pc.match_substring_regex(marked, _TWO_READINGS)))
    digits = re.findall(_MARKED_CELL, "\n".join(telling[:_CELLS_POLLED].to_pylist()), re.MULTILINE)
    return Counter(next(iter(marks)) for marks in map(_readings, digits) if len(marks) == 1)


def read_amount(text: str, decimal: str | None) -> Amount | None:
    """Return what a cell says, which is NaN for no number, or `None` if `decimal` is needed."""
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    match = _WRITTEN.fullmatch(plain.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if not match or not (readings := _readings(match["digits"])):
        seconds = clock_seconds(plain)
        return Amount() if seconds is None else Amount(seconds, "s")
    if decimal is None and len(set(readings.values())) > 1:
        return None
    digits = readings.get(decimal or "") or readings.popitem()[1]
    value = float(digits + (match["exponent"] or ""))
    if match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign"):
        value = -value
    unit = (match["currency"] or "") + (match["unit"] or "")
    return Amount(value / 100 if unit == "%" else value, unit, bool(match["bound"]))


def read_amounts(column: Column) -> Amounts:
    """Read every cell. A gap is NaN, and so is a cell that is not a number."""
    cells = column.cells
    amounts = None if cells.texts is None else _read_texts(column)
    if cells.values is not None and cells.unit != DATE:
        values = cells.values.astype(np.float64)
        units = {cells.unit: ~np.isnan(values)} if cells.unit else {}
        if amounts is not None:
            values = np.where(np.isnan(values), amounts.values, values)
            units |= {unit: own | units.get(unit, False) for unit, own in amounts.units.items()}
        amounts = Amounts(values, units, None if amounts is None else amounts.bounds)
    return amounts or Amounts(np.full(len(cells), np.nan))


def _readings(digits: str) -> dict[str, str]:
    """Return the digits as Python writes them, for each decimal mark under which they are valid."""
    return {
        mark: re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
        for mark, grammar in _GRAMMARS.items()
        if grammar.fullmatch(digits)
    }


def _read_texts(column: Column) -> Amounts:
    """Let Arrow read the cells that are plain numbers, and read each other text once."""
    texts, notation = column.cells.texts, column.notation
    assert texts is not None
    decimal = notation.decimal_in_use
    if decimal == "." and column.cells.plain_numbers is not None:
        return Amounts(column.cells.plain_numbers.copy())
    votes = Counter[str]() if notation.decimal_is_given else decimal_votes(texts)
    if votes and max(".,", key=votes.__getitem__) != decimal:
        decimal = None
    is_plain = pc.match_substring_regex(texts, _PLAIN_CELL[decimal])
    values = as_floats(pc.replace_substring(pc.if_else(is_plain, texts, None), ",", "."))
    others, codes = distinct_texts(pc.if_else(is_plain, None, texts))
    found = [read_amount(text, decimal) for text in others]
    numbers, units, bounds = map(np.array, zip(*(a or Amount() for a in found), strict=True))
    values = np.where(as_flags(is_plain), values, numbers[codes])
    unsettled = np.array([amount is None for amount in found])[codes]
    # A stray 1,234 in a column of words does not need an answer.
    if unsettled.any() and (unsettled | ~np.isnan(values))[as_flags(texts.is_valid())].mean() > 0.5:
        raise ValueError(
            f"{column.point_at(unsettled)} could have a decimal mark or a thousands mark. "
            + notation.remedy("--decimal point or --decimal comma")
        )
    # Codes such as 12A have as many "units" as cells, so only the commonest are told apart.
    common = [unit for unit, _ in Counter(units[units != ""].tolist()).most_common(30)]
    values[~np.isin(units, ["", *common])[codes]] = np.nan
    return Amounts(values, {unit: (units == unit)[codes] for unit in common}, bounds[codes])
