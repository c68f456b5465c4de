"""Draws the pictures of choosing-a-model.md into this folder."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kinlearn import SVC, SVCCV, KNeighborsRegressor, MutualNeighborsRegressor, plot
from kinlearn.kernels import Gaussian

X, y = make_moons(150, noise=0.25, random_state=3)
X_new, y_new = make_moons(5000, noise=0.25, random_state=4)


def panels(count):
    figure = Figure(figsize=(3.6 * count, 3.2), layout="constrained")
    return figure, figure.subplots(1, count)


def boundaries(models, unit=1):
    """Draw each model, with its accuracy on the rows shown and on new ones."""
    figure, axes = panels(len(models))
    for ax, (name, model) in zip(axes, models.items(), strict=True):
        plot.decision_boundary(model.fit(X * unit, y), X * unit, y, ax)
        seen, new = model.score(X * unit, y), model.score(X_new * unit, y_new)
        ax.set_title(f"{name}\ntraining {seen:.0%}, new rows {new:.0%}", fontsize="medium")
        ax.get_legend().remove()
    return figure


def c():
    kernel = Gaussian(sigma=0.6)
    return boundaries({f"C = {C:,}": SVC(kernel=kernel, C=C) for C in (0.03, 3, 100_000)})


def sigma():
    return boundaries({f"sigma = {s}": SVC(kernel=Gaussian(sigma=s), C=3) for s in (4, 0.6, 0.08)})


def scaling():
    models = {"as given": SVC(C=3), "standardised": make_pipeline(StandardScaler(), SVC(C=3))}
    return boundaries(models, unit=np.array([1, 1000]))


def score_map():
    figure = Figure(figsize=(5.6, 3.6), layout="constrained")
    search = SVCCV(Cs=np.geomspace(0.01, 1e4, 7), gammas=np.geomspace(0.01, 1000, 6))
    plot.score_map(search.fit(*make_moons(1000, noise=0.25, random_state=3)), figure.subplots())
    return figure


def neighbours():
    figure, (left, right) = panels(2)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1000, 2))
    targets = np.sin(2 * rows[:, 0]) + rows[:, 1] + rng.normal(scale=0.5, size=1000)
    for kind in KNeighborsRegressor, MutualNeighborsRegressor:
        plot.error_against_k(kind("auto", max_neighbors=200).fit(rows, targets), left)
    plot.hubness_histogram(rng.normal(size=(1000, 50)), 10, right)
    return figure


if __name__ == "__main__":
    for draw in c, sigma, scaling, score_map, neighbours:
        name = draw.__name__.replace("_", "-")
        path = Path(__file__).with_name(f"choosing-{name}.png")
        draw().savefig(path, dpi=80)
        Image.open(path).convert("RGB").quantize(256, dither=Image.Dither.NONE).save(
            path, optimize=True
        )
