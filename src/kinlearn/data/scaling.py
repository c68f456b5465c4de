"""Putting columns on one footing, so that no unit of measurement decides what is near."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.data.far import far_cells
from kinlearn.data.rows import BLOCK, as_dense, column_squares, row_blocks, shifted

Scaling: TypeAlias = Literal["standard", "non_negative"] | None


@dataclass(frozen=True, eq=False)
class Scaler:
    """Scales the columns, and bounds the pull of far values without reading them as typical.

    Far values take no part in `centre` and `spread`. A scaled value passes unchanged from `low` to
    `high`: the range of the others, and that length again on each side. Beyond that it rises ever
    more slowly, by at most one more length.

    Each of the columns `marked` had far values in training. It gets a second feature, which repeats
    its value where that exceeds `radius` and is otherwise 0. So a model can learn what such values
    mean, and a typing mistake does not bend what it learns from the rest.
    """

    scaling: Scaling
    centre: Floats
    spread: Floats
    low: Floats
    high: Floats
    marked: Indices
    radius: Floats

    @classmethod
    def learn(
        cls, rows: Data, scaling: Scaling, as_given: Flags | bool, unbounded: Flags | bool
    ) -> Self:
        """Columns `as_given` have a scale of their own. Those `unbounded` are never squashed."""
        medians = column_medians(rows)
        as_given = np.broadcast_to(as_given, medians.shape)
        far = {column: ids for column, ids in far_cells(rows, medians) if not as_given[column]}
        tame = _with_medians(rows, far, medians)
        centre, spread = learn_scaling(tame, scaling)
        centre, spread = np.where(as_given, 0, centre), np.where(as_given, 1, spread)
        low = (as_dense(tame.min(axis=0)) - centre) / spread
        high = (as_dense(tame.max(axis=0)) - centre) / spread
        length = np.where(as_given | unbounded, np.inf, np.where(high > low, high - low, 1))
        marked = np.array(list(far), np.int64)
        # Twice the usual reach leaves room to extrapolate, and takes in nearly every far value.
        radius = 2 * np.maximum(high, -low)[marked]
        return cls(scaling, centre, spread, low - length, high + length, marked, radius)

    @property
    def sources(self) -> Indices:
        """For each scaled feature, the column that it comes from."""
        return np.append(np.arange(len(self.centre)), self.marked)

    def unmarked(self) -> Self:
        return replace(self, marked=self.marked[:0], radius=self.radius[:0])

    def transform(self, rows: Data) -> Data:
        with np.errstate(over="ignore"):
            scaled = apply_scaling(rows, self.centre, self.spread, self.scaling)
        if not sparse.issparse(scaled):
            _squash(scaled, self.low, self.high)
        else:
            _squash(scaled.data, self.low[scaled.indices], self.high[scaled.indices])
        if not len(self.marked):
            return scaled
        markers = scaled[:, self.marked]
        if not sparse.issparse(scaled):
            return np.hstack([scaled, markers * (np.abs(markers) > self.radius)])
        markers.data *= np.abs(markers.data) > self.radius[markers.indices]
        return sparse.hstack([scaled, markers], "csr")


def _with_medians(rows: Data, cells: dict[int, Indices], medians: Floats) -> Data:
    """Return the rows with its column's median in each of these cells."""
    if not cells:
        return rows
    columns = np.repeat(list(cells), list(map(len, cells.values())))
    changed = rows.copy()
    changed[np.concatenate(list(cells.values())), columns] = medians[columns]
    return changed


def _squash(values: Floats, low: Floats, high: Floats) -> None:
    beyond = (values < low) | (values > high)
    if beyond.any():
        low, high = (np.broadcast_to(limit, values.shape)[beyond] for limit in (low, high))
        edge, length = values[beyond].clip(low, high), (high - low) / 3
        excess = values[beyond] - edge
        values[beyond] = edge + np.sign(excess) * length / (1 + length / np.abs(excess))


def learn_scaling(rows: Data, scaling: Scaling) -> tuple[Floats, Floats]:
    """Return each column's centre, and the root mean square of its non-zero deviations from that.

    The centre is the median, or for "non_negative" the least value. So a measurement gets about
    unit variance, a 0/1 column keeps its step however rare its ones are, and a column of mostly
    zeros stays sparse.
    """
    centre = column_medians(rows) if scaling == "standard" else as_dense(rows.min(axis=0))
    squares, counts = np.zeros((2, rows.shape[1]))
    with np.errstate(over="ignore"):
        for block in row_blocks(rows):
            deviations = shifted(rows[block], centre)
            squares += column_squares(deviations, np.ones((1, deviations.shape[0])))[0]
            counts += (deviations != 0).sum(axis=0)
    if not np.isfinite(squares).all():
        raise ValueError("The squares of some values overflow float64. Divide them by a constant.")
    spread = np.sqrt(squares / np.maximum(counts, 1))
    only_rounding = spread <= 1e-15 * np.abs(centre)
    return centre, np.where(only_rounding, np.maximum(np.abs(centre), 1), spread)


def apply_scaling(rows: Data, centre: Floats, spread: Floats, scaling: Scaling) -> Data:
    """Return (rows - centre) / spread, as new rows."""
    centred = shifted(rows, centre)
    if sparse.issparse(centred):
        scaled = centred.copy()
        values = scaled.data
        values /= spread[scaled.indices]
    else:
        scaled = values = centred / spread
    if scaling == "non_negative":
        np.maximum(values, 0, out=values)
    return scaled


def far_origin(rows: Data, deviations: float = 3.0) -> Floats:
    """Return the means of the columns that are that many standard deviations from 0, else 0.

    Sums over those columns would cancel. They are full, so shifting them leaves sparse rows sparse.
    """
    sample = rows[:: 1 + min(rows.shape[0] // 1000, rows.size // BLOCK)]
    even = np.full((1, sample.shape[0]), 1 / sample.shape[0])
    means = sample.mean(axis=0, dtype=np.float64)
    sizes = np.sqrt(column_squares(sample, even)[0])
    return np.where(np.abs(means) > sizes * deviations / np.hypot(deviations, 1), means, 0.0)


def column_medians(rows: Data) -> Floats:
    """Return the median of each column in a sample of the rows."""
    sample = rows[:: 1 + rows.shape[0] // 1000]
    filled = np.flatnonzero(2 * (sample != 0).sum(axis=0) > sample.shape[0])
    medians = np.zeros(rows.shape[1])
    middle = (sample.shape[0] - 1) // 2
    for start in range(0, len(filled), 1024):
        columns = filled[start : start + 1024]
        medians[columns] = np.partition(as_dense(sample[:, columns]).T, middle)[:, middle]
    return medians
