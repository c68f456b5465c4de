"""Wild values: the few that lie far beyond their column's own tail, as typing mistakes do.

A far value is wild unless the rest of the table bears it out. Huge prices are real if the floor
areas in their rows are huge too, or if they go with one rare category.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import bdtrc

from kinlearn.data.arrays import Data, Flags, Floats, Indices, Labels
from kinlearn.data.rows import as_dense, row_blocks, shifted
from kinlearn.data.scaling import apply_scaling, column_medians, learn_scaling

# A far value is at least this many median deviations from the median: 6.7 sigma of a Gaussian.
_LEAST_DEVIATIONS = 10

# Beyond these shares of a column, far values are a part of its distribution.
_MOST_CELLS = 0.05
_MOST_TARGETS = 0.02

# One value that is this many times as far out as any other is a placeholder, such as -999.
_PLACEHOLDER_GAP = 10
# A regression can spare this share of its rows. If more have a wild cell, it keeps them all.
_MOST_LEFT_OUT = 0.1

# The p-value below which far values are taken to go with something else in the table.
_SIGNIFICANCE = 1e-3


def far_values(values: Floats, most: float = _MOST_CELLS) -> Flags:
    """Flag the values that lie far beyond the tail of the rest, at most a share `most` of them.

    Examples
    --------
    >>> far_values(np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 999])).nonzero()[0]
    array([11])
    """
    known = np.isfinite(values)
    if not known.any():
        return known
    deviations = np.where(known, np.abs(values - np.median(values[known])), 0)
    return deviations > _tame_radius(deviations[deviations > 0], most * known.sum())


def far_targets(y: Floats) -> Flags:
    """Flag the rows in which a target, of one or several, is far."""
    columns = y.reshape(len(y), -1).T
    far: Flags = np.any([far_values(column, _MOST_TARGETS) for column in columns], axis=0)
    return far


@dataclass(frozen=True)
class WildCells:
    """The columns that had wild cells in training, and how to read such a cell.

    A value more than `radius` from its column's median is moved to `reach` from it. That is 0, as
    for a gap, unless the wild cells went with the target.
    """

    columns: Indices
    median: Floats
    radius: Floats
    reach: Floats

    @classmethod
    def learn(cls, rows: Data, y: Labels, *, classifying: bool) -> Self | None:
        """Return None if no cell is wild. `y` holds class codes, or one or more targets."""
        medians, found = column_medians(rows), []
        suspects = list(_far_cells(rows, medians))
        if not suspects:
            return None
        if classifying:
            traits, extreme = _class_traits(y), np.zeros(len(y), bool)
        else:
            targets, extreme = y.reshape(len(y), -1), far_targets(y)
            traits = _traits(np.where(extreme[:, None], np.median(targets, axis=0), targets))
        for column, far, tame_edge, wild_edge in suspects:
            if extreme[far].mean() >= 0.5:
                # The target follows these cells, so a new one should be taken at its word.
                continue
            if len(_sharing_a_trait(far, traits)):
                found.append((column, medians[column], 2 * tame_edge, 2 * tame_edge))
            else:
                # Halfway across the gap, a new value may still go well past the training range.
                middle = medians[column]
                if len(far) > _MOST_CELLS * len(y):
                    middle = np.median(np.delete(as_dense(rows[:, [column]]), far))
                found.append((column, middle, tame_edge**0.5 * wild_edge**0.5, 0.0))
        return cls(*map(np.array, zip(*found, strict=True))) if found else None

    def repaired(self, rows: Data) -> Data:
        """Return a copy of the rows, with each wild cell replaced."""
        if not sparse.issparse(rows):
            rows, cells = rows.copy(), rows[:, self.columns]
            stand_ins = self.median + np.sign(cells - self.median) * self.reach
            wild = np.abs(cells - self.median) > self.radius
            rows[:, self.columns] = np.where(wild, stand_ins, cells)
            return rows
        median, radius, reach = self._by_column(rows.shape[1])
        moved = shifted(rows, median).copy()
        wild = np.abs(moved.data) > radius[moved.indices]
        moved.data[wild] = np.sign(moved.data[wild]) * reach[moved.indices[wild]]
        moved.eliminate_zeros()
        return shifted(moved, -median)

    def lost_cells(self, rows: Data) -> tuple[Indices, Indices]:
        """Return the row and the column of each cell that is read as a gap."""
        entries = sparse.coo_array(shifted(rows[:, self.columns], self.median))
        lost = np.abs(entries.data) > np.where(self.reach, np.inf, self.radius)[entries.col]
        return entries.row[lost], self.columns[entries.col[lost]]

    def _by_column(self, width: int) -> tuple[Floats, Floats, Floats]:
        median, radius, reach = np.zeros(width), np.full(width, np.inf), np.zeros(width)
        for wide, values in ((median, self.median), (radius, self.radius), (reach, self.reach)):
            wide[self.columns] = values
        return median, radius, reach


def wild_targets(rows: Data, y: Floats) -> Flags:
    """Flag the rows with a far target that their features do not bear out."""
    wild = far_targets(y)
    if not wild.any() or rows.ndim != 2 or rows.dtype != np.float64:
        return wild
    far, cells = np.flatnonzero(wild), WildCells.learn(rows, y, classifying=False)
    rows = rows if cells is None else cells.repaired(rows)
    n_far_cells = np.zeros(len(y))
    for _, ids, _, _ in _far_cells(rows, column_medians(rows)):
        n_far_cells[ids] += 1
    # A row that is far nearly everywhere is a total, or a row of placeholders.
    real = _sharing_a_trait(far, _traits(rows))
    wild[real] = n_far_cells[real] > max(1, rows.shape[1] / 2)
    # Nor does a cell of 999999 bear out a target of 999999.
    targets = y.reshape(len(y), -1)
    for row in real[np.isin(np.abs(targets[real]), 10.0 ** np.arange(3, 13) - 1).any(axis=1)]:
        wild[row] |= np.isin(targets[row], as_dense(rows[[row]])).any()
    return wild


def wild_rows(rows: Data, y: Floats) -> Flags:
    """Flag the rows that a regression is better without: those with a wild target or cell."""
    targets = wild_targets(rows, y)
    cells = WildCells.learn(rows, y, classifying=False) if rows.ndim == 2 else None
    if cells is None:
        return targets
    either = targets.copy()
    either[cells.lost_cells(rows)[0]] = True
    return either if either.mean() <= _MOST_LEFT_OUT else targets


def _tame_radius(deviations: Floats, most: float) -> float:
    """Return the largest of the positive deviations that is not far.

    The tail is taken to follow a power law, which is as heavy as tails come. Its index is measured
    below the largest values, which are far if they follow a gap, or pass a level, that such a tail
    would seldom reach.
    """
    falling = np.sort(deviations)[::-1]
    if len(falling) < 6:
        return math.inf
    median = falling[len(falling) // 2]
    limit, count = int(min(max(most, 3), len(falling) // 4)), 0
    while (more := _count_far(falling[count:], limit - count, median)) > 0:
        count += more
    return float(falling[count])


def _count_far(falling: Floats, limit: int, median: float) -> int:
    # The shift keeps the body of a small sample, which falls to zero, from passing for a tail.
    logs = np.log(falling[: 100 + len(falling) // 4] + 2 * median)
    top = min(max(10, len(falling) // 100), len(falling) // 4 + 1)
    base = min(5 * top, 3 * len(falling) // 4 + 1)
    index = max(0.17, (logs[top - 1] - logs[base - 1]) / math.log(base / top))
    # Under a power law, rank x gap is exponentially distributed, and its mean is the index.
    gaps, ranks = logs[:limit] - logs[1 : limit + 1], np.arange(1, limit + 1)
    after_gap = (gaps > math.log(1.75)) & (ranks * gaps > 5 * index)
    past_level = logs[:limit] > logs[top - 1] + index * math.log(30 * top)
    far = (after_gap | past_level) & (falling[:limit] > _LEAST_DEVIATIONS * median)
    return int(ranks[far].max(initial=0))


def _far_cells(rows: Data, medians: Floats) -> Iterator[tuple[int, Indices, float, float]]:
    """Yield each column that has far cells, their rows, and the deviations either side of them."""
    suspects = _suspect_columns(rows, medians)
    if not len(suspects):
        return
    table = shifted(rows[:, suspects], medians[suspects])
    for column, (ids, deviations) in zip(suspects, _nonzero_by_column(table), strict=True):
        others = _without_placeholder(deviations)
        edge = _tame_radius(others, _MOST_CELLS * rows.shape[0])
        if (far := deviations > edge).any():
            yield int(column), ids[far], edge, float(deviations[far].min())


def _without_placeholder(deviations: Floats) -> Floats:
    """Drop the largest deviation, however often it recurs, if it dwarfs a spread of others."""
    rest: Floats = deviations[deviations < deviations.max(initial=0)]
    is_spread = len(np.unique(rest[:1000])) >= 20
    return rest if is_spread and deviations.max() > _PLACEHOLDER_GAP * rest.max() else deviations


def _nonzero_by_column(table: Data) -> Iterator[tuple[Indices, Floats]]:
    columns = sparse.csc_array(table)
    columns.eliminate_zeros()
    cuts = columns.indptr[1:-1]
    return zip(np.split(columns.indices, cuts), np.split(np.abs(columns.data), cuts), strict=True)


def _suspect_columns(rows: Data, medians: Floats) -> Indices:
    """Return the columns whose largest deviation dwarfs the geometric mean of those not zero."""
    largest, logs, counts = np.zeros((3, rows.shape[1]))
    for block in row_blocks(rows):
        deviations = abs(shifted(rows[block], medians))
        largest = np.maximum(largest, as_dense(deviations.max(axis=0)).ravel())
        counts += (deviations != 0).sum(axis=0)
        values = deviations.data if sparse.issparse(deviations) else deviations
        values[values == 0] = 1
        np.log(values, out=values)
        logs += deviations.sum(axis=0)
    typical = np.exp(logs / np.maximum(counts, 1))
    return np.flatnonzero(largest / _LEAST_DEVIATIONS > 0.8 * typical)


def _traits(rows: Data) -> Data:
    """Return which rows are high, and which are low, in each column. A rare 1 is high."""
    scaled = apply_scaling(rows, *learn_scaling(rows, "standard"), "standard")
    return sparse.hstack(
        [sparse.csr_array(side) for side in (scaled > 0.99, scaled < -0.99)], "csr"
    )


def _class_traits(codes: Indices) -> Data:
    return sparse.csr_array((np.ones(len(codes), bool), (np.arange(len(codes)), codes)))


def _sharing_a_trait(ids: Indices, traits: Data) -> Indices:
    """Return those of these rows that have a trait which is commoner among them than by chance."""
    counts, shares = traits[ids].sum(axis=0), traits.sum(axis=0) / traits.shape[0]
    telling = bdtrc(counts - 1, len(ids), shares) * traits.shape[1] < _SIGNIFICANCE
    sharing: Indices = ids[traits[ids] @ telling > 0]
    return sharing
