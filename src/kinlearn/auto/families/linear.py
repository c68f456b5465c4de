"""A linear SVM for classes, and ridge regression for numbers."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space
from kinlearn.linear import LinearSVC, RidgeRegression
from kinlearn.tuning.axes import ParameterAxis

PENALTIES = ParameterAxis("C", [10.0**power for power in range(-5, 5)], start=5)

# Each class is a problem of its own. Rows of TF-IDF have one length, which C = 1 suits.
_MOST_CLASSES_TO_TUNE = 10


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = LinearSVC() if setting.classifying else RidgeRegression()
    is_dear = setting.terms and setting.n_classes > _MOST_CLASSES_TO_TUNE
    yield estimator, (PENALTIES.fixed_at(setting.options.C or (1.0 if is_dear else None)),)


FAMILY = Family(
    "linear",
    (LinearSVC, RidgeRegression),
    _spaces,
    options=("C",),
    objection=lambda setting: "it needs numbers, not strings" if setting.strings else None,
    explains_by="terms",
)
