"""The one place where dense and sparse vectors differ."""

import numpy as np
from scipy import sparse

from kinlearn import _core
from kinlearn.arrays import Data, Floats
from kinlearn.kernels.blocks import Encoder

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


def measured_rows(X: Data, measure: _core.Measure, *, dense: bool, p: float = 2.0) -> _core.Rows64:
    """Hand `X` to the core, on the path that `runs_dense` chose for the reference rows."""
    if dense:
        rows: _core.Rows64 = _core.dense_rows(np.ascontiguousarray(as_dense(X)), measure, p)
        return rows
    csr = sparse.csr_array(X)
    offsets, features = (np.ascontiguousarray(a, np.int64) for a in (csr.indptr, csr.indices))
    return _core.sparse_rows(offsets, features, np.ascontiguousarray(csr.data), measure, p)


def encoder_of(measure: _core.Measure, reference: Data) -> Encoder:
    """Return the encoder of a bare measure."""
    if measure == _core.Measure.dot and skips_zeros(reference):
        return lambda X: _core.skipping_rows(np.ascontiguousarray(as_dense(X)))
    dense = runs_dense(reference)
    return lambda X: measured_rows(X, measure, dense=dense)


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
