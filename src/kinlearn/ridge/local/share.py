"""How much of the cells' correction to add, judged on rows that were left out."""

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.ridge.local.work import Examples

# One row in this many is a probe, up to a count that fixes a share to within 0.01% of the error.
_ROWS_PER_PROBE, _MOST_PROBES = 10, 10_000

# Before the evidence, a share is about 1, give or take this much.
_PRIOR_DEVIATION = 0.25
# A share above 1 makes up for an alpha that is too large. Beyond this, alpha itself should change.
_LARGEST_SHARE = 1.5


def probe_count(n_rows: int) -> int:
    """Return how many of the first rows are probes, which the landmarks are not fitted to."""
    return min(n_rows // _ROWS_PER_PROBE, _MOST_PROBES)


def best_share(probes: Examples, corrections: Floats) -> Floats:
    """Regress the probes' residuals on their leave-one-out corrections, for each target.

    The slope is drawn towards 1 as far as its standard error leaves it in doubt.
    """
    sizes = np.abs(probes.targets).max(axis=0) + np.abs(corrections).max(axis=0) + 1e-300
    residuals, corrections = probes.targets / sizes, corrections / sizes
    weighted = probes.weights[:, None] / probes.weights.max() * corrections
    spread = np.sum(weighted * corrections, axis=0)
    pulls = weighted * (residuals - corrections)
    # The slope is 1 + Σ pulls / spread, and its variance is Σ pulls² / spread².
    doubt = spread**2 + np.sum(pulls**2, axis=0) / _PRIOR_DEVIATION**2
    shares: Floats = 1 + pulls.sum(axis=0) * spread / (doubt + 1e-300)
    return shares.clip(0, _LARGEST_SHARE)
