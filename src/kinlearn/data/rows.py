"""The one place where dense and sparse vectors differ."""

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices

# The entries that are copied at a time.
BLOCK = 1 << 21

# Sparse rows with so few columns, or so well filled, are compared sooner as dense ones.
_FEW_COLUMNS = 128
_WELL_FILLED = 0.1

# Queries are made dense at least this many at a time, so fewer reference rows count as this many.
LEAST_CHUNK = 256


def runs_dense(reference: Data) -> bool:
    """Tell whether rows compared with these take the dense path."""
    if not sparse.issparse(reference):
        return True
    n_rows, width = reference.shape
    return bool(
        width <= _FEW_COLUMNS or reference.nnz >= _WELL_FILLED * max(n_rows, LEAST_CHUNK) * width
    )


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


def as_contiguous(X: Data) -> Floats:
    """Return `X` as a dense, C-ordered float64 array."""
    return np.ascontiguousarray(as_dense(X), np.float64)


def in_form(X: Data, *, dense: bool) -> Data:
    """Return `X` as dense rows, or as a CSR array."""
    return as_contiguous(X) if dense else sparse.csr_array(X)


def working_width(queries: Data, reference: Data) -> int:
    """Return how many numbers a query takes while it is compared with the reference rows."""
    stays_sparse = sparse.issparse(queries) and not runs_dense(reference)
    return 1 if queries.ndim == 1 or stays_sparse else int(queries.shape[1])


def entries_of(X: Data) -> tuple[Indices, Floats]:
    """Return offsets, and for each row a list of numbers that only an equal row shares."""
    if sparse.issparse(X):
        return 2 * X.indptr.astype(np.int64), np.column_stack([X.indices, X.data]).ravel()
    return np.arange(0, X.size + 1, X.shape[1]), X.ravel()


def directions(X: Data) -> Data:
    """Scale each row to length 1. A last column gives rows of zeros a direction of their own."""
    largest = as_dense(abs(X).max(axis=1)).ravel()
    # Dividing by the largest entry first keeps the squares in range.
    X, blank = _divide(X, largest), (largest == 0)[:, None]
    X = _divide(X, np.sqrt(squared_norms(X)))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(blank)], format="csr")
    return np.hstack([X, blank])


def _divide(rows: Data, divisors: Floats) -> Data:
    """Divide each row by its divisor, unless that is 0."""
    divisors = np.where(divisors > 0, divisors, 1)
    if not sparse.issparse(rows):
        return rows / divisors[:, None]
    values = rows.data / np.repeat(divisors, np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def typical_gap(X: Data) -> float:
    """Return about half the largest difference between two rows' entries, judging by a sample."""
    if sparse.issparse(X):
        gaps = np.abs(X.data[:: 1 + X.nnz // 256])
    else:
        gaps = _gaps(X[:: 1 + len(X) // 256])
        gaps = gaps if gaps.any() else _gaps(X)
    # The median, so that an outlier cannot push every other difference out of range.
    gaps = np.sort(gaps[gaps > 0])
    return float(gaps[len(gaps) // 2]) if len(gaps) else 0.0


def _gaps(rows: Floats) -> Floats:
    """Return half the largest difference between each row and the next, which cannot overflow."""
    gaps: Floats = np.abs(np.diff(rows / 2, axis=0)).max(axis=1)
    return gaps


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
