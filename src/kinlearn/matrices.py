"""The whole matrix of a formula's values."""

from kinlearn.backends import backend_for
from kinlearn.data.arrays import Floats
from kinlearn.formulas import Formula


def values_of(reference: Formula, queries: Formula | None, n_jobs: int | None = None) -> Floats:
    """Compute a formula on the CPU, for queries against the reference rows, or for those alone."""
    rows = backend_for(n_jobs).hold(reference)
    return rows.square() if queries is None else rows.block(queries)
