"""A linear model of the similarities to some landmarks, which stands in for a slow SVM."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space, search_among
from kinlearn.auto.recommendation import MOST_KERNEL_ROWS
from kinlearn.auto.rungs import QUICK_ROWS
from kinlearn.landmarks import LandmarkRidge, LandmarkSVC
from kinlearn.resources import machine_memory
from kinlearn.tuning.axes import penalty_axis

_LANDMARKS, _FEWEST_LANDMARKS = 500, 50

# The features take at most this many bytes.
_MOST_BYTES = 1_600_000_000


def _count(setting: Setting) -> int:
    size = 4 * setting.n_rows
    wanted = _LANDMARKS * (2 if setting.n_rows > MOST_KERNEL_ROWS else 1)
    return min(wanted, max(100, _MOST_BYTES // size), machine_memory() // (3 * size))


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = (LandmarkSVC if setting.classifying else LandmarkRidge)(landmarks=_count(setting))
    return setting.kernel_spaces(estimator, penalty_axis().fixed_at(setting.options.C))


def _objection(setting: Setting) -> str | None:
    return "its features would not fit in memory" if _count(setting) < _FEWEST_LANDMARKS else None


def _reservation(setting: Setting) -> str | None:
    if setting.n_rows <= QUICK_ROWS:
        return "with so few rows it would only be a rougher svm"
    return "ridge has landmarks of its own" if setting.has_metric else None


FAMILY = Family(
    "landmarks",
    (LandmarkSVC, LandmarkRidge),
    _spaces,
    options=("kernel", "C", "gamma"),
    metric="both",
    objection=_objection,
    reservation=_reservation,
    kept_rows=lambda fit: (search_among(fit.landmarks_, fit.kernel_), fit.support_),
)
