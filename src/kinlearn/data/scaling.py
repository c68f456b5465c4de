"""Putting columns on one footing, so that no unit of measurement decides what is near."""

from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import BLOCK, as_dense, column_squares, row_blocks, shifted

Scaling: TypeAlias = Literal["standard", "non_negative"] | None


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
