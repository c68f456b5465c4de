"""A guess at which rows will matter, from the solution for a sample of them.

From a start at zero, the worst violators are outliers, so the early solutions say little about the
final one. No row can be set aside meanwhile, and every change must update the scores of all rows.
"""

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.descent import Descent

_LEAST_VARIABLES = 8000
_SAMPLED = 0.25

# Besides the rows that the sample's machine gets wrong, half as many again are kept, the nearest.
_KEPT_PER_VIOLATOR = 1.5

# How many times the violation is to fall on the sample, and then on the rows that are kept.
_SAMPLE_GAIN, _KEPT_GAIN = 10, 30


def subsample_start(descent: Descent, batch: Batch, goals: Floats) -> None:
    """Bring large problems that start from zero most of the way, on few of their rows."""
    # A cached row costs the same against few rows as against all.
    if descent.values.is_cached or batch.rows.sizes.min() < _LEAST_VARIABLES or batch.coef.any():
        return
    places = batch.sides.put(
        np.flatnonzero(np.random.default_rng(0).random(len(batch.coef)) < _SAMPLED)
    )
    sample = batch.part(places)
    loose = np.maximum(goals, batch.slopes().violation / _SAMPLE_GAIN)
    subsample_start(descent, sample, loose)
    descent.run(sample, loose)
    batch.absorb(sample, places, descent.values)

    slopes = sample.slopes()
    places = _likely_to_move(batch, (slopes.top + slopes.bottom) / 2)
    kept = batch.part(places)
    descent.run(kept, np.maximum(goals, batch.slopes().violation / _KEPT_GAIN))
    batch.absorb(kept, places, descent.values)


def _likely_to_move(batch: Batch, intercepts: Floats) -> Indices:
    slopes, level = batch.slopes(), batch.sides.spread(intercepts)
    urge = (slopes.rise - level).clip(min=level - slopes.fall)
    chosen = batch.coef != 0
    quotas = (_KEPT_PER_VIOLATOR * batch.sides.count(urge > 0)).astype(np.int64)
    batch.sides.mark_extremes(urge, 1, np.full(len(quotas), -np.inf), quotas, chosen)
    return batch.sides.places(chosen)
