"""A few means of rows that can stand in for all the rows of a kernel model."""

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.ridge.local.halving import ROWS_PER_MEAN, group_means

# The centres and their coefficients take at most this many bytes, which leaves room in a megabyte
# for the rest of a model.
MOST_BYTES = 600_000

# Rounding may move a centre by this share of the rows' spread.
_ROUNDING = 0.01


def narrowest_type(X: Floats) -> np.dtype[np.floating]:
    """Return the smallest type that can hold means of these rows."""
    with np.errstate(over="ignore"):
        allowed = _ROUNDING * np.sqrt(X.var(axis=0).sum())
        for dtype in (np.float16, np.float32):
            if np.abs(X.astype(dtype).astype(float) - X).max() <= allowed:
                return np.dtype(dtype)
    return np.dtype(np.float64)


def affordable(X: Floats, n_targets: int) -> int:
    """Return how many centres these distinct rows give, and there is room for."""
    size = narrowest_type(X).itemsize * X.shape[1] + 8 * n_targets
    return max(1, min(len(X) // ROWS_PER_MEAN, MOST_BYTES // size))


def telling_means(X: Floats, residuals: Floats, count: int) -> Floats:
    """Return at most `count` means, each of near rows that a rough model gets wrong in one way.

    In kernel ridge regression a row's coefficient is in proportion to its residual. So these rows
    count most, and two that pull opposite ways would cancel in one mean.
    """
    hardest = np.argsort(-np.linalg.norm(residuals, axis=1), kind="stable")[: ROWS_PER_MEAN * count]
    own = residuals[hardest]
    ways = own.argmax(axis=1) if own.shape[1] > 1 else own[:, 0] > 0
    parts = [hardest[ways == way] for way in np.unique(ways)]
    means = [m for part in parts if len(part) >= ROWS_PER_MEAN for m in group_means(X[part], count)]
    return np.array(means or list(group_means(X, count)))
