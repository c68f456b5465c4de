"""What "near" means, in the terms that a search needs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import sparse

from kinlearn import _core
from kinlearn._core import Measure
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import as_dense, runs_dense, squared_norms
from kinlearn.kernels.blocks import measured_rows
from kinlearn.search.groups import Groups
from kinlearn.search.neighborhoods import Neighborhoods

_MEASURES = {1.0: Measure.manhattan, 2.0: Measure.squared_euclidean, math.inf: Measure.chebyshev}


class Metric(ABC):
    """A distance, set up for one set of training rows.

    The core compares rows by keys, and a distance is `factor * key ** (1 / power)`. A key up to
    `noise` is a rounding error around 0. `report` turns the distances that rank the rows into
    those that the user asked for, and keeps their order.
    """

    power = 1.0
    factor = 1.0
    noise = 0.0

    def __init__(self) -> None:
        self.report: Callable[[Floats], Floats] = lambda distances: distances

    def prepare(self, rows: Data) -> Data:
        """Put checked rows in the form that is searched."""
        return rows

    def group(self, rows: Data, threads: int) -> Groups:
        """Merge the prepared training rows that no query could tell apart."""
        return Groups.identical(rows, threads)

    @abstractmethod
    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        """Return native rows whose values are keys."""

    def check_found(self, lists: Neighborhoods, queries: Data, rows: Data) -> None:
        """Refuse lists that float64 could not get right."""
        return

    def request(self, k: int, limit: int, counts: Indices) -> _core.Request:
        return _core.Request(k, limit, counts, self.power, self.factor, self.noise)


class Minkowski(Metric):
    """(Σ |aᵢ - bᵢ|^p)^(1/p), or the largest |aᵢ - bᵢ| if p is infinite."""

    def __init__(self, reference: Data, p: float) -> None:
        super().__init__()
        self.p, self.measure = p, _MEASURES.get(p, Measure.minkowski)
        self.power = 1.0 if p == math.inf else p
        self._dense = runs_dense(reference)
        # Where powers could leave float64's range, rows are measured in a unit of their own size.
        # Dividing by a power of two changes no digit.
        exponent = _size_exponent(reference)
        self.factor = 2.0**exponent if self.power > 1 and abs(exponent) * p > 200 else 1.0

    def prepare(self, rows: Data) -> Data:
        rows = np.ascontiguousarray(as_dense(rows)) if self._dense else sparse.csr_array(rows)
        if self.factor == 1:
            return rows
        with np.errstate(over="ignore"):
            return rows / self.factor

    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        return measured_rows(rows, self.measure, dense=self._dense, p=self.p)

    def check_found(self, lists: Neighborhoods, queries: Data, rows: Data) -> None:
        if self.power == 1 or (self.p == 2 and self.factor == 1):
            return
        doubtful = lists.keep_entries(lists.distances <= self.factor * 1e-290 ** (1 / self.p))
        if (queries[doubtful.spread(doubtful.queries)] != rows[doubtful.groups]).sum():
            raise ValueError(
                f"Differences between rows span so wide a range that their powers (p={self.p:g}) "
                "underflow float64. Scale the features, or lower p."
            )


class Cosine(Minkowski):
    """1 - cos(a, b), as half the squared distance between unit rows.

    A row of zeros gets a direction of its own, so it is at 0 from its like and at 1 from the rest.
    """

    noise = 2.0**-96

    def __init__(self, reference: Data) -> None:
        super().__init__(reference, 2.0)
        self.power, self.factor = 1.0, 0.5

    def prepare(self, rows: Data) -> Data:
        rows = as_dense(rows) if self._dense else sparse.csr_array(rows)
        largest = as_dense(abs(rows).max(axis=1)).ravel()
        blank = (largest == 0)[:, None]
        # Dividing by the largest entry first keeps the squares in range.
        rows = _divide(rows, largest)
        rows = _divide(rows, np.sqrt(squared_norms(rows)))
        if self._dense:
            return np.hstack([rows, blank])
        return sparse.hstack([rows, sparse.csr_array(blank)], format="csr")


class Precomputed(Metric):
    """Read from the input, in which a row holds its distances to the training rows."""

    def prepare(self, rows: Floats) -> Floats:
        return np.ascontiguousarray(rows)

    def group(self, rows: Floats, threads: int) -> Groups:
        return Groups.singles(len(rows))

    def encode(self, rows: Floats, threads: int) -> _core.Rows64:
        encoded: _core.Rows64 = _core.matrix_rows(rows, symmetric=False)
        return encoded


def _size_exponent(rows: Data) -> int:
    """Return the power of two near which the rows' differences lie, judging by a sample."""
    if sparse.issparse(rows):
        gaps = np.abs(rows.data[:: 1 + rows.nnz // 256])
    else:
        gaps = _gaps(rows[:: 1 + len(rows) // 256])
        gaps = gaps if gaps.any() else _gaps(rows)
    # The median, so that an outlier cannot push every other difference out of range.
    gaps = np.sort(gaps[gaps > 0])
    return max(-1020, min(math.frexp(gaps[len(gaps) // 2])[1], 1020)) if len(gaps) else 0


def _gaps(rows: Floats) -> Floats:
    """Return half the largest difference between each row and the next, which cannot overflow."""
    gaps: Floats = np.abs(np.diff(rows / 2, axis=0)).max(axis=1)
    return gaps


def _divide(rows: Data, divisors: Floats) -> Data:
    """Divide each row by its divisor, unless that is 0."""
    divisors = np.where(divisors > 0, divisors, 1)
    if not sparse.issparse(rows):
        return rows / divisors[:, None]
    values = rows.data / np.repeat(divisors, np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)
