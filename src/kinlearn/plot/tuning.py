"""How scores follow C, gamma and k, and how unevenly rows are each other's neighbours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Input
from kinlearn.neighbors import hubness
from kinlearn.plot.canvas import COLOURS, axes


def score_map(
    search: BaseEstimator, ax: Axes | None = None, *, mark: Mapping[str, Any] | None = None
) -> Axes:
    """Draw the cross-validated score of each C and gamma, and ring the best.

    Parameters
    ----------
    search : fitted `SVCCV`, `SVRCV` or `GridSearchCV`
        Where it varied other parameters too, each cell shows its best score.
    ax : Axes, optional
    mark : dict, optional
        The parameters of a point of the grid to ring instead.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kinlearn import SVCCV
    >>> ax = score_map(SVCCV(Cs=[1, 10], gammas=[0.1, 1]).fit(*load_iris(return_X_y=True)))
    """
    results = _fitted(search, "cv_results_", "a fitted search, such as SVCCV")
    Cs, columns = _values(results["params"], "C")
    gammas, rows = _values(results["params"], "gamma")
    scores = np.full((len(gammas), len(Cs)), np.nan)
    np.fmax.at(scores, (rows, columns), results["mean_test_score"])
    ax = axes(ax)
    # The worst corners would use up the colours that tell the good cells apart.
    image = ax.imshow(scores, origin="lower", aspect="auto", vmin=np.nanquantile(scores, 0.25))
    ax.figure.colorbar(image, ax=ax, label="cross-validated score", extend="min")
    row, column = np.unravel_index(np.nanargmax(scores), scores.shape)
    if mark is not None:
        marked = results["params"].index(dict(mark))
        row, column = rows[marked], columns[marked]
    ax.scatter([column], [row], s=160, facecolors="none", edgecolors="black")
    ax.set_xticks(range(len(Cs)), Cs)
    ax.set_yticks(range(len(gammas)), gammas)
    ax.set(xlabel="C", ylabel="gamma" if any(gammas) else "")
    return ax


def error_against_k(
    model: BaseEstimator, ax: Axes | None = None, *, mark: int | None = None
) -> Axes:
    """Draw the error of each k that a neighbour model tried, and mark the one that it chose.

    Parameters
    ----------
    model : a neighbour model, fitted with `n_neighbors="auto"` or a `DataSplit`
    ax : Axes, optional
        Pass the same axes again to compare models.
    mark : int, optional
        The k to mark instead.

    Examples
    --------
    >>> from kinlearn import MutualNeighborsRegressor
    >>> X = np.arange(50.0)[:, None]
    >>> ax = error_against_k(MutualNeighborsRegressor().fit(X, np.sin(X[:, 0] / 8)))
    """
    errors = _fitted(model, "selection_errors_", "a neighbour model that chose its own k")
    ax, k = axes(ax), mark or model.n_neighbors_
    colour = COLOURS[len(ax.lines) % len(COLOURS)]
    label = f"{type(model).__name__}: k = {k}"
    ax.plot(
        np.arange(1, len(errors) + 1), errors, "o-", markevery=[k - 1], color=colour, label=label
    )
    ax.set(xscale="log", xlabel="neighbours, k", ylabel="mean squared error")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.legend(fontsize="small")
    return ax


def hubness_histogram(X: Input, n_neighbors: int, ax: Axes | None = None, **search: Any) -> Axes:
    """Draw how many lists of k neighbours each row is in, under the plain and the mutual rule.

    Parameters
    ----------
    X, n_neighbors, **search
        As for `kinlearn.hubness`.
    ax : Axes, optional

    Examples
    --------
    >>> ax = hubness_histogram(np.random.default_rng(0).normal(size=(200, 50)), 5)
    """
    report, ax = hubness(X, n_neighbors, **search), axes(ax)
    most = int(report.plain.counts.max())
    width = 1 + most // 100
    bins = (np.arange(0, most + width + 1, width) - 0.5).tolist()
    for rule, colour in zip(("plain", "mutual"), COLOURS, strict=False):
        counts = getattr(report, rule).counts
        label = f"{rule}: at most {counts.max()}"
        ax.hist(counts, bins, log=True, color=colour, alpha=0.65, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=f"lists of {n_neighbors} neighbours that a row is in", ylabel="rows")
    ax.legend(fontsize="small")
    return ax


def _fitted(model: BaseEstimator, attribute: str, kind: str) -> Any:
    if not hasattr(model, attribute):
        raise ValueError(f"This plot needs {kind}, but {type(model).__name__} has no {attribute}.")
    return getattr(model, attribute)


def _values(grid: list[dict[str, Any]], name: str) -> tuple[list[str], list[int]]:
    """Return a parameter's values as labels, in order, and the place of each point among them."""
    used = [
        next((value for key, value in point.items() if key.split("__")[-1] == name), "")
        for point in grid
    ]
    ordered = sorted(set(used), key=lambda value: (isinstance(value, str), value))
    labels = [
        value if isinstance(value, str) else f"{float(f'{value:.3g}'):g}" for value in ordered
    ]
    return labels, [ordered.index(value) for value in used]
