"""Gaps in numbers, and the placeholders that people write for them, such as -999."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Flags, Floats
from kinlearn.data.far import far_values, lone_values
from kinlearn.data.scaling import column_medians

# -9, and from 99 upward with either sign and up to two decimals: 99, -999, 9999.9 and so on.
_SIZES = [(10**digits - 1) / 10**point for point in range(3) for digits in range(2 + point, 16)]
NINES = np.array([-9.0, *_SIZES, *np.negative(_SIZES)])

# A placeholder lies this many lengths below or above the range of the other values. Real values
# are often 99 or 999, but seldom -99.
_BELOW, _ABOVE = 1, 2


def in_nines(values: Floats) -> Flags:
    """Flag the values that are spelt in nines, even if they have been through float32."""
    with np.errstate(over="ignore"):
        return np.isin(np.round(np.asarray(values, np.float64), 3), NINES)


def placeholders(values: Floats, low: Floats | float, high: Floats | float) -> Flags:
    """Flag the values in nines that lie far outside the range from `low` to `high`.

    Among values that are never negative, -99 is far however wide their range is.
    """
    length = np.where(high > low, np.asarray(high) - low, np.inf)
    flags: Flags = (values < low - _BELOW * length) | (values > high + _ABOVE * length)
    flags |= (values <= -99) & (np.asarray(low) >= 0)
    if flags.any():
        flags[flags] = in_nines(values[flags])
    return flags


def without_placeholders(values: Floats) -> Floats:
    """Return a training column with NaN for each placeholder, however often that recurs.

    Examples
    --------
    >>> without_placeholders(np.array([31.0, -999, 75, -999, 99]))
    array([31., nan, 75., nan, 99.])
    """
    nines = in_nines(values)
    others = values[~nines & np.isfinite(values)]
    if not nines.any() or not len(others):
        return values
    others = others[~far_values(others)]
    return np.where(placeholders(values, others.min(), others.max()), np.nan, values)


def mistaken_targets(y: Floats) -> tuple[Flags, Flags]:
    """Flag the targets that are placeholders, and those that are taken for typing mistakes."""
    nines = in_nines(y)
    others, stand_ins = y[~nines], np.zeros(len(y), bool)
    if nines.any() and len(others):
        others = others[~lone_values(others)]
        stand_ins = placeholders(y, others.min(), others.max())
    lone = np.zeros(len(y), bool)
    lone[~stand_ins] = lone_values(y[~stand_ins])
    return stand_ins, lone


def holds_placeholders(rows: Floats) -> bool:
    """Tell whether the least or the largest value of any column is a placeholder."""
    suspects = np.flatnonzero(in_nines(rows.min(axis=0)) | in_nines(rows.max(axis=0)))
    return any(np.isnan(without_placeholders(rows[:, column])).any() for column in suspects)


@dataclass(frozen=True, eq=False)
class Filler:
    """Fills the gaps of a matrix whose training rows had none, with each column's median."""

    median: Floats
    low: Floats
    high: Floats

    @classmethod
    def learn(cls, rows: Floats) -> Self:
        return cls(column_medians(rows), rows.min(axis=0), rows.max(axis=0))

    def fill(self, rows: Floats) -> tuple[Floats, Flags]:
        """Return the rows without gaps, and where those were."""
        gaps = np.isnan(rows) | placeholders(rows, self.low, self.high)
        return np.where(gaps, self.median, rows) if gaps.any() else rows, gaps
