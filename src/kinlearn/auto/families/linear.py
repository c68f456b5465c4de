"""A linear SVM for classes, and ridge regression for numbers."""

from collections.abc import Iterator

from kinlearn.auto.family import Family, Setting, Space
from kinlearn.linear import LinearSVC, RidgeRegression
from kinlearn.tuning.axes import ParameterAxis

PENALTIES = ParameterAxis("C", [10.0**power for power in range(-5, 5)], start=5)


def _spaces(setting: Setting) -> Iterator[Space]:
    estimator = LinearSVC() if setting.classifying else RidgeRegression()
    yield estimator, (PENALTIES.fixed_at(setting.options.C),)


FAMILY = Family(
    "linear",
    (LinearSVC, RidgeRegression),
    _spaces,
    options=("C",),
    objection=lambda setting: "it needs numbers, not strings" if setting.strings else None,
    explains_by="terms",
)
