"""The float32 Gaussian tile at 784 columns, against a bare matrix product of the same shape.

The images are standardised, or the tile would take them as bytes.
"""

from statistics import median

import numpy as np

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch


def rate(X: np.ndarray, clock: Stopwatch) -> Scores:
    return {"GFLOP/s": 2e-9 * len(X) * X.size / median(clock.seconds["all pairs"])}


def weighted_sum(X: np.ndarray, clock: Stopwatch) -> Scores:
    """Packs, multiplies, applies exp and sums, as a gradient update does."""
    from kinlearn.backends import backend_for
    from kinlearn.data.ragged import RowLists
    from kinlearn.kernels import Gaussian

    n, ones = len(X), np.ones(len(X))
    # A cache of one byte holds nothing, so every value is computed.
    values = backend_for(None).gram(Gaussian().resolved(X, ones).encoder(X)(X), 1).approximate
    every = RowLists(np.array([0, n]), np.arange(n))
    clock("all pairs", lambda: values.sums(every, ones, every))
    return rate(X, clock)


def matrix_product(X: np.ndarray, clock: Stopwatch) -> Scores:
    # Two copies, or NumPy would notice the symmetry and do half of the work.
    left, right = X.astype(np.float32), X.astype(np.float32)
    out = np.empty((len(X), len(X)), np.float32)
    clock("all pairs", lambda: np.matmul(left, right.T, out=out))
    return rate(X, clock)


CASES = [
    Case(
        "tile-784",
        lambda folder: datasets.fashion(folder, 5000).standardised().X,
        [Contender(OURS, weighted_sum), Contender("NumPy", matrix_product)],
    )
]
