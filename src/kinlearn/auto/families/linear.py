"""A linear SVM for classes, and ridge regression for numbers."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space
from kinlearn.linear import LinearSVC, RidgeRegression
from kinlearn.tuning.axes import ParameterAxis

PENALTIES = ParameterAxis("C", [10.0**power for power in range(-5, 5)], start=5)

# Each class is a problem of its own. Rows of TF-IDF have one length, which C = 1 suits.
_MOST_CLASSES_TO_TUNE = 10
# A closer solution of so many problems seldom changes which class leads.
_LOOSE_TOL = 0.3


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = LinearSVC() if setting.classifying else RidgeRegression()
    penalties = PENALTIES.fixed_at(setting.options.C)
    if setting.terms and setting.n_classes > _MOST_CLASSES_TO_TUNE:
        estimator, penalties = LinearSVC(tol=_LOOSE_TOL), penalties.fixed_at(setting.options.C or 1)
    yield estimator, (penalties,)


FAMILY = Family(
    "linear",
    (LinearSVC, RidgeRegression),
    _spaces,
    options=("C",),
    objection=lambda setting: "it needs numbers, not strings" if setting.strings else None,
    explains_by="terms",
)
