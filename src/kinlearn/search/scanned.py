"""Distances that no tree or screen knows, so that every pair is measured."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import DistanceMetric, pairwise_distances
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS

from kinlearn.backends.protocol import Gauge
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_contiguous, in_form, runs_dense, widened
from kinlearn.formulas import Called, Combined, Formula, InducedDistance, Profiled, Vectors
from kinlearn.search.metrics import Metric


class Hamming(Metric):
    """The share of the features in which two rows differ."""

    def __init__(self, reference: Data) -> None:
        super().__init__()
        dense, width = runs_dense(reference), reference.shape[1]
        self.coordinates = lambda rows: in_form(rows, dense=dense)
        self.report = lambda counts: counts / width

    def keys(self, rows: Data) -> Formula:
        return Vectors(rows, "mismatches")


class Jaccard(Metric):
    """Of the features that are not 0 in either row, the share that are 0 in the other."""

    def __init__(self, reference: Data) -> None:
        super().__init__()
        dense = runs_dense(reference)
        self.coordinates = lambda rows: in_form((rows != 0).astype(np.float32), dense=dense)

    def keys(self, rows: Data) -> Formula:
        both = Vectors(rows, "dot")
        either = Combined(one := InducedDistance(both), both, "sum")
        # The least shift puts two empty rows at 0.
        return Combined(one, Profiled(either, "power", 1.0, 1e-300), "quotient")


class NanEuclidean(Metric):
    """The Euclidean distance over the features that both rows have, scaled up to all of them.

    Rows that share no feature are not neighbours.
    """

    gauge = Gauge(power=2.0)
    shortage = "A row has so many gaps that too few training rows are at a finite distance."

    def prepare(self, rows: Data) -> Data:
        return as_contiguous(rows)

    def keys(self, rows: Data) -> Formula:
        shared = Vectors((~np.isnan(rows)).astype(np.float32), "dot")
        share = Profiled(shared, "power", 1 / rows.shape[1])
        return Combined(Vectors(rows, "known_squares"), share, "quotient")


class Delegated(Metric):
    """Any other that scikit-learn knows, or a function of two rows. NaN is no neighbour."""

    shortage = "The metric gives NaN or infinity between a row and too many of the training rows."

    def __init__(
        self,
        metric: str | Callable[..., float] | DistanceMetric,
        parameters: dict[str, Any],
        reference: Data,
    ) -> None:
        super().__init__()
        self._metric, self._parameters = metric, parameters
        self._keeps_sparse = callable(metric) and not isinstance(reference, np.ndarray)
        if isinstance(metric, str) and parameters:
            try:
                self._block(*[self.prepare(reference[:1])] * 2)
            except TypeError as error:
                names = ", ".join(map(repr, parameters))
                raise ValueError(
                    f"The metric {metric!r} cannot take {names} in metric_params."
                ) from error

    def prepare(self, rows: Data) -> Data:
        rows = widened(in_form(rows, dense=not self._keeps_sparse))
        return 1.0 * (rows != 0) if self._metric in PAIRWISE_BOOLEAN_FUNCTIONS else rows

    def keys(self, rows: Data) -> Formula:
        return Called(
            rows != 0 if self._metric in PAIRWISE_BOOLEAN_FUNCTIONS else rows, self._block
        )

    def _block(self, rows: Data, queries: Data) -> Floats:
        if isinstance(self._metric, DistanceMetric):
            values = self._metric.pairwise(queries, rows)
        else:
            values = pairwise_distances(queries, rows, self._metric, **self._parameters)
        if (values < -1e-9).any():
            raise ValueError(f"The metric returned a negative distance, {np.nanmin(values):g}.")
        return np.ascontiguousarray(values.T, np.float64)
