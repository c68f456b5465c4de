"""The report's pictures of tuning, which need Matplotlib."""

import base64
import io
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, clone

from kinlearn import svm
from kinlearn.data.arrays import Data, Labels
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import HeldOutScore
from kinlearn.plot import error_against_k, hubness_histogram, score_map

_FEWEST_ROWS = 30
_MOST_ROWS = 1_000
_HUBNESS_K = 10


def draw_pictures(experiment: Experiment, entries: list[HeldOutScore]) -> dict[str, str]:
    """Return each picture that suits the data, as a PNG in base 64 under its caption."""
    dataset = experiment.dataset
    one_of_each = np.unique(dataset.groups, return_index=True)[1]
    rows = np.random.default_rng(experiment.auto.random_state).permutation(one_of_each)[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return {}
    models = {entry.name: entry.model for entry in entries if entry.model}

    def tuned(family: str) -> tuple[BaseEstimator, Data, Labels]:
        """Return the family's estimator as it is in the ranking, with the rows as it sees them."""
        model = models[family]
        X = model.scaled(dataset.X[rows])
        return model.estimator, X, model.view_.modelled(dataset.y[rows], X)

    def scores(axes: Axes) -> str:
        machine, X, y = tuned("svm")
        mark = {"C": machine.C} | ({} if machine.gamma == "scale" else {"gamma": machine.gamma})
        search = (svm.SVCCV if dataset.classifying else svm.SVRCV)(
            [machine.C * 4.0**step for step in range(-2, 3)],
            [mark["gamma"] * 2.5**step for step in range(-2, 3)] if "gamma" in mark else None,
            kernel=machine.kernel,
        )
        score_map(search.fit(X, y), axes, mark=mark).tick_params(axis="x", labelrotation=45)
        return "How an SVM's score follows its parameters. The ring marks those in the ranking."

    def errors(axes: Axes) -> str:
        for family in ("knn", "mutual"):
            rule, X, y = tuned(family)
            k = rule.n_neighbors
            every_k = clone(rule).set_params(n_neighbors="auto", max_neighbors=max(50, 2 * k))
            error_against_k(every_k.fit(X, y), axes, mark=min(k, len(y) - 1))
        return "Leave-one-out error against k. The dots mark the values in the ranking."

    def hubs(axes: Axes) -> str:
        rule, X, _ = tuned("knn")
        hubness_histogram(X, _HUBNESS_K, axes, metric=rule.metric)
        return "Rows far to the right are hubs, which sway many plain neighbour predictions."

    pictures = {}
    for draw, needs in ((scores, {"svm"}), (errors, {"knn", "mutual"}), (hubs, {"knn"})):
        # A sample can lack the classes that a picture needs; the ranking stands without it.
        with suppress(ValueError):
            if needs <= models.keys():
                figure, png = Figure(figsize=(4.8, 3.4), layout="constrained"), io.BytesIO()
                caption = f"{draw(figure.subplots())} From {len(rows):,} rows."
                figure.savefig(png, format="png", dpi=160, metadata={"Software": None})
                pictures[caption] = base64.b64encode(png.getvalue()).decode()
    return pictures
