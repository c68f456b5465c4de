"""What "near" means, in the terms that a search needs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real

import numpy as np
from scipy import sparse

from kinlearn import _core
from kinlearn._core import Measure
from kinlearn.arrays import Data, Floats, Indices
from kinlearn.checks import check_number
from kinlearn.kernels import ChiSquare, Intersection, Kernel, Linear, Scaled, blocks
from kinlearn.kernels.decaying import Decaying
from kinlearn.kernels.inputs import Takes
from kinlearn.kernels.layout import as_dense, measured_rows, runs_dense, squared_norms
from kinlearn.search.groups import Groups
from kinlearn.search.neighborhoods import Neighborhoods

_ORDERS = {
    "euclidean": 2.0,
    "l2": 2.0,
    "manhattan": 1.0,
    "cityblock": 1.0,
    "l1": 1.0,
    "chebyshev": math.inf,
}
_NAMES = {*_ORDERS, "minkowski", "cosine", "precomputed"}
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


class ChiSquareRoot(Metric):
    """The square root of Σ (aᵢ - bᵢ)² / (aᵢ + bᵢ)."""

    power = 2.0

    def __init__(self, reference: Data) -> None:
        super().__init__()
        self._dense = runs_dense(reference)

    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        return measured_rows(rows, Measure.chi_square, dense=self._dense)


class KernelDistance(Metric):
    """sqrt(K(a, a) + K(b, b) - 2 K(a, b))."""

    power = 2.0

    def __init__(self, kernel: Kernel, reference: Data) -> None:
        super().__init__()
        self._encode = kernel.encoder(reference)
        # Nothing is known of a Python function, so a few rows put the kernel to the test.
        gram = blocks.square(self._encode(reference[:: 1 + reference.shape[0] // 48]), 1)
        blocks.require_finite(gram)
        centred = gram - gram[0] - gram[:, :1] + gram[0, 0]
        if np.linalg.eigvalsh(centred)[0] < -1e-5 * np.abs(gram).max():
            raise _no_metric(kernel)

    def group(self, rows: Data, threads: int) -> Groups:
        if rows.dtype == object and not all(isinstance(row, str) for row in rows):
            return Groups.singles(len(rows))
        return super().group(rows, threads)

    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        encoded = self._encode(rows)
        diagonal = blocks.diagonal(encoded, threads)
        blocks.require_finite(diagonal)
        return _core.distance_rows(encoded, diagonal, 2.0**-44)


class Precomputed(Metric):
    """Read from the input, in which a row holds its distances to the training rows."""

    def prepare(self, rows: Floats) -> Floats:
        return np.ascontiguousarray(rows)

    def group(self, rows: Floats, threads: int) -> Groups:
        return Groups.singles(len(rows))

    def encode(self, rows: Floats, threads: int) -> _core.Rows64:
        encoded: _core.Rows64 = _core.matrix_rows(rows, symmetric=False)
        return encoded


def rows_taken(metric: object) -> Takes:
    """Check a `metric` argument, and return the kind of row that it compares."""
    if isinstance(metric, Kernel):
        if metric.takes == "matrix":
            raise ValueError("For a matrix of distances, use metric='precomputed'.")
        return metric.takes
    if not isinstance(metric, str) or metric not in _NAMES:
        raise ValueError(
            "metric must be 'euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', "
            f"'precomputed' or a kernel object, not {metric!r}."
        )
    return "matrix" if metric == "precomputed" else "vectors"


def check_order(p: object) -> float:
    """Return the order of a Minkowski distance, which may be infinite."""
    infinite = isinstance(p, Real) and float(p) == math.inf
    return math.inf if infinite else check_number("p", p, at_least=1)


def make_metric(metric: str | Kernel, p: float, reference: Data) -> Metric:
    """Set up a checked `metric` argument for these training rows."""
    if isinstance(metric, Kernel):
        kernel = metric.resolved(reference, np.ones(reference.shape[0]))
        if not kernel.gives_metric:
            raise _no_metric(metric)
        return _from_kernel(kernel, reference)
    if metric == "precomputed":
        return Precomputed()
    if metric == "cosine":
        return Cosine(reference)
    return Minkowski(reference, _ORDERS.get(metric, p))


def _from_kernel(kernel: Kernel, reference: Data) -> Metric:
    """Rank by direct differences where the kernel's distance is a rising function of them.

    Kernel values would cancel for near rows, and for a decaying kernel level off for far ones.
    """
    metric: Metric
    match kernel:
        case Scaled(kernel=inner, factor=factor):
            metric = _from_kernel(inner, reference)
            unscaled = metric.report
            metric.report = lambda d: math.sqrt(factor) * unscaled(d)
        case Linear():
            metric = Minkowski(reference, 2.0)
        case Intersection():
            metric = Minkowski(reference, 1.0)
            metric.report = np.sqrt
        case ChiSquare():
            metric = ChiSquareRoot(reference)
            metric.report = lambda d: 2 * d
        case Decaying(gamma=0):
            raise _no_metric(kernel)
        case Decaying(gamma=gamma, measure=measure):
            p = 1.0 if measure == Measure.manhattan else 2.0
            histograms = measure == Measure.chi_square
            metric = ChiSquareRoot(reference) if histograms else Minkowski(reference, p)
            metric.report = lambda d: _decayed(d, float(gamma), p)
        case _:
            metric = KernelDistance(kernel, reference)
    return metric


def _decayed(distances: Floats, gamma: float, p: float) -> Floats:
    with np.errstate(over="ignore"):
        squares: Floats = -2 * np.expm1(-gamma * distances**p)
    return np.sqrt(squares)


def _no_metric(kernel: Kernel) -> ValueError:
    return ValueError(f"{kernel!r} gives no metric, because it is not positive definite.")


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
