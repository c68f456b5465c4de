"""Automatic models from files of versions 1 and 2, as today's classes with their old answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from kinlearn.auto.base import AutoModel
from kinlearn.auto.estimators import AutoClassifier, AutoRegressor
from kinlearn.auto.family import family_of
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.view import View
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.gaps import Filler
from kinlearn.data.rows import shifted
from kinlearn.data.scaling import Scaler
from kinlearn.data.target_scale import TargetScale
from kinlearn.tables.columns.target import Classes, Quantity


@dataclass(frozen=True)
class WildCells:
    """A value more than `radius` from its column's median is moved to `reach` from it."""

    columns: Indices
    median: Floats
    radius: Floats
    reach: Floats

    def repaired(self, rows: Data) -> Data:
        """Return a copy of the rows, with each wild cell replaced."""
        if not sparse.issparse(rows):
            rows, cells = rows.copy(), rows[:, self.columns]
            stand_ins = self.median + np.sign(cells - self.median) * self.reach
            wild = np.abs(cells - self.median) > self.radius
            rows[:, self.columns] = np.where(wild, stand_ins, cells)
            return rows
        median, radius, reach = self._by_column(rows.shape[1])
        moved = shifted(rows, median).copy()
        wild = np.abs(moved.data) > radius[moved.indices]
        moved.data[wild] = np.sign(moved.data[wild]) * reach[moved.indices[wild]]
        moved.eliminate_zeros()
        return shifted(moved, -median)

    def _by_column(self, width: int) -> tuple[Floats, Floats, Floats]:
        median, radius, reach = np.zeros(width), np.full(width, np.inf), np.zeros(width)
        for wide, values in ((median, self.median), (radius, self.radius), (reach, self.reach)):
            wide[self.columns] = values
        return median, radius, reach


@dataclass(frozen=True, eq=False)
class RepairingScaler(Scaler):
    """Version 2 replaced wild cells, where later ones squash them."""

    cells: WildCells

    def transform(self, rows: Data) -> Data:
        return super().transform(self.cells.repaired(rows))


def gather_view(fields: dict[str, Any]) -> None:
    """Move the steps before a scaled model's estimator into a view, which squashes nothing."""
    if "estimator_" not in fields:
        return
    schema, medians, cells = (fields.pop(name) for name in ("schema_", "medians_", "wild_cells_"))
    centre, spread, scaling = fields.pop("centre_"), fields.pop("spread_"), fields["scaling"]
    if centre is None and cells is not None:
        width = len(schema.features.origins)
        centre, spread, scaling = np.zeros(width), np.ones(width), None
    filler = scaler = target = None
    if medians is not None:
        filler = Filler(medians, *_no_limits(medians))
    if centre is not None:
        parts = scaling, centre, spread, *_no_limits(centre), np.zeros(0, np.int64), np.zeros(0)
        scaler = Scaler(*parts) if cells is None else RepairingScaler(*parts, cells)
    if "target_centre_" in fields:
        names = "target_centre_", "target_spread_", "target_range_"
        target = TargetScale(fields.get("log", False), *map(fields.pop, names))
    fields["view_"] = View(schema, filler, scaler, fields.pop("metric_"), target)
    fields.pop("classes_", None)


def describe_target(fields: dict[str, Any]) -> None:
    """Give an `Auto*` what the command line needs. Its winner now checks the names of columns."""
    if (best := fields.get("best_estimator_")) is None:
        return
    vars(best).pop("positions_", None)
    if "feature_names_in_" in fields and "view_" in vars(best) and best.view_.schema is None:
        best.feature_names_in_ = fields["feature_names_in_"]
    labels = list(map(str, fields.get("classes_", ())))
    target = Classes("", labels) if labels else Quantity("", "")
    fields.update(
        target_=target,
        lines_=fields.get("fitted_rows_", np.arange(0)),
        summary_=[],
        cut_short_=False,
    )


def table_model(
    target: Classes | Quantity, estimator: ScaledModel, lines: Indices, summary: list[str]
) -> AutoModel:
    """Return the `Auto*` for what `train` saved, whose estimator saw classes as their places."""
    model: AutoModel = AutoRegressor()
    if isinstance(target, Classes):
        model = AutoClassifier()
        model.classes_ = target.typed_labels()
        estimator.estimator_.classes_ = model.classes_[estimator.estimator_.classes_]
    model.best_estimator_, model.best_family_ = estimator, family_of(estimator.estimator_).name
    model.fitted_rows_ = estimator.__dict__.pop("positions_", np.arange(len(lines)))
    model.target_, model.lines_, model.summary_, model.standings_ = target, lines, summary, []
    model.feature_names_in_ = np.array(estimator.schema.inputs, dtype=object)
    model.n_features_in_ = len(model.feature_names_in_)
    return model


def _no_limits(columns: Floats) -> tuple[Floats, Floats]:
    return np.full(len(columns), -np.inf), np.full(len(columns), np.inf)
