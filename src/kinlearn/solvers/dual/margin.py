"""Where variables stand, if each side's intercept is at a given level."""

import numpy as np

from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.solvers.dual.batch import Batch

# A sample that lacks a rare class knows nothing of the margin, so it cannot narrow the choice much.
_LEAST_CHOSEN = 256


def levels_of(batch: Batch) -> Floats:
    """Return each side's mean slope of free variables or, with none, the middle of its range."""
    slopes = batch.slopes()
    free = batch.sides.places(slopes.rise == slopes.fall)
    lists, ends = batch.sides.take(free), np.array([slopes.top, slopes.bottom])
    is_finite = np.isfinite(ends)
    middles = np.where(is_finite, ends, 0).sum(axis=0) / np.maximum(is_finite.sum(axis=0), 1)
    means = lists.reduce(np.add, slopes.rise[free], 0.0) / np.maximum(lists.sizes, 1)
    levels: Floats = np.where(lists.sizes > 0, means, middles)
    return levels


def urges(batch: Batch, levels: Floats) -> Floats:
    """Return how fast each variable could lower the objective: 0 on the margin, less beyond it."""
    slopes, level = batch.slopes(), batch.sides.spread(levels)
    urge: Floats = (slopes.rise - level).clip(min=level - slopes.fall)
    return urge


def highest(batch: Batch, values: Floats, among: Flags, quotas: Indices) -> Flags:
    """Return a quota from each side: of the variables `among`, those whose values are highest."""
    marked = ~among
    batch.sides.mark_extremes(values, 1, np.full(len(quotas), -np.inf), quotas, marked)
    chosen: Flags = marked & among
    return chosen


def likely_to_move(batch: Batch, levels: Floats, spare: float) -> Flags:
    """Return the support vectors and violators, and `spare` times as many of the nearest others."""
    urge = urges(batch, levels)
    sure = (batch.coef != 0) | (urge > 0)
    counts = batch.sides.count(sure)
    quotas = np.maximum(spare * counts, _LEAST_CHOSEN - counts).astype(np.int64)
    likely: Flags = sure | highest(batch, urge, ~sure, quotas)
    return likely


def near(batch: Batch, levels: Floats, spare: float, reach: Floats) -> Flags:
    """Return the variables that violate or are within `reach` of it, on either side of the margin.

    The nearest others are added, up to `spare` times as many as the support has.
    """
    urge, sides = urges(batch, levels), batch.sides
    sure = batch.free() | (urge > 0)
    quotas = (spare * sides.count(batch.coef != 0)).astype(np.int64)
    chosen: Flags = sure | highest(batch, urge, ~sure, quotas) | (urge > -batch.rows.spread(reach))
    return chosen
