"""Rotating very wide rows into fewer columns, which changes no distance or dot product."""

from dataclasses import replace

import numpy as np

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.forms import dense_width
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.row_space import RowSpace
from kinlearn.tuning.sweeps import Sample

# Dense rows are rotated when there are this many columns for each of them.
_WIDE = 3


def rotated(sample: Sample) -> Sample:
    """Return the sample in no more columns than it has rows, if it has far more."""
    if dense_width(sample.X) < _WIDE * (len(sample.y) + sample.X_test.shape[0]):
        return sample
    # No model depends on the origin, but products of rows far from it lose digits.
    rows = np.vstack([sample.X, sample.X_test]) - sample.X[0]
    with blas_threads_for(rows.size):
        rows = RowSpace(Design(rows)).reduced.rows
    X, X_test = np.split(rows if rows.size else np.zeros((len(rows), 1)), [len(sample.y)])
    return replace(sample, X=X, X_test=X_test)
