"""One meaning for a column of numbers: its unit, settled in training and checked at prediction."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kinlearn.data.arrays import Flags, Floats
from kinlearn.data.far import far_values
from kinlearn.data.gaps import in_nines
from kinlearn.tables import units
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.numbers import LARGEST, Amounts, read_amounts
from kinlearn.tables.table import Column

# More suffixes than this belong to codes or addresses, and so few values do well as categories.
_MOST_UNITS = 5
_MOST_LABELS = 10
_ORDINALS = ("st", "nd", "rd", "th")

# Neighbouring units are mostly a thousand times apart, so numbers this near share one.
_ALIKE_IN_SIZE = 10


@dataclass(frozen=True)
class Scale:
    """A column's unit, and the range of its training values, leaving out wild ones."""

    unit: str = ""
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def of(cls, values: Floats, unit: str) -> "Scale":
        tame = values[np.isfinite(values) & ~far_values(values)]
        return cls(unit, float(tame.min()), float(tame.max())) if len(tame) else cls(unit)

    def beyond(self, values: Floats, spans: float) -> Flags:
        """Tell which values lie outside the range by more than this many times its length."""
        margin = spans * (self.high - self.low)
        return (values < self.low - margin) | (values > self.high + margin)


def read_numbers(column: Column, scale: Scale, notes: Notes) -> Floats:
    """Return a column's values in a settled unit. What cannot be put in it is NaN, as a gap is."""
    return _converted(column, read_amounts(column), scale, notes)


def amounts_as_written(column: Column) -> Amounts:
    """Return a training column's amounts, with NaN for those whose letters are no likely unit."""
    amounts = read_amounts(column)
    cells = amounts.units
    ranked = sorted(cells, key=lambda unit: -cells[unit].sum())
    # Letters that are no known unit are a mistake, unless they are the column's usual ones.
    is_own = ranked and 20 * cells[ranked[0]].sum() >= amounts.bare.sum()
    if is_own and not units.is_known(ranked[0]):
        kept = [unit for unit in ranked if units.factor(unit, ranked[0]) == 1]
    else:
        known = list(filter(units.is_known, ranked))
        kept = [unit for unit in ranked if any(units.factor(unit, own) for own in known)]
    _refuse_unknown_units(column, amounts, ranked, kept)
    amounts = replace(amounts, units={unit: cells[unit] for unit in kept})
    for unit in cells.keys() - amounts.units.keys():
        amounts.values[cells[unit]] = np.nan
    _blank_huge(amounts.values)
    return amounts


def settle_numbers(column: Column, notes: Notes) -> tuple[Floats, str]:
    """Choose a training column's unit, and return its values in that."""
    amounts = amounts_as_written(column)
    cells, bare, known = amounts.units, amounts.bare, list(amounts.units)
    usual = next(iter(known), "")
    if known and units.is_known(usual) and not _is_kelvin(column, cells):
        usual = next(filter(None, (units.without_multiple(unit)[0] for unit in known)), "")
        plain = [unit for unit in known if units.without_multiple(unit)[1] == 1]
        several = any(units.factor(unit, usual) != 1 for unit in plain)
        _refuse_mixture(column, cells, known, usual, bare if several else None)
    if usual in cells and usual != "%" and bare.any() and not _may_omit(amounts, usual):
        raise _two_meanings(column, cells[usual], bare, "are not in one unit")
    if usual == "%" and bare.any():
        return _settle_percentages(column, amounts, notes)
    return _converted(column, amounts, Scale(usual), notes), usual


def _may_omit(amounts: Amounts, unit: str) -> bool:
    """Tell whether bare numbers are in a column's one unit. 3 beside "2 kg" is, and 500 is not."""
    if units.is_also_multiple(unit):
        return False
    bare, named = (amounts.values[cells] for cells in (amounts.bare, amounts.units[unit]))
    bare, named = bare[(bare > 0) & ~in_nines(bare)], named[named > 0]
    if unit in units.CURRENCIES or not (len(bare) and len(named)):
        return True
    return bool(named.min() / _ALIKE_IN_SIZE <= np.median(bare) <= named.max() * _ALIKE_IN_SIZE)


def _refuse_unknown_units(
    column: Column, amounts: Amounts, ranked: list[str], kept: list[str]
) -> None:
    """Refuse measurements of which some are in a unit that cannot be converted, such as "2 MW"."""
    read, cells = ~np.isnan(amounts.values), amounts.units
    if len(kept) == len(ranked) or len(ranked) > _MOST_UNITS:
        return
    if read.sum() < 0.9 * column.cells.filled.sum():
        return
    is_few = len(np.unique(column.cells.distinct[1][read])) <= _MOST_LABELS
    are_tags = all(_is_tag(column, amounts, unit) for unit in ranked)
    if is_few or (are_tags and not units.are_multiples(ranked)):
        return
    usual = cells[kept[0]] if kept else amounts.bare
    other = next(unit for unit in ranked if unit not in kept)
    raise _two_meanings(column, usual, cells[other], "are not in one unit")


def _is_tag(column: Column, amounts: Amounts, unit: str) -> bool:
    """Tell the letters of a code or a rank, as in "12A", "12AB" and "2nd", from a unit."""
    cells = amounts.units[unit]
    is_attached = not column.cells.text_at(int(cells.argmax())).endswith(f" {unit}")
    is_code = len(unit) == 1 or (len(unit) == 2 and unit.isupper() and unit[0] not in "KMGT")
    is_whole = not (amounts.values[cells] % 1 > 0).any()
    return unit.lower() in _ORDINALS or (is_attached and is_code and is_whole)


def _is_kelvin(column: Column, cells: dict[str, Flags]) -> bool:
    """Tell "300 K" in a column with no other unit from "300K", which is 300,000."""
    if list(cells) != ["K"] or not column.cells.text_at(int(cells["K"].argmax())).endswith(" K"):
        return False
    return bool((cells["K"] == column.cells.filled).mean() > 0.95)


def _refuse_mixture(
    column: Column, cells: dict[str, Flags], known: list[str], usual: str, bare: Flags | None
) -> None:
    fitting = [unit for unit in known if units.factor(unit, usual) is not None]
    others = [cells[unit] for unit in known if unit not in fitting]
    if bare is not None and bare.any():
        others.append(bare)
    if others:
        raise _two_meanings(column, cells[fitting[0]], others[0], "are not in one unit")


def _two_meanings(column: Column, one: Flags, other: Flags, what: str) -> ValueError:
    row = int(other.argmax())
    second = f"{quoted(column.cells.text_at(row))}, {column.notation.place(column.lines[row])},"
    option = f"give --column {column.name}=category"
    remedy = option if column.notation.is_file else "make the column a category"
    return ValueError(f"{column.point_at(one)} and {second} {what}. Write them alike, or {remedy}.")


def _settle_percentages(column: Column, amounts: Amounts, notes: Notes) -> tuple[Floats, str]:
    """Beside 15%, a bare 12 is 12% and a bare 0.12 is too. The sizes of the two kinds decide."""
    signed, bare = amounts.units["%"], amounts.bare
    sizes = [np.abs(amounts.values[cells & (amounts.values != 0)]) for cells in (bare, signed)]
    ratio = float(np.median(sizes[0]) / np.median(sizes[1])) if all(map(len, sizes)) else 1.0
    if 5 < ratio < 20:
        raise _two_meanings(column, signed, bare, "may or may not both be percentages")
    values = amounts.values
    meaning = "percentages" if ratio >= 20 else "fractions"
    column.count(bare, f"Numbers with no % in {quoted(column.name)}, read as {meaning}", notes)
    if ratio < 20:
        return values, "%"
    return np.where(signed, 100 * values, values), ""


def _converted(column: Column, amounts: Amounts, scale: Scale, notes: Notes) -> Floats:
    values = amounts.values
    with np.errstate(over="ignore", invalid="ignore"):
        if scale.unit == "%":
            _read_percentages(column, values, amounts.bare, (1, 0.01), scale, notes)
        for unit, cells in amounts.units.items():
            if (unit, scale.unit) == ("%", ""):
                factors = (100, 1) if scale.high > 2 else (1, 100)
                _read_percentages(column, values, cells, factors, scale, notes)
            elif scale.unit or unit != column.cells.unit:
                values[cells] *= units.factor(unit, scale.unit) or math.nan
    if amounts.bounds is not None:
        what = f"Bounds in {quoted(column.name)}, read as the number that they name"
        column.count(amounts.bounds, what, notes)
    _blank_huge(values)
    return values


def _blank_huge(values: Floats) -> None:
    values[(values > LARGEST) | (values < -LARGEST)] = np.nan


def _read_percentages(
    column: Column,
    values: Floats,
    cells: Flags,
    factors: tuple[float, float],
    scale: Scale,
    notes: Notes,
) -> None:
    """Scale cells that differ from training in having a % sign, by the likelier of two factors.

    That is the first, unless it puts most of them outside the training range and the other does
    not. A cell that this would put very far outside takes the other, if that fits.
    """
    if not cells.any() or math.isinf(scale.high):
        return
    outside = [scale.beyond(factor * values[cells], 0.5).mean() for factor in factors]
    usual, other = factors[::-1] if outside[0] > 0.5 > outside[1] else factors
    odd = cells & scale.beyond(usual * values, 10) & ~scale.beyond(other * values, 0)
    for factor, own in ((usual, cells & ~odd), (other, odd)):
        values[own] *= factor
        reading = f"15% as {0.15 * factor:g}" if scale.unit != "%" else f"{0.15 / factor:g} as 15%"
        column.count(own, f"Cells of {quoted(column.name)} read by taking {reading}", notes)
