"""From an estimator's `metric`, `p` and `metric_params` to a metric."""

import inspect
import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Real
from typing import Any, TypeAlias

from sklearn.base import clone
from sklearn.metrics import DistanceMetric
from sklearn.neighbors import VALID_METRICS

from kinlearn.data.arrays import Data
from kinlearn.data.checks import check_number
from kinlearn.data.inputs import Takes
from kinlearn.kernels import Kernel
from kinlearn.search import coordinates
from kinlearn.search.kernel_metrics import kernel_metric
from kinlearn.search.metrics import Cosine, Metric, SquaredEuclidean, StoredDistances
from kinlearn.search.scanned import Delegated, Hamming, Jaccard, NanEuclidean

MetricLike: TypeAlias = str | Kernel | Callable[..., float]

ALGORITHMS = ("auto", "kd_tree", "ball_tree", "brute")
_ORDERS = {
    "euclidean": 2.0,
    "l2": 2.0,
    "manhattan": 1.0,
    "cityblock": 1.0,
    "l1": 1.0,
    "chebyshev": math.inf,
    "infinity": math.inf,
}
# Each takes the training rows, and then the metric's parameters.
_MAKERS: dict[str, Callable[..., Metric]] = {
    "minkowski": coordinates.weighted,
    "seuclidean": coordinates.standardised,
    "mahalanobis": coordinates.mahalanobis,
    "haversine": coordinates.haversine,
    "correlation": coordinates.correlation,
    "cosine": Cosine,
    "sqeuclidean": SquaredEuclidean,
    "hamming": Hamming,
    "jaccard": Jaccard,
    "nan_euclidean": lambda reference: NanEuclidean(),
    "precomputed": lambda reference: StoredDistances(),
}


def rows_taken(metric: object) -> Takes:
    """Check a `metric` argument, and return the kind of row that it compares."""
    if isinstance(metric, Kernel):
        if metric.takes == "matrix":
            raise ValueError("For a matrix of distances, use metric='precomputed'.")
        return metric.takes
    if callable(metric) or isinstance(metric, DistanceMetric):
        return "vectors"
    names = {*_ORDERS, *_MAKERS, *VALID_METRICS["brute"], "p"}
    if not isinstance(metric, str) or metric not in names:
        listed = ", ".join(map(repr, sorted(names)))
        raise ValueError(
            f"metric must be a kernel object, a function or one of {listed}, not {metric!r}."
        )
    return {"precomputed": "distances", "nan_euclidean": "vectors with gaps"}.get(metric, "vectors")  # type: ignore[return-value]


def effective_metric(
    metric: MetricLike, p: object, given: object
) -> tuple[MetricLike, dict[str, Any]]:
    """Return a checked copy of `metric` and its parameters, named as scikit-learn names them."""
    rows_taken(metric)
    if not (given is None or isinstance(given, Mapping)):
        raise ValueError(f"metric_params must be a dict or None, not {given!r:.80}.")
    parameters = deepcopy(
        {name: value for name, value in (given or {}).items() if value is not None}
    )
    if not isinstance(metric, str | Kernel):
        return metric, parameters
    p = parameters.pop("p", p)
    if metric not in ("minkowski", "p"):
        return clone(metric, safe=False), parameters
    infinite = isinstance(p, Real) and float(p) == math.inf
    order = math.inf if infinite else check_number("p", p, above=0)
    name = next((name for name in _ORDERS if _ORDERS[name] == order), None)
    return (name, {}) if name and not parameters else ("minkowski", {"p": order} | parameters)


def make_metric(metric: MetricLike, parameters: dict[str, Any], reference: Data) -> Metric:
    """Set up what `effective_metric` returned for these training rows."""
    make: Callable[..., Metric]
    if isinstance(metric, Kernel):
        make = lambda reference: kernel_metric(metric, reference)  # noqa: E731
    elif isinstance(metric, str) and metric in _ORDERS:
        make = lambda reference, w=None: coordinates.weighted(reference, _ORDERS[metric], w)  # noqa: E731
    elif isinstance(metric, str) and metric in _MAKERS and parameters.get("p", 1) >= 1:
        make = _MAKERS[metric]
    else:
        return Delegated(metric, parameters, reference)
    if parameters.keys() <= set(list(inspect.signature(make).parameters)[1:]):
        return make(reference, **parameters)
    if isinstance(metric, Kernel) or metric == "precomputed":
        raise ValueError(f"The metric {metric!r} takes no metric_params.")
    return Delegated(metric, parameters, reference)
