"""What a learned metric made of each column."""

import math

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator

from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Floats
from kinlearn.metric import LearnedMetric
from kinlearn.plot.canvas import COLOURS, axes, literal

_MOST_PANELS, _PANELS_IN_A_ROW = 8, 4


def learned_curves(model: BaseEstimator, ax: Axes | None = None) -> Axes:
    """Draw the curve and the weight of each of the columns that count most in a learned metric.

    Where a curve is steep, a small change in the column moves a row far. All share one scale.

    Parameters
    ----------
    model : a fitted `LearnedMetric`, or an `AutoClassifier` or `AutoRegressor` that chose one
    ax : Axes, optional
        It is divided into a panel for each column.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> ax = learned_curves(LearnedMetric().fit(X, np.tanh(3 * X[:, 0]) + X[:, 1]))
    """
    metric, names, centre, spread = _unwrapped(model)
    shares = metric.feature_importances_
    shown = [column for column in np.argsort(-shares)[:_MOST_PANELS] if shares[column] > 0]
    curves = [metric.curve(column) for column in shown]
    ax, across = axes(ax), min(len(shown), _PANELS_IN_A_ROW)
    down, top = math.ceil(len(shown) / across), max(distances[-1] for _, distances in curves)
    ax.set_axis_off()
    for place, (column, (values, distances)) in enumerate(zip(shown, curves, strict=True)):
        row, left = divmod(place, across)
        panel = ax.inset_axes(
            ((left + 0.05) / across, 1 - (row + 0.85) / down, 0.87 / across, 0.68 / down)
        )
        panel.plot(values * spread[column] + centre[column], distances, color=COLOURS[0])
        panel.set(ylim=(0, 1.05 * top), yticks=[], ylabel="" if left else "distance")
        panel.set_title(f"{literal(names[column])}: {shares[column]:.0%}", fontsize="medium")
        panel.tick_params(labelsize="small")
    return ax


def _unwrapped(model: BaseEstimator) -> tuple[LearnedMetric, list[str], Floats, Floats]:
    """Return the metric, the names of its columns, and what undoes any scaling before it."""
    scaled = getattr(model, "best_estimator_", model)
    metric = getattr(scaled, "metric_", scaled)
    if not (isinstance(metric, LearnedMetric) and hasattr(metric, "projection_")):
        raise ValueError("This plot needs a fitted LearnedMetric, or a model that chose one.")
    width = metric.n_features_in_
    names = list(getattr(metric, "feature_names_in_", (f"column {n}" for n in range(width))))
    if not isinstance(scaled, ScaledModel) or (scaler := scaled.view_.scaler) is None:
        return metric, names, np.zeros(width), np.ones(width)
    if schema := scaled.view_.schema:
        names = schema.features.feature_names  # type: ignore[union-attr]
    names = names[: len(scaler.centre)] + [f"{names[at]}, far" for at in scaler.marked]
    return metric, names, scaler.centre[scaler.sources], scaler.spread[scaler.sources]
