"""How the objects in a file of an older format become those of the current one.

A migration edits one object's fields in place: its parameters and its state together, under their
names in the file. Objects nested in it have been migrated already. It must keep the answers.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np

VERSION = 3

Fields: TypeAlias = dict[str, Any]
Migration: TypeAlias = Callable[[Fields], None]


def _svc(fields: Fields) -> None:
    if "probability_scale_" in fields:
        fields["probability_offsets_"] = None


def _neighbors(fields: Fields) -> None:
    if "_y" in fields:
        fields["_row_weights"] = None
    if "classes_" in fields:
        fields["class_weight_"] = None


def _logistic(fields: Fields) -> None:
    if "n_iter_" in fields:
        fields["n_iter_"] = np.array([fields["n_iter_"]])


def _landmarks(fields: Fields) -> None:
    if "landmarks_" in fields:
        fields["support_"] = np.full(fields["landmarks_"].shape[0], -1)


def _scaled(fields: Fields) -> None:
    if "estimator_" in fields:
        fields.update(schema_=None, medians_=None, metric_=None, wild_cells_=None)
    if "target_centre_" in fields:
        fields["target_range_"] = -math.inf, math.inf


def _date_encoder(fields: Fields) -> None:
    """Version 1 took the century around the day of reading. This is the one of its release."""
    fields["first_year"] = 1977


def _table_model(fields: Fields) -> None:
    """The columns were the table model's to match and encode, and are now its estimator's."""
    from kinlearn.tables.schema import Schema  # Only a model of a table needs the readers.

    names, header, missing, features = map(fields.pop, ("names", "header", "missing", "features"))
    schema = Schema(names, header, missing, features, fields["target"].name, names)
    model = fields["estimator"]
    model.view_, fields["summary"] = replace(model.view_, schema=schema), []


FROM_VERSION_1: dict[str, Migration] = {
    "svc": _svc,
    "k_neighbors_classifier": _neighbors,
    "k_neighbors_regressor": _neighbors,
    "mutual_neighbors_classifier": _neighbors,
    "mutual_neighbors_regressor": _neighbors,
    "logistic_regression": _logistic,
    "landmarks": _landmarks,
    "scaled_classifier": _scaled,
    "scaled_regressor": _scaled,
    "date_encoder": _date_encoder,
    "table_model": _table_model,
}


def _from_version_2(name: str) -> Migration:
    """Only an automatic model needs these, and with them the readers of tables."""
    return lambda fields: resolve_name(f"kinlearn.persistence.older_models:{name}")(fields)


def _intervals(fields: Fields) -> None:
    """Every error had the same weight."""
    count = len(fields["ratios"])
    fields["levels"] = np.arange(1, count + 1) / (count + 1)


FROM_VERSION_2: dict[str, Migration] = {
    "intervals": _intervals,
    "scaled_classifier": _from_version_2("gather_view"),
    "scaled_regressor": _from_version_2("gather_view"),
    "auto_classifier": _from_version_2("describe_target"),
    "auto_regressor": _from_version_2("describe_target"),
}

# Each step raises the version by one.
_STEPS = {1: FROM_VERSION_1, 2: FROM_VERSION_2}


def migrate(tag: str, fields: Fields, version: int) -> None:
    """Bring the fields of an object that was saved in `version` up to date."""
    for older in range(version, VERSION):
        if migration := _STEPS[older].get(tag):
            migration(fields)
