"""From an estimator's `metric=` argument to a metric."""

import math
from numbers import Real

from kinlearn.arrays import Data
from kinlearn.checks import check_number
from kinlearn.kernels import Kernel
from kinlearn.kernels.inputs import Takes
from kinlearn.search.kernel_metrics import kernel_metric
from kinlearn.search.metrics import Cosine, Metric, Minkowski, Precomputed

_ORDERS = {
    "euclidean": 2.0,
    "l2": 2.0,
    "manhattan": 1.0,
    "cityblock": 1.0,
    "l1": 1.0,
    "chebyshev": math.inf,
}
_NAMES = {*_ORDERS, "minkowski", "cosine", "precomputed"}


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
        return kernel_metric(metric, reference)
    if metric == "precomputed":
        return Precomputed()
    if metric == "cosine":
        return Cosine(reference)
    return Minkowski(reference, _ORDERS.get(metric, p))
