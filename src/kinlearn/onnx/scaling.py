"""The steps of a `View` after the encoding, and the way back to the target's unit."""

import numpy as np

from kinlearn.auto.view import View
from kinlearn.data.arrays import Floats
from kinlearn.data.scaling import Scaler, Scaling
from kinlearn.data.trend import CARRIED
from kinlearn.onnx import models
from kinlearn.onnx.graph import Value


def mapped(view: View, features: Value) -> Value:
    """Do as `View.mapped` does."""
    scaled = features if view.scaler is None else _scaled(view.scaler, features)
    rows = scaled if view.metric is None else models.features(view.metric, scaled)
    if view.trend is None:
        return rows
    along = scaled.columns([view.trend.column]) * view.trend.slope
    return rows.graph.hstack([rows, along * CARRIED])


def restored(view: View, predictions: Value, rows: Value) -> Value:
    """Do as `View.restored` does, given the mapped rows."""
    assert view.target is not None
    if view.trend is not None:
        predictions = predictions + rows.columns([-1]) / CARRIED
    modelled = predictions * float(view.target.spread) + float(view.target.centre)
    return modelled.apply("Exp") if view.target.log else modelled


def standardised(rows: Value, centre: Floats, spread: Floats, scaling: Scaling) -> Value:
    scaled = (rows - centre) / spread
    return scaled.apply("Max", 0.0) if scaling == "non_negative" else scaled


def _scaled(scaler: Scaler, rows: Value) -> Value:
    if type(scaler) is not Scaler:
        raise ValueError(
            "This model was saved by kinlearn 0.2, and replaces wild values in a way that cannot "
            "be exported to ONNX. Train it again."
        )
    scaled = standardised(rows, scaler.centre, scaler.spread, scaler.scaling)
    edges = scaled.clip(scaler.low, scaler.high)
    # A column with no limits has no excess, so any finite length will do for it.
    excess, lengths = scaled - edges, np.nan_to_num((scaler.high - scaler.low) / 3, posinf=1.0)
    scaled = edges + excess.apply("Sign") * lengths / (lengths / abs(excess) + 1.0)
    if not len(scaler.marked):
        return scaled
    markers = scaled.columns(scaler.marked)
    return rows.graph.hstack([scaled, (abs(markers) > scaler.radius).where(markers, 0.0)])
