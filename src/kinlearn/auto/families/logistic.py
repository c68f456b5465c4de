"""Logistic regression."""

from collections.abc import Iterator
from dataclasses import replace

from kinlearn.auto.families import linear
from kinlearn.auto.family import Setting, Space
from kinlearn.linear import LogisticRegression


def _spaces(setting: Setting) -> Iterator[Space]:
    yield LogisticRegression(), (linear.PENALTIES.fixed_at(setting.options.C),)


def _objection(setting: Setting) -> str | None:
    return linear.FAMILY.objection(setting) if setting.classifying else "it is for classification"


FAMILY = replace(
    linear.FAMILY,
    name="logistic",
    classes=(LogisticRegression,),
    spaces=_spaces,
    objection=_objection,
)
