"""Choices between the dense and the sparse form of rows, made here for the estimators."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from kinlearn.data.arrays import Data
from kinlearn.data.rows import shifted
from kinlearn.data.scaling import far_origin


def can_take(estimator: BaseEstimator, X: Data) -> bool:
    """Tell whether rows are dense, or the estimator's tags allow sparse ones."""
    return not sparse.issparse(X) or bool(get_tags(estimator).input_tags.sparse)


def dense_width(X: Data) -> int:
    """Return the number of columns of dense rows, and 0 for sparse rows or strings."""
    return int(X.shape[1]) if isinstance(X, np.ndarray) and X.ndim == 2 else 0


def read_only(values: Data) -> Data:
    """Return an array or a sparse matrix, whose stored values now refuse to be changed."""
    (values.data if sparse.issparse(values) else values).flags.writeable = False
    return values


def in_form_of(X: Data, values: Data) -> Data:
    """Return `values` as scikit-learn gives attributes fitted on `X`: an array or a CSR matrix."""
    return sparse.csr_matrix(values) if sparse.issparse(X) else np.asarray(values)


def as_rows(values: Data) -> Data:
    """Undo `in_form_of`."""
    return sparse.csr_array(values) if sparse.issparse(values) else values


def combine_rows(coef: Data, rows: Data, *, balanced: bool) -> Data:
    """Return `coef @ rows`, in the form of the rows. `balanced` coefficients add up to 0."""
    # Coefficients that add up to 0 only to rounding would multiply an offset.
    if balanced and rows.shape[0]:
        rows = as_rows(rows)
        rows = shifted(rows, far_origin(rows))
    return sparse.csr_matrix(coef @ rows).sorted_indices() if sparse.issparse(rows) else coef @ rows
