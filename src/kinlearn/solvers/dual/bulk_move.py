"""Moving many violators straight to their bounds.

Where classes overlap, most support vectors end at a bound. Working sets take them there a few
hundred at a time, and move every free variable again in each round. Here they all go at once, and
the variables near the margin then make up for it, as in the preprocessing of Portnoy and Koenker
(1997) for quantile regression.
"""

import numpy as np

from kinlearn.data.arrays import Flags, Floats
from kinlearn.data.ragged import RowLists
from kinlearn.solvers.dual import margin
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.descent import Descent
from kinlearn.solvers.dual.problem import filled

# The move is made if at least this share of the support is at a bound so far.
_LEAST_BOUNDED = 2 / 3
# Of the violators that would then be expected to end at a bound, this share is sent there.
_SENT = 0.9
# The band round the margin is this share of the variables, or a working set if that is more.
_BAND, _LEAST_BAND = 0.3, 1024


def move_to_bounds(descent: Descent, batch: Batch, levels: Floats, goals: Floats) -> None:
    """Make the move in problems that were solved, at `levels`, before some variables joined them.

    It may leave the objective higher, until the problems are solved again.
    """
    sides, free = batch.sides, batch.free()
    n_free, n_support = sides.count(free), sides.count(batch.coef != 0)
    bounded = (n_support - n_free) / n_support.clip(min=1)
    suits = (bounded >= _LEAST_BOUNDED) & (sides.sizes > 2 * _LEAST_BAND)
    if not suits.any():
        return
    change = _change(batch, levels, _SENT * bounded * suits)
    sent = change != 0
    widths = suits * np.maximum(_BAND * sides.sizes, _LEAST_BAND).astype(np.int64)
    distances = abs(margin.urges(batch, levels))
    band = free | margin.highest(batch, -distances, ~(sent | free), widths - n_free)

    batch.move(sides.places(sent), change[sent], descent.values)
    descent.improve(batch, sides.places(band), goals, goals)


def _change(batch: Batch, levels: Floats, shares: Floats) -> Floats:
    """Send a share of the violators that are at 0 to their bounds, the worst of them."""
    sides, slopes, level = batch.sides, batch.slopes(), batch.sides.spread(levels)

    def worst(urge: Floats) -> Flags:
        violates = (batch.coef == 0) & (urge > 0)
        quotas = (shares * sides.count(violates)).astype(np.int64)
        return margin.highest(batch, urge, violates, quotas)

    rising, falling = map(sides.get, (worst(slopes.rise - level), worst(level - slopes.fall)))
    ups = np.where(rising, sides.get(batch.upper), 0.0)
    downs = np.where(falling, -sides.get(batch.lower), 0.0)
    change = np.zeros(len(ups))
    for span in map(sides.span, np.flatnonzero(shares).tolist()):
        # As much must go up as goes down.
        total = np.array([min(ups[span].sum(), downs[span].sum())])
        one = RowLists.single(np.arange(span.stop - span.start))
        change[span] = filled(one, ups[span], total) - filled(one, downs[span], total)
    return sides.put(change)
