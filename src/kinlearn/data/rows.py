"""The one place where dense and sparse vectors differ."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.directions import Directions
from kinlearn.data.ragged import RowLists

# The entries that are copied at a time.
BLOCK = 1 << 21
_WIDENED_AT_ONCE = 1 << 15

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
    """Return a few rows from all over `X`, as a dense float64 matrix."""
    return as_contiguous(X[:: 1 + X.shape[0] // 128])


def as_dense(X: Data) -> Floats:
    """Return `X` as a dense matrix."""
    dense: Floats = X.toarray() if sparse.issparse(X) else X
    return dense


def as_contiguous(X: Data) -> Floats:
    """Return `X` as a dense, C-ordered float64 array."""
    return np.ascontiguousarray(as_dense(X), np.float64)


def widened(X: Data) -> Data:
    """Return the rows with float64 in place of float32."""
    return X.astype(np.float64) if X.dtype == np.float32 else X


def picked(X: Data, ids: Indices) -> Data:
    """Return `widened(X[ids])`, with no whole copy in between."""
    if X.dtype != np.float32:
        return X[ids]
    rows, step = np.empty((len(ids), X.shape[1])), 1 + _WIDENED_AT_ONCE // X.shape[1]
    for top in range(0, len(ids), step):
        rows[top : top + step] = X[ids[top : top + step]]
    return rows


def in_form(X: Data, *, dense: bool) -> Data:
    """Return `X` as dense rows, or as a CSR array of float64."""
    return np.ascontiguousarray(as_dense(X)) if dense else sparse.csr_array(X, dtype=np.float64)


def working_width(queries: Data, reference: Data) -> int:
    """Return how many numbers a query takes while it is compared with the reference rows."""
    stays_sparse = sparse.issparse(queries) and not runs_dense(reference)
    return 1 if queries.ndim == 1 or stays_sparse else int(queries.shape[1])


def entries_of(X: Data) -> tuple[Indices, Floats]:
    """Return offsets, and for each row a list of numbers that only an equal row shares."""
    if sparse.issparse(X):
        return 2 * X.indptr.astype(np.int64), np.column_stack([X.indices, X.data]).ravel()
    values: Data = X.values if isinstance(X, Directions) else X
    return np.arange(0, values.size + 1, values.shape[1]), values.ravel()


def directions(X: Data) -> Data:
    """Scale each row to length 1. A last column gives rows of zeros a direction of their own."""
    norms = squared_norms(X)
    if (extreme := ~((norms > 1e-200) & (norms < 1e200))).any():
        # Dividing by the largest entry first keeps the squares in range.
        largest = np.ones(len(norms))
        largest[extreme] = as_dense(abs(X[extreme]).max(axis=1)).ravel()
        if largest[extreme].any():
            norms = squared_norms(X := _divide(X, largest))
    if sparse.issparse(X):
        blank = sparse.csr_array((norms == 0)[:, None])
        return sparse.hstack([_divide(X, np.sqrt(norms)), blank], format="csr")
    return Directions(X, 1 / np.sqrt(np.where(norms > 0, norms, np.inf)))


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
    gaps: Floats = np.abs(np.diff(widened(rows) / 2, axis=0)).max(axis=1)
    return gaps


def squared_norms(X: Data) -> Floats:
    """Return Σ x² for each row."""
    with np.errstate(over="ignore"):
        return _by_row(X, lambda rows: np.vecdot(rows, rows), lambda: _sparse_squares(X))


def _sparse_squares(X: Data) -> Floats:
    rows = sparse.csr_array(X)
    return RowLists(rows.indptr, rows.indices).reduce(np.add, np.square(rows.data), 0.0)


def _by_row(
    X: Data, of_dense: Callable[[Floats], Floats], of_sparse: Callable[[], Floats]
) -> Floats:
    """Return a sum for each row, in float64. Float32 rows are widened a few at a time."""
    if sparse.issparse(X):
        return of_sparse()
    if X.dtype != np.float32:
        return of_dense(X)
    step = 1 + _WIDENED_AT_ONCE // (1 + X.shape[1])
    return np.concatenate(
        [of_dense(widened(X[top : top + step])) for top in range(0, len(X) + 1, step)]
    )


def variance(X: Data, weights: Floats) -> float:
    """Return the variance of all the entries of `X`, each row counted by its weight."""
    shares = weights / (weights.sum() * X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        ones = np.ones(X.shape[1])
        mean = (shares * _by_row(X, lambda rows: np.vecdot(rows, ones), lambda: X @ ones)).sum()
        spread = (shares * squared_norms(X)).sum() - mean**2
        if spread > 1e-3 * mean**2:
            return float(spread)
        # The shortcut has cancelled, so `X` is well filled, or all zeros.
        if mean == 0:
            return 0.0
        centred = as_contiguous(X) - as_dense(X[[int(weights.argmax())]])[0, 0]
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


def scaled_rows(rows: Data, factors: Floats) -> Data:
    """Multiply each row by its factor."""
    if not sparse.issparse(rows):
        return rows * factors[:, None]
    values = rows.data * factors.repeat(np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)


def scaled_columns(rows: Data, factors: Floats) -> Data:
    """Multiply each column by its factor."""
    if not sparse.issparse(rows):
        return rows * factors
    return sparse.csr_array(
        (rows.data * factors[rows.indices], rows.indices, rows.indptr), rows.shape
    )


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
