"""Cutting columns into bins, so that a weighted sum of shares of bins is any rising curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Indices

# A column gets up to this many bins, and fewer where all the columns would have more than the
# total.
_MOST_BINS, _MOST_IN_ALL = 32, 600

# A gap of this share of a column's range gets a bin to itself, or a far value would flatten the
# values that share its bin.
_WIDE_GAP = 0.3


@dataclass(frozen=True, eq=False)
class Bins:
    """Bin i covers `low[i]` to `high[i]` of column `columns[i]`. A constant column has none."""

    columns: Indices
    low: Floats
    high: Floats

    @classmethod
    def learn(cls, rows: Floats) -> Self:
        """Cut half at quantiles of the values, and half at quantiles of the distinct values.

        The second kind reaches the rare values of a column that is mostly zeros.
        """
        distinct = [np.unique(values) for values in rows.T]
        sizes = np.array([len(values) - 1 for values in distinct])
        fitting = (
            n for n in range(_MOST_BINS, 3, -2) if np.minimum(sizes, n).sum() <= _MOST_IN_ALL
        )
        count = next(fitting, 1)
        edges = [_edges(*column, count) for column in zip(rows.T, distinct, strict=True)]
        columns = np.arange(len(edges)).repeat([len(own) - 1 for own in edges])
        return cls(
            columns, np.concatenate([e[:-1] for e in edges]), np.concatenate([e[1:] for e in edges])
        )

    def shares(self, rows: Floats) -> Floats:
        """Return the share of each bin that lies below each row's value."""
        shares = rows[:, self.columns]
        with np.errstate(over="ignore"):
            shares -= self.low
            shares /= self.high - self.low
        return np.clip(shares, 0, 1, out=shares)


def _edges(values: Floats, distinct: Floats, count: int) -> Floats:
    if len(distinct) <= count + 1:
        return distinct
    if count == 1:
        return distinct[[0, -1]]
    levels = np.linspace(0, 1, count + 1)
    of_values = np.quantile(values, levels[::2], method="nearest")
    of_distinct = np.quantile(distinct, levels[1::2], method="nearest")
    before_gap = np.flatnonzero(np.diff(distinct) > _WIDE_GAP * (distinct[-1] - distinct[0]))
    return np.unique([*of_values, *of_distinct, *distinct[before_gap], *distinct[before_gap + 1]])
