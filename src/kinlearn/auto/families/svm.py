"""The exact kernel support vector machine."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space, search_among
from kinlearn.auto.recommendation import MOST_KERNEL_ROWS
from kinlearn.auto.rungs import QUICK_ROWS
from kinlearn.svm import SVC, SVR
from kinlearn.tuning.axes import penalty_axis


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = SVC(multi_class=setting.options.multi_class) if setting.classifying else SVR()
    return setting.kernel_spaces(estimator, penalty_axis().fixed_at(setting.options.C))


def too_many_rows(setting: Setting) -> str | None:
    """Where local ridge can be tried, an exact machine would soon take minutes to gain little."""
    most = QUICK_ROWS if setting.has_metric else MOST_KERNEL_ROWS
    return f"it is slow past {most:,} rows" if setting.n_rows > most else None


FAMILY = Family(
    "svm",
    (SVC, SVR),
    _spaces,
    options=("kernel", "C", "gamma", "multi_class"),
    growth=1.6,
    metric="both",
    reservation=too_many_rows,
    kept_rows=lambda svm: (search_among(svm.support_vectors_, svm.kernel_), svm.support_),
    counts_votes=lambda svm: svm.multi_class == "ovo" and len(svm.classes_) > 2,
)
