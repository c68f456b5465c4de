"""Draws the mutual rule for the manual: `python -m benchmarks.mutual_picture OUT.png`."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from kinlearn import MutualNeighborsRegressor

K = 4
QUERY = np.array([0.0, 0.0])
CROWD = [
    [1.05, 0.25],
    [1.15, -0.3],
    [1.45, 0.0],
    [1.55, 0.4],
    [1.6, -0.4],
    [1.85, 0.1],
    [1.4, 0.65],
]
SCATTERED = [[-0.85, 0.5], [-0.45, -0.9], [-1.9, 1.0], [-1.8, -0.6], [-0.4, 1.6], [-1.1, -1.9]]
X = np.array(CROWD + SCATTERED)


def draw_rows(axes: Axes, title: str) -> None:
    axes.plot(*X.T, "o", color="0.7")
    axes.plot(*QUERY, "k*", markersize=14, zorder=3)
    axes.annotate("query", QUERY, (0, 10), textcoords="offset points", ha="center")
    axes.set(title=title, aspect="equal", xlim=(-2.4, 2.2), ylim=(-2.7, 2.0))
    axes.set_axis_off()


def main(output: Path) -> None:
    model = MutualNeighborsRegressor(K).fit(X, np.zeros(len(X)))
    (distances,), (nearest,) = model.kneighbors([QUERY])
    mutual = model.mutual_neighbors([QUERY]).indices
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)

    draw_rows(left, f"The query's {K} nearest rows")
    left.add_patch(Circle(QUERY, distances[-1], fill=False))
    left.plot(*X[nearest].T, "ko")

    draw_rows(right, f"How far each one's own {K} nearest reach")
    for label, rows, marker, colour, style in [
        ("mutual: reaches the query", mutual, "o", "tab:blue", "-"),
        ("not mutual", np.setdiff1d(nearest, mutual), "X", "tab:orange", "--"),
    ]:
        right.plot(*X[rows].T, marker, color=colour, markersize=9, label=label)
        for row in rows:
            right.add_patch(Circle(X[row], model.radii_[row], fill=False, color=colour, ls=style))
    figure.legend(loc="outside lower right", frameon=False, ncols=2)
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    main(parser.parse_args().output)
