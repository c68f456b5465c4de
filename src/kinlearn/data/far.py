"""Far values: the few that lie far beyond their column's own tail. They may well be real."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.data.rows import as_dense, row_blocks, shifted

# A far value is at least this many median deviations from the median: 6.7 sigma of a Gaussian.
_LEAST_DEVIATIONS = 10

# Beyond this share of a column, far values are a part of its distribution.
_MOST_FAR = 0.05

# A lone value is this many times as far out as any other, and there are at most this many.
_LONE_RATIO, _MOST_LONE = 30, 2

# Fewer deviations than this show no tail.
_FEWEST_DEVIATIONS = 6


def far_values(values: Floats) -> Flags:
    """Flag the values that lie far beyond the tail of the rest.

    Examples
    --------
    >>> far_values(np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 999])).nonzero()[0]
    array([11])
    """
    known = np.isfinite(values)
    if not known.any():
        return known
    deviations = np.where(known, np.abs(values - np.median(values[known])), 0)
    return deviations > _tame_radius(deviations[deviations > 0], known.sum())


def lone_values(values: Floats, ratio: float = _LONE_RATIO) -> Flags:
    """Flag one or two values that dwarf all the others, as a mistyped one does."""
    deviations = np.abs(values - np.median(values))
    if np.count_nonzero(deviations) >= _FEWEST_DEVIATIONS:
        falling = np.sort(deviations)[::-1]
        for count in range(_MOST_LONE, 0, -1):
            if falling[count - 1] > ratio * falling[count]:
                return np.asarray(deviations > falling[count])
    return np.zeros(len(values), bool)


def far_cells(rows: Data, medians: Floats) -> Iterator[tuple[int, Indices]]:
    """Yield each column that has far values, and their rows."""
    suspects = _suspect_columns(rows, medians)
    if not len(suspects):
        return
    columns = sparse.csc_array(shifted(rows[:, suspects], medians[suspects]))
    columns.eliminate_zeros()
    for place, column in enumerate(suspects.tolist()):
        own = slice(*columns.indptr[place : place + 2])
        deviations = np.abs(columns.data[own])
        if (far := deviations > _tame_radius(deviations, rows.shape[0])).any():
            yield column, columns.indices[own][far]


def _tame_radius(deviations: Floats, n_rows: int) -> float:
    """Return the largest of the positive deviations that is not far.

    The tail is taken to follow a power law, which is as heavy as tails come. Its index is measured
    below the largest values, which are far if they follow a gap, or pass a level, that such a tail
    would seldom reach.
    """
    falling = np.sort(deviations)[::-1]
    if len(falling) < _FEWEST_DEVIATIONS:
        return math.inf
    median = falling[len(falling) // 2]
    limit, count = int(min(max(_MOST_FAR * n_rows, 3), len(falling) // 4)), 0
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
