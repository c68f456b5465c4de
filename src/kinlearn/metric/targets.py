"""Any target, as the columns that the metric learns to regress."""

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Input, Labels
from kinlearn.data.checks import check_one_kind
from kinlearn.data.far import far_values
from kinlearn.data.targets import numeric_targets, target_column

_MOST_COLUMNS = 64


def as_regression(y: Input, n_rows: int, ids: Indices) -> Floats:
    """Return columns of about unit size for the rows `ids`."""
    if y is not None and np.asarray(y).ndim == 2:
        columns = _standardised(numeric_targets(y, n_rows)[ids])
    elif _are_classes(labels := target_column(y, n_rows)):
        columns = indicators(labels[ids])
    else:
        columns = _standardised(numeric_targets(labels, n_rows)[ids, None])
    return columns


def indicators(labels: Labels) -> Floats:
    """Return a 0/1 column for each class, or where they are many a random code for each."""
    check_one_kind("y", labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > _MOST_COLUMNS:
        return np.random.default_rng(0).choice([0.0, 1.0], (len(classes), _MOST_COLUMNS))[codes]
    return np.eye(len(classes))[codes, int(len(classes) == 2) :]


def _standardised(columns: Floats) -> Floats:
    """Put the targets on one scale, and bring far values in so that they cannot decide alone."""
    if ((columns == 0) | (columns == 1)).all():
        return columns
    tame = columns[~np.any([far_values(column) for column in columns.T], axis=0)]
    columns = columns.clip(tame.min(axis=0), tame.max(axis=0)) - tame[0]
    columns /= np.where(columns.any(axis=0), np.abs(columns).max(axis=0), 1)
    standard: Floats = columns / np.where(columns.any(axis=0), columns.std(axis=0), 1)
    return standard


def _are_classes(y: Labels) -> bool:
    if y.dtype.kind in "bUS" or (y.dtype == object and any(isinstance(v, str) for v in y)):
        return True
    values, counts = np.unique(numeric_targets(y, len(y)), return_counts=True)
    if (values != np.round(values)).any() or np.median(counts) < 3:
        return False
    # Ratings and counts have rare values at their ends, and codes for classes need not.
    if len(values) >= 5 and max(counts[0], counts[-1]) < counts.max() / 10:
        return False
    return len(values) <= 30 or (y.dtype.kind in "iu" and 2 * counts.min() > counts.mean())
