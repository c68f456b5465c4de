"""The families of model, and the values that each one's parameters may take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from kinlearn import kernels, landmarks, linear, neighbors, ridge, svm
from kinlearn.auto.recommendation import MOST_KERNEL_ROWS
from kinlearn.data.arrays import Data
from kinlearn.kernels.names import NAMED, KernelLike, as_kernel
from kinlearn.resources import machine_memory
from kinlearn.tuning.axes import ParameterAxis, gamma_axis, penalty_axis

FAMILIES = ("ridge", "linear", "logistic", "svm", "landmarks", "mutual", "knn")
KERNEL_FAMILIES = ("ridge", "svm", "landmarks", "mutual", "knn")
METRIC_FAMILIES = ("ridge", "svm", "landmarks", "mutual")

# The view of the rows that the learned metric gives.
MAPPED = "mapped"

MOST_RIDGE_ROWS = 60_000

_LANDMARKS = 500
# The features of the landmark models take at most this many bytes.
_LANDMARK_BYTES = 1_600_000_000


@dataclass(frozen=True)
class Entrant:
    """An estimator to tune. Its fitting time is taken to go as (rows + overhead) ** growth."""

    family: str
    estimator: BaseEstimator
    axes: tuple[ParameterAxis, ...] = ()
    growth: float = 1.0
    overhead: int = 0
    view: str = ""


@dataclass(frozen=True)
class Setting:
    """What the families need to know of the data, and what the user has fixed."""

    classifying: bool
    sample: Data  # some scaled rows
    n_rows: int
    fewest_rows: int  # that any fold trains on
    kernel: KernelLike | None
    C: float | None
    gamma: float | str | None
    n_neighbors: int | None
    multi_class: str
    class_weight: Any
    weighted: bool
    n_jobs: int | None
    device: str
    seed: int
    mapped: Data | None = None  # some rows after the learned metric, if there is one

    @property
    def strings(self) -> bool:
        return bool(self.sample.ndim == 1)


def objection(family: str, setting: Setting, *, asked_for: bool) -> str | None:
    """Return why a family is left out, if it is."""
    if family in ("linear", "logistic") and setting.strings:
        return "it needs numbers, not strings"
    if family == "logistic" and not setting.classifying:
        return "it is for classification"
    if family == "ridge" and setting.n_rows > MOST_RIDGE_ROWS and not asked_for:
        return f"it is slow past {MOST_RIDGE_ROWS:,} rows"
    if family == "ridge" and setting.mapped is None and not asked_for:
        return "it goes with the learned metric, which does not suit these rows or options"
    if family == "svm" and setting.n_rows > MOST_KERNEL_ROWS and not asked_for:
        return f"it is slow past {MOST_KERNEL_ROWS:,} rows"
    if family == "landmarks" and setting.n_rows <= _LANDMARKS and not asked_for:
        return "with so few rows it would only be a slower svm"
    if family == "landmarks" and _landmark_count(setting) < 50:
        return "its features would not fit in memory"
    return None


def entrants(family: str, setting: Setting) -> Iterator[Entrant]:
    """Yield the entrants of a family: one for each view, or on strings for each kind of kernel."""
    make = _MAKERS[family]
    # The mutual rule searches every row's neighbours, which is slow among many mapped rows.
    is_slow = family == "mutual" and setting.n_rows > MOST_KERNEL_ROWS
    if family != "ridge" or setting.mapped is None:
        yield from make(family, setting)
    if family in METRIC_FAMILIES and setting.mapped is not None and not is_slow:
        mapped = make(family, replace(setting, sample=setting.mapped))
        yield from (replace(entrant, view=MAPPED) for entrant in mapped)


def _ridge(family: str, setting: Setting) -> Iterator[Entrant]:
    # The noise in a target is far above this residual.
    shared: dict[str, Any] = {
        "tol": 3e-3,
        "gamma": "scale",
        "n_jobs": setting.n_jobs,
        "device": setting.device,
    }
    estimator = ridge.KernelRidge(fit_intercept=True, **shared)
    if setting.classifying:
        estimator = ridge.KernelRidgeClassifier(class_weight=setting.class_weight, **shared)
    if setting.mapped is not None:
        yield Entrant(family, estimator.set_params(kernel="exponential"), growth=2.0)
        return
    alphas = ParameterAxis("alpha", [4.0**power for power in range(3, -8, -1)], start=5)
    for kernel in _kernel_axes("kernel", setting, default="rbf"):
        axes = (alphas, *_gamma_axes(kernel.values[0], setting), kernel)
        yield Entrant(family, estimator, axes, growth=2.0)


def _linear(family: str, setting: Setting) -> Iterator[Entrant]:
    if setting.classifying:
        kind = linear.LinearSVC if family == "linear" else linear.LogisticRegression
        estimator = kind(class_weight=setting.class_weight, n_jobs=setting.n_jobs)
    else:
        estimator = linear.RidgeRegression(n_jobs=setting.n_jobs)
    penalties = ParameterAxis("C", [10.0**power for power in range(-5, 5)], start=5)
    yield Entrant(family, estimator, (penalties.fixed_at(setting.C),))


def _kernel_machines(family: str, setting: Setting) -> Iterator[Entrant]:
    if family == "svm":
        estimator = svm.SVC(multi_class=setting.multi_class) if setting.classifying else svm.SVR()
    else:
        kind = landmarks.LandmarkSVC if setting.classifying else landmarks.LandmarkRidge
        estimator = kind(landmarks=_landmark_count(setting), random_state=setting.seed)
    if setting.classifying:
        estimator.set_params(class_weight=setting.class_weight)
    estimator.set_params(n_jobs=setting.n_jobs, device=setting.device)
    penalties = penalty_axis().fixed_at(setting.C)
    for kernel in _kernel_axes("kernel", setting, default="rbf"):
        axes = (penalties, *_gamma_axes(kernel.values[0], setting), kernel)
        if family == "svm":
            yield Entrant(family, estimator, axes, growth=1.6)
        else:
            # Factorising the landmarks' matrices costs as much as several rows for each.
            yield Entrant(family, estimator, axes, overhead=6 * estimator.landmarks)


def _neighbours(family: str, setting: Setting) -> Iterator[Entrant]:
    kind = {
        ("mutual", True): neighbors.MutualNeighborsClassifier,
        ("mutual", False): neighbors.MutualNeighborsRegressor,
        ("knn", True): neighbors.KNeighborsClassifier,
        ("knn", False): neighbors.KNeighborsRegressor,
    }[family, setting.classifying]
    estimator = kind(n_jobs=setting.n_jobs, device=setting.device)
    if setting.classifying:
        estimator.set_params(class_weight=setting.class_weight)
    counts = [k for k in (1, 3, 5, 9, 15, 25, 45, 75, 125, 225) if k <= max(1, setting.fewest_rows)]
    k = ParameterAxis("n_neighbors", counts, min(3, len(counts) // 2)).fixed_at(setting.n_neighbors)
    # Strings are slow to compare, and have their kernel to tune.
    weights = ParameterAxis("weights", ["distance"] if setting.strings else ["uniform", "distance"])
    for metric in _kernel_axes("metric", setting, default="euclidean"):
        if setting.kernel is not None:
            metric = ParameterAxis("metric", [clone(as_kernel(setting.kernel))])
        yield Entrant(family, estimator, (k, weights, metric), growth=2.0)


def _kernel_axes(parameter: str, setting: Setting, default: str) -> Iterator[ParameterAxis]:
    if setting.kernel is not None or not setting.strings:
        yield ParameterAxis(parameter, [default if setting.kernel is None else setting.kernel])
        return
    yield ParameterAxis(parameter, [kernels.Spectrum(length) for length in range(2, 6)], start=1)
    if len(set(map(len, setting.sample))) == 1:
        degrees = (2, 3, 5, 8, 12, 20)
        yield ParameterAxis(
            parameter, [kernels.WeightedDegree(degree) for degree in degrees], start=2
        )


def _gamma_axes(kernel: KernelLike, setting: Setting) -> Iterator[ParameterAxis]:
    """A kernel object keeps its own gamma. A named one gets values around the data's "scale"."""
    if isinstance(kernel, str) and "gamma" in NAMED[kernel][1]:
        weights = np.ones(setting.sample.shape[0])
        yield gamma_axis(as_kernel(kernel), setting.sample, weights).fixed_at(setting.gamma)


def _landmark_count(setting: Setting) -> int:
    size = 4 * setting.n_rows
    wanted = _LANDMARKS * (2 if setting.n_rows > MOST_KERNEL_ROWS else 1)
    return min(wanted, max(100, _LANDMARK_BYTES // size), machine_memory() // (3 * size))


_MAKERS = {
    "ridge": _ridge,
    "linear": _linear,
    "logistic": _linear,
    "svm": _kernel_machines,
    "landmarks": _kernel_machines,
    "mutual": _neighbours,
    "knn": _neighbours,
}
