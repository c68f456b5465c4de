"""What "near" means, in the terms that a search needs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from kinlearn.backends.protocol import Gauge
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import directions, in_form, runs_dense, typical_gap, widened
from kinlearn.formulas import Formula, Measure, Stored, Vectors
from kinlearn.search.neighborhoods import Neighborhoods

_MEASURES: dict[float, Measure] = {1: "manhattan", 2: "squared_euclidean", math.inf: "chebyshev"}


def _unchanged(distances: Floats) -> Floats:
    return distances


class Metric(ABC):
    """A distance, set up for one set of training rows.

    `coordinates` maps checked rows to those that it measures. `report` turns the distances that
    rank the rows into those that the user asked for, and keeps their order.
    """

    gauge = Gauge()
    # What it means if a query has fewer than k rows at a finite distance.
    shortage = "Distances between these rows overflow float64. Scale the features."

    def __init__(self) -> None:
        self.coordinates: Callable[[Data], Data] = lambda rows: rows
        self.report: Callable[[Floats], Floats] = _unchanged

    def prepare(self, rows: Data) -> Data:
        """Put checked rows in the form that is searched."""
        return self.coordinates(rows)

    def farthest_within(self, radii: Floats) -> Floats:
        """Undo `report`, by bisecting the bits of positive floats, which are in their order."""
        if self.report is _unchanged:
            return radii
        low, high = np.zeros(radii.shape, np.int64), np.full(radii.shape, np.inf).view(np.int64) + 1
        for _ in range(63):
            middle = np.asarray(low + (high - low) // 2)
            with np.errstate(all="ignore"):
                inside = self.report(middle.view(np.float64)) <= radii
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
        return low.view(np.float64)

    def merges(self, rows: Data) -> bool:
        """Tell whether equal prepared rows can be found, and are alike to every query."""
        return rows.dtype != object or all(isinstance(row, str) for row in rows)

    @abstractmethod
    def keys(self, rows: Data) -> Formula:
        """Return the formula that ranks prepared rows, and that `gauge` turns into distances."""

    def check_found(self, lists: Neighborhoods, queries: Data, rows: Data) -> None:
        """Refuse lists that float64 could not get right."""
        return


class Minkowski(Metric):
    """(Σ |aᵢ - bᵢ|^p)^(1/p), or the largest |aᵢ - bᵢ| if p is infinite."""

    def __init__(self, reference: Data, p: float) -> None:
        super().__init__()
        self._p, self._dense = p, runs_dense(reference)
        power = 1.0 if p == math.inf else p
        # Where powers could leave float64's range, rows are measured in a unit of their own size.
        # Dividing by a power of two changes no digit.
        exponent = max(-1020, min(math.frexp(typical_gap(reference))[1], 1020))
        self.gauge = Gauge(power, 2.0**exponent if power > 1 and abs(exponent) * p > 200 else 1.0)

    def prepare(self, rows: Data) -> Data:
        rows = in_form(self.coordinates(rows), dense=self._dense)
        if self.gauge.factor == 1:
            return rows
        with np.errstate(over="ignore"):
            return widened(rows) / self.gauge.factor

    def keys(self, rows: Data) -> Formula:
        return Vectors(rows, _MEASURES.get(self._p, "minkowski"), self._p)

    def check_found(self, lists: Neighborhoods, queries: Data, rows: Data) -> None:
        p, factor = self.gauge.power, self.gauge.factor
        if p == 1 or (p == 2 and factor == 1):
            return
        doubtful = lists.keep_entries(lists.distances <= factor * 1e-290 ** (1 / p))
        if (queries[doubtful.spread(doubtful.queries)] != rows[doubtful.groups]).sum():
            raise ValueError(
                f"Differences between rows span so wide a range that their powers (p={p:g}) "
                "underflow float64. Scale the features, or lower p."
            )


class SquaredEuclidean(Minkowski):
    def __init__(self, reference: Data) -> None:
        super().__init__(reference, 2.0)
        self.gauge = Gauge()


class Cosine(Minkowski):
    """1 - cos(a, b), as half the squared distance between unit rows.

    A row of zeros gets a direction of its own, so it is at 0 from its like and at 1 from the rest.
    """

    def __init__(self, reference: Data) -> None:
        super().__init__(reference, 2.0)
        self.gauge = Gauge(factor=0.5, noise=2.0**-96)

    def prepare(self, rows: Data) -> Data:
        return directions(in_form(self.coordinates(rows), dense=self._dense))


class StoredDistances(Metric):
    """Read from the input, in which a row holds its distances to the training rows."""

    shortage = "The sparse distances store too few neighbours of some row. Store more, or lower k."

    def merges(self, rows: Data) -> bool:
        return False

    def keys(self, rows: Floats) -> Formula:
        return Stored(rows)
