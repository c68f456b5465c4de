"""The one place where dense and sparse vectors differ."""

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats

# The entries that are copied at a time.
BLOCK = 1 << 21

# Sparse rows this narrow, or this well filled, are compared sooner as dense ones.
_NARROW = 128
_WELL_FILLED = 0.1

# Queries are made dense at least this many at a time, so fewer reference rows count as this many.
LEAST_CHUNK = 256

# On the dense path, a dot product skips the zeros of rows at least this wide and at most this full.
_SKIP_FROM_WIDTH = 32
_SKIP_UP_TO_FILL = 0.25


def runs_dense(reference: Data) -> bool:
    """Tell whether rows compared with these take the dense path."""
    if not sparse.issparse(reference):
        return True
    n_rows, width = reference.shape
    return bool(
        width <= _NARROW or reference.nnz >= _WELL_FILLED * max(n_rows, LEAST_CHUNK) * width
    )


def skips_zeros(reference: Data) -> bool:
    """Tell whether dot products with these rows take the dense path, but skip zeros."""
    if reference.shape[1] < _SKIP_FROM_WIDTH or not runs_dense(reference):
        return False
    return fill_of(reference) <= _SKIP_UP_TO_FILL


def fill_of(X: Data) -> float:
    """Return the share of a sample's values that are not zero."""
    sample = sample_of(X)
    return int(np.count_nonzero(sample)) / max(sample.size, 1)


def sample_of(X: Data) -> Floats:
    """Return a few rows from all over `X`, as a dense matrix."""
    return as_dense(X[:: 1 + X.shape[0] // 128])


def as_dense(X: Data) -> Floats:
    """Return `X` as a dense matrix."""
    dense: Floats = X.toarray() if sparse.issparse(X) else X
    return dense


def squared_norms(X: Data) -> Floats:
    """Return Σ x² for each row."""
    with np.errstate(over="ignore"):
        norms: Floats = (
            X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)
        )
    return norms


def variance(X: Data, weights: Floats) -> float:
    """Return the variance of all the entries of `X`, each row counted by its weight."""
    shares = weights / (weights.sum() * X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (shares * X.sum(axis=1)).sum()
        spread = (shares * squared_norms(X)).sum() - mean**2
        if spread > 1e-3 * mean**2:
            return float(spread)
        # The shortcut has cancelled, so `X` is well filled, or all zeros.
        if mean == 0:
            return 0.0
        centred = as_dense(X) - as_dense(X[[int(weights.argmax())]])[0, 0]
        centred -= (shares * centred.sum(axis=1)).sum()
        return float((shares * squared_norms(centred)).sum())


def shifted(rows: Data, origin: Floats) -> Data:
    """Subtract `origin` from every row. Sparse columns stay sparse where it is zero."""
    if not origin.any():
        return rows
    if not sparse.issparse(rows):
        return rows - origin
    ones = sparse.csr_array(np.ones((rows.shape[0], 1)))
    return rows - ones @ sparse.csr_array(origin[None])


def column_squares(rows: Data, weights: Floats) -> Floats:
    """Return the sums of squares of the columns, once for each row of weights."""
    squares = np.zeros((len(weights), rows.shape[1]))
    for block in row_blocks(rows):
        squares += weights[:, block] @ rows[block] ** 2
    return squares


def row_blocks(rows: Data) -> list[slice]:
    """Cut rows into runs of about `BLOCK` stored entries."""
    n_rows = rows.shape[0]
    length = max(1, BLOCK * n_rows // max(1, rows.size))
    return [slice(start, start + length) for start in range(0, n_rows, length)]
