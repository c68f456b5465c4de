"""From an estimator's `metric=` argument to a metric."""

import math
from numbers import Real
from typing import Any

from sklearn.base import clone

from kinlearn.data.arrays import Data
from kinlearn.data.checks import check_number
from kinlearn.data.inputs import Takes
from kinlearn.kernels import Kernel
from kinlearn.search.kernel_metrics import kernel_metric
from kinlearn.search.metrics import Cosine, Metric, Minkowski, StoredDistances

ALGORITHMS = ("auto", "kd_tree", "ball_tree", "brute")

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


def effective_metric(metric: str | Kernel, p: object) -> tuple[str | Kernel, dict[str, Any]]:
    """Return a checked copy of `metric` and its parameters, named as scikit-learn names them."""
    rows_taken(metric)
    if metric != "minkowski":
        return clone(metric, safe=False), {}
    infinite = isinstance(p, Real) and float(p) == math.inf
    order = math.inf if infinite else check_number("p", p, at_least=1)
    name = next((name for name in _ORDERS if _ORDERS[name] == order), None)
    return (name, {}) if name else (metric, {"p": order})


def make_metric(metric: str | Kernel, parameters: dict[str, Any], reference: Data) -> Metric:
    """Set up what `effective_metric` returned for these training rows."""
    if isinstance(metric, Kernel):
        return kernel_metric(metric, reference)
    if metric == "precomputed":
        return StoredDistances()
    if metric == "cosine":
        return Cosine(reference)
    return Minkowski(
        reference, _ORDERS.get(metric) or check_number("p", parameters.get("p"), at_least=1)
    )
