"""A classifier on the plane."""

import warnings

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from kinlearn.auto import ScaledClassifier
from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import DataWarning
from kinlearn.data.inputs import check_rows
from kinlearn.data.rows import as_dense
from kinlearn.plot.canvas import COLOURS, axes, literal

_RESOLUTION = 300


def decision_boundary(model: BaseEstimator, X: Input, y: Input, ax: Axes | None = None) -> Axes:
    """Draw the regions that a fitted classifier gives to each class, under its training rows.

    For two classes, a solid line marks f(x) = 0 and dashed lines the margins, f(x) = ±1. Support
    vectors are ringed.

    Parameters
    ----------
    model : classifier
        It may be a pipeline, or an `AutoClassifier`.
    X : array-like of shape (n_rows, 2)
    y : array-like
        The rows and classes that it was fitted on.
    ax : Axes, optional

    Examples
    --------
    >>> from kinlearn import SVC
    >>> X, y = [[0, 0], [0, 1], [2, 0], [2, 1]], ["left", "left", "right", "right"]
    >>> ax = decision_boundary(SVC(kernel="linear").fit(X, y), X, y)
    """
    points, labels = as_dense(check_rows(X, "vectors")), column_or_1d(y)
    check_consistent_length(points, labels)
    if points.shape[1] != 2:
        raise ValueError(f"A boundary can be drawn for 2 features, but X has {points.shape[1]}.")
    machine = _innermost(model)
    if hasattr(machine, "shape_fit_") and machine.shape_fit_[0] != len(points):
        raise ValueError("X must be the rows that the model was fitted on.")
    ax, model = axes(ax), getattr(model, "best_estimator_", model)
    colours = _colours(len(model.classes_))
    _draw_regions(ax, model, points, colours)
    across, up = points.T
    marks = [
        ax.scatter(
            across[labels == label], up[labels == label], s=14, color=colour, linewidths=0, zorder=3
        )
        for label, colour in zip(model.classes_, colours, strict=True)
    ]
    names = [literal(label) for label in model.classes_]
    if hasattr(machine, "shape_fit_"):
        across, up = points[machine.support_].T
        marks.append(
            ax.scatter(across, up, s=45, facecolors="none", edgecolors="0.25", linewidths=0.5)
        )
        names.append("support vectors")
    ax.legend(marks, names, loc="upper right", fontsize="small")
    if hasattr(X, "columns"):
        ax.set(xlabel=literal(X.columns[0]), ylabel=literal(X.columns[1]))
    return ax


def _innermost(model: BaseEstimator) -> BaseEstimator:
    """Return the classifier inside any nest of pipelines, searches and scalers."""
    check_is_fitted(model)
    if isinstance(model, Pipeline):
        return _innermost(model[-1])
    if isinstance(model, ScaledClassifier):
        return _innermost(model.estimator_)
    return _innermost(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def _draw_regions(ax: Axes, model: BaseEstimator, points: Floats, colours: Floats) -> None:
    spans = np.ptp(points, axis=0)
    border = np.where(spans > 0, 0.08 * spans, 1.0)
    (left, bottom), (right, top) = points.min(axis=0) - border, points.max(axis=0) + border
    across, up = np.meshgrid(*np.linspace((left, bottom), (right, top), _RESOLUTION).T)
    grid = np.column_stack([across.ravel(), up.ravel()])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        warnings.simplefilter("ignore", DataWarning)  # A grid is not spread as the rows are.
        codes = np.searchsorted(model.classes_, model.predict(grid)).reshape(across.shape)
        scored = len(colours) == 2 and hasattr(model, "decision_function")
        scores = model.decision_function(grid).reshape(across.shape) if scored else None
    ax.imshow(
        colours[codes], extent=(left, right, bottom, top), origin="lower", aspect="auto", alpha=0.18
    )
    if scores is not None:
        styles = ["dashed", "solid", "dashed"]
        ax.contour(
            across,
            up,
            scores,
            [-1, 0, 1],
            colors="0.15",
            linestyles=styles,
            linewidths=[0.6, 1.3, 0.6],
        )


def _colours(count: int) -> Floats:
    palette = COLOURS if count <= len(COLOURS) else colormaps["turbo"](np.linspace(0, 1, count))
    return np.asarray(to_rgba_array(palette)[:count])
