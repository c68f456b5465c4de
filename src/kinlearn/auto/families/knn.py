"""The plain rule of k nearest neighbours."""

from collections.abc import Iterator

from sklearn.base import BaseEstimator, clone

from kinlearn.auto.family import Family, Setting, Space
from kinlearn.kernels.names import as_kernel
from kinlearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from kinlearn.tuning.axes import ParameterAxis

_COUNTS = (1, 3, 5, 9, 15, 25, 45, 75, 125, 225)


def spaces_of(estimator: BaseEstimator, setting: Setting) -> Iterator[Space]:
    counts = [k for k in _COUNTS if k <= setting.fewest_rows]
    k = ParameterAxis("n_neighbors", counts, start=min(4, len(counts) // 2))
    # Strings are slow to compare, and have their kernel to tune.
    weights = ParameterAxis("weights", ["distance"] if setting.strings else ["uniform", "distance"])
    for metric in setting.kernel_axes("metric", default="euclidean"):
        if setting.options.kernel is not None:
            metric = ParameterAxis("metric", [clone(as_kernel(setting.options.kernel))])
        yield estimator, (k.fixed_at(setting.options.n_neighbors), weights, metric)


def _spaces(setting: Setting) -> Iterator[Space]:
    kind = KNeighborsClassifier if setting.classifying else KNeighborsRegressor
    return spaces_of(kind(), setting)


FAMILY = Family(
    "knn",
    (KNeighborsClassifier, KNeighborsRegressor),
    _spaces,
    options=("kernel", "n_neighbors"),
    growth=2.0,
    kept_rows=lambda rule: (rule, None),
    explains_by="votes",
)
