"""Mutual nearest neighbours."""

from collections.abc import Iterator
from dataclasses import replace

from kinlearn.auto.families import knn, svm
from kinlearn.auto.family import Setting, Space
from kinlearn.neighbors import MutualNeighborsClassifier, MutualNeighborsRegressor


def _spaces(setting: Setting) -> Iterator[Space]:
    kind = MutualNeighborsClassifier if setting.classifying else MutualNeighborsRegressor
    return knn.spaces_of(kind(), setting)


FAMILY = replace(
    knn.FAMILY,
    name="mutual",
    classes=(MutualNeighborsClassifier, MutualNeighborsRegressor),
    spaces=_spaces,
    metric="both",
    # It searches every row's neighbours, which is slow among many mapped rows.
    reservation=lambda setting: svm.too_many_rows(setting) if setting.mapped else None,
)
