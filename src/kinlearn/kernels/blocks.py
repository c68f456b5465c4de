"""Kernel values of encoded rows, as arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn import _core
from kinlearn.data.arrays import Data
from kinlearn.data.rows import as_dense, runs_dense, skips_zeros

Rows: TypeAlias = _core.Rows32 | _core.Rows64

# Turns checked rows into native ones. All that one encoder makes can be compared with each other.
Encoder: TypeAlias = Callable[[Data], _core.Rows64]


def block(rows: Rows, columns: Rows, threads: int) -> NDArray[Any]:
    """Return the value of every row against every column."""
    out = np.empty((len(rows), len(columns)), rows.dtype)
    _core.store_block(rows, np.arange(len(rows)), columns, np.arange(len(columns)), out, threads)
    return out


def square(rows: Rows, threads: int) -> NDArray[Any]:
    """Return the symmetric matrix of the rows against themselves."""
    out = np.empty((len(rows), len(rows)), rows.dtype)
    _core.store_square(rows, out, threads)
    return out


def diagonal(rows: Rows, threads: int) -> NDArray[Any]:
    """Return the value of each row against itself."""
    out = np.empty(len(rows), rows.dtype)
    _core.store_diagonal(rows, out, threads)
    return out


def require_finite(values: NDArray[Any]) -> None:
    """Refuse kernel values, or sums of them, that have overflowed."""
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values overflow float64. Scale the features, or lower the kernel's "
            "degree or gamma."
        )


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
