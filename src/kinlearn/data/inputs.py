"""Checking users' rows, and putting them in the one form that each kind of kernel takes."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from kinlearn.data.arrays import Data, Input, from_tensor
from kinlearn.data.checks import warn_of_data

# "matrix" is a precomputed kernel's, and "distances" the like for a metric, which may be sparse.
# "anything" is left to a Python function.
Takes: TypeAlias = Literal[
    "vectors", "histograms", "vectors with gaps", "strings", "matrix", "distances", "anything"
]


def check_rows(X: Input, takes: Takes, *, float32: bool = False) -> Data:
    """Return `X` as `Data`, copying it only where its form must change.

    Numbers become float64, except that with `float32` dense rows of that type stay as they are.
    """
    X = from_tensor(X)
    if takes == "strings":
        return _strings(X)
    if takes == "anything":
        return _as_given(X)
    types: list[type] = (
        [np.float64, np.float32] if float32 and not sparse.issparse(X) else [np.float64]
    )
    rows = _as_plain(X, types)
    rows = _vectors(X, types, takes) if rows is None else rows
    if takes == "histograms" and rows.min() < 0:
        raise ValueError(
            f"Negative values in data passed to a histogram kernel (the least is {rows.min():g}). "
            "Its rows must be counts or frequencies."
        )
    if takes == "distances" and rows.min() < 0:
        raise ValueError("Negative values in data passed as precomputed distances.")
    return rows.toarray() if takes == "matrix" and sparse.issparse(rows) else rows


def read_rows(
    estimator: BaseEstimator, X: Input, takes: Takes, *, reset: bool, float32: bool = False
) -> Data:
    """Check rows for an estimator, and record (`reset`) or compare their width and names."""
    named = hasattr(X, "columns") or hasattr(estimator, "feature_names_in_")
    if named and takes != "strings":
        # Names come first: a frame with the wrong columns may be full of NaN for that reason.
        validate_data(estimator, X, reset=reset, skip_check_array=True, ensure_2d=False)
        _check_numbered_columns(list(getattr(X, "columns", ())))
    rows = check_rows(X, takes, float32=float32)
    if rows.ndim == 1:
        if reset:
            vars(estimator).pop("n_features_in_", None)
            vars(estimator).pop("feature_names_in_", None)
    elif reset:
        estimator.n_features_in_ = rows.shape[1]
    elif rows.shape[1] != getattr(estimator, "n_features_in_", None):
        raise ValueError(
            f"X has {rows.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{getattr(estimator, 'n_features_in_', 'no')} features as input."
        )
    return rows


def _check_numbered_columns(labels: list[object]) -> None:
    """As in scikit-learn, only text is a name. So a frame such as X[[2, 0, 1]] needs a word."""
    places = list(range(len(labels)))
    if labels != places and set(labels) == set(places):
        warn_of_data(
            "The columns of X are numbered, but not in order, and are taken by position. "
            "Sort them, or name them with X.rename(columns=str)."
        )


def holds_strings(X: Input) -> bool:
    """Tell whether `X` is a flat collection, or a single column, that starts with a string."""
    one_column = tuple(getattr(X, "shape", ()))[1:] == (1,) and not sparse.issparse(X)
    texts = np.asarray(X)[:, 0] if one_column else X
    return _holds_objects(texts) and isinstance(next(iter(texts)), str)


def has_gaps(X: Input) -> bool:
    """Tell whether `X` is a dense matrix of numbers, of which some are NaN."""
    if isinstance(X, list | tuple) and not _holds_objects(X):
        X = np.asarray(X, np.float64)
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind == "f"
    return is_matrix and X.size > 0 and bool(np.isnan(X.min()))


def _as_plain(X: Input, types: list[type]) -> Data | None:
    """Return rows that need nothing done, since `check_array` would dominate small jobs."""
    if type(X) is np.ndarray:
        is_plain = X.flags.c_contiguous and X.flags.aligned
    else:
        is_plain = type(X) in (sparse.csr_array, sparse.csr_matrix) and X.has_canonical_format
    if not (is_plain and X.ndim == 2 and min(X.shape) > 0 and X.dtype in types):
        return None
    values = X.ravel() if type(X) is np.ndarray else X.data
    # A sum is the quickest pass. If it only overflowed, the full check lets the rows by.
    with np.errstate(all="ignore"):
        if not math.isfinite(values @ values if len(values) < 10_000 else np.einsum("i->", values)):
            return None
    return sparse.csr_array(X) if type(X) is sparse.csr_matrix else X


def _vectors(X: Input, types: list[type], takes: Takes) -> Data:
    if holds_strings(X):
        raise ValueError("X holds strings. Use a string kernel, such as Spectrum().")
    finite = "allow-nan" if takes == "vectors with gaps" else True
    rows = check_array(
        X, accept_sparse="csr", dtype=types, order="C", ensure_all_finite=finite, input_name="X"
    )
    if not sparse.issparse(rows):
        return np.require(rows, requirements="A")
    rows = sparse.csr_array(rows)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _as_given(X: Input) -> Data:
    """Return rows that can be picked by index, but keep their type for the user's function."""
    if sparse.issparse(X):
        rows = X.tocsr()
    else:
        rows = np.fromiter(X, dtype=object, count=len(X)) if _holds_objects(X) else np.asarray(X)
    if rows.ndim == 0 or rows.shape[0] == 0:
        raise ValueError("X has no rows: at least one is required.")
    return rows


def _holds_objects(X: Input) -> bool:
    """Tell whether `X` is a flat collection of things that are not rows of numbers."""
    if not (isinstance(X, Sequence) or len(getattr(X, "shape", ())) == 1) or sparse.issparse(X):
        return False
    if getattr(getattr(X, "dtype", None), "kind", "O") in "biufc":
        return False
    try:
        np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        return True
    return len(X) > 0 and isinstance(next(iter(X)), str)


def _strings(X: Input) -> Data:
    if isinstance(X, str | bytes):
        raise ValueError("X is a single string. Pass a list of strings, one for each row.")
    rows = np.asarray(X, dtype=object)
    if rows.ndim == 2 and rows.shape[1] == 1:
        rows = rows[:, 0]
    if rows.ndim != 1:
        raise ValueError(f"A string kernel takes one string for each row, not shape {rows.shape}.")
    if rows.size == 0:
        raise ValueError("X has no rows: at least one string is required.")
    for index, row in enumerate(rows):
        if not isinstance(row, str):
            raise ValueError(f"A string kernel takes strings, but row {index} is {row!r:.40}.")
    return rows
