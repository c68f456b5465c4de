"""Kernel ridge regression, whose kernel and penalty are learned along with the metric."""

from collections.abc import Iterator

from sklearn.base import BaseEstimator

from kinlearn.auto.family import Family, Setting, Space, search_among
from kinlearn.backends import device_name
from kinlearn.compact.ridge import CompactRidge, CompactRidgeClassifier
from kinlearn.data.arrays import Indices
from kinlearn.data.forms import dense_width
from kinlearn.neighbors import NearestNeighbors
from kinlearn.ridge import (
    KernelRidge,
    KernelRidgeClassifier,
    LocalKernelRidge,
    LocalKernelRidgeClassifier,
)
from kinlearn.tuning.axes import ParameterAxis

_EXACT = KernelRidge, KernelRidgeClassifier
_COMPACT = CompactRidge, CompactRidgeClassifier
_LOCAL = LocalKernelRidge, LocalKernelRidgeClassifier

# Past this many rows the local form is the quicker, on a CPU and on a GPU.
_MOST_EXACT_ROWS, _MOST_ON_A_DEVICE = 6_000, 60_000

# The noise in a target is far above this residual.
_TOL = 3e-3

_ALPHAS = ParameterAxis("alpha", [4.0**power for power in range(3, -8, -1)], start=5)


def _spaces(setting: Setting) -> Iterator[Space]:
    on_cpu = device_name(setting.options.device) == "cpu"
    is_large = setting.n_rows > (_MOST_EXACT_ROWS if on_cpu else _MOST_ON_A_DEVICE)
    estimator: BaseEstimator
    if setting.options.compact:
        estimator = _COMPACT[setting.classifying]()
    elif is_large and dense_width(setting.sample):
        estimator = _LOCAL[setting.classifying]()
    elif setting.classifying:
        estimator = KernelRidgeClassifier(tol=_TOL)
    else:
        estimator = KernelRidge(gamma="scale", fit_intercept=True, tol=_TOL)
    if setting.mapped:
        yield estimator.set_params(kernel="exponential"), ()
    else:
        yield from setting.kernel_spaces(estimator, _ALPHAS)


def _objection(setting: Setting) -> str | None:
    if setting.options.compact and not dense_width(setting.sample):
        return "to be compact it needs dense rows of numbers"
    return None


def _reservation(setting: Setting) -> str | None:
    if setting.mapped or setting.options.compact:
        return None
    return "it goes with the learned metric, which does not suit these rows or options"


def _kept_rows(ridge: BaseEstimator) -> tuple[NearestNeighbors, Indices | None]:
    if isinstance(ridge, _EXACT):
        return search_among(ridge.X_fit_, ridge.kernel_), None
    rows = ridge.centers_ if len(ridge.centers_) else ridge.landmarks_
    return search_among(rows[: len(ridge.support_)], ridge.kernel_), ridge.support_


FAMILY = Family(
    "ridge",
    (*_EXACT, *_LOCAL),
    _spaces,
    options=("kernel", "gamma"),
    growth=1.5,
    metric="only",
    suited=lambda ridge, metric: ridge.set_params(kernel=metric.kernel_, alpha=metric.alpha_),
    objection=_objection,
    reservation=_reservation,
    kept_rows=_kept_rows,
)
