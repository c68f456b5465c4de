"""Kernel ridge regression, whose kernel and penalty are learned along with the metric."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space, search_among
from kinlearn.ridge import KernelRidge, KernelRidgeClassifier
from kinlearn.tuning.axes import ParameterAxis

_MOST_ROWS = 60_000

# The noise in a target is far above this residual.
_TOL = 3e-3

_ALPHAS = ParameterAxis("alpha", [4.0**power for power in range(3, -8, -1)], start=5)


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = KernelRidgeClassifier() if setting.classifying else KernelRidge(fit_intercept=True)
    estimator.set_params(tol=_TOL, gamma="scale")
    if setting.mapped:
        yield estimator.set_params(kernel="exponential"), ()
    else:
        yield from setting.kernel_spaces(estimator, _ALPHAS)


def _reservation(setting: Setting) -> str | None:
    if setting.n_rows > _MOST_ROWS:
        return f"it is slow past {_MOST_ROWS:,} rows"
    if not setting.mapped:
        return "it goes with the learned metric, which does not suit these rows or options"
    return None


FAMILY = Family(
    "ridge",
    (KernelRidge, KernelRidgeClassifier),
    _spaces,
    options=("kernel", "gamma"),
    growth=2.0,
    metric="only",
    suited=lambda ridge, metric: ridge.set_params(kernel=metric.kernel_, alpha=metric.alpha_),
    reservation=_reservation,
    kept_rows=lambda ridge: (search_among(ridge.X_fit_, ridge.kernel_), None),
)
