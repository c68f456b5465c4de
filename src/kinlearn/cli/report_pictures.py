"""The report's pictures of tuning, which need Matplotlib."""

import base64
import io
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinlearn import neighbors, svm
from kinlearn.data.scaling import apply_scaling, learn_scaling
from kinlearn.evaluation.training import TrainingSet
from kinlearn.kernels import Spectrum
from kinlearn.plot import error_against_k, hubness_histogram, score_map

_FEWEST_ROWS = 30
_MOST_ROWS = 1_000
_HUBNESS_K = 10
_CLASSIFIERS = neighbors.MutualNeighborsClassifier, neighbors.KNeighborsClassifier
_REGRESSORS = neighbors.MutualNeighborsRegressor, neighbors.KNeighborsRegressor


def draw_pictures(everything: TrainingSet) -> dict[str, str]:
    """Return each picture that suits the data, as a PNG in base 64 under its caption."""
    experiment = everything.experiment
    one_of_each = np.unique(experiment.groups, return_index=True)[1]
    rows = np.random.default_rng(experiment.choices.seed).permutation(one_of_each)[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return {}
    X, y = everything.X[rows], everything.y[rows]
    if not experiment.classifying:
        y = y / (y.std() or 1)  # As in tuning, so that C means the same here as in the ranking.
    if everything.features.needs_scaling:
        X = apply_scaling(X, *learn_scaling(X, "standard"), "standard")
    classifying, strings, pictures = experiment.classifying, X.ndim == 1, {}
    metric = Spectrum() if strings else "euclidean"

    def scores(axes: Axes) -> str:
        search = (svm.SVCCV if classifying else svm.SVRCV)(kernel="spectrum" if strings else "rbf")
        score_map(search.fit(X, y), axes).tick_params(axis="x", labelrotation=45)
        return "How an SVM's score follows its parameters. The ring marks the best."

    def errors(axes: Axes) -> str:
        for kind in _CLASSIFIERS if classifying else _REGRESSORS:
            error_against_k(kind("auto", metric=metric).fit(X, y), axes)
        return "Leave-one-out error against the number of neighbours, under each rule."

    def hubs(axes: Axes) -> str:
        hubness_histogram(X, _HUBNESS_K, axes, metric=metric)
        return "Rows far to the right are hubs, which sway many plain neighbour predictions."

    for draw in (scores, errors, hubs):
        # A sample can lack the classes that a picture needs; the ranking stands without it.
        with suppress(ValueError):
            figure, png = Figure(figsize=(4.8, 3.4), layout="constrained"), io.BytesIO()
            caption = f"{draw(figure.subplots())} From {len(y):,} rows."
            figure.savefig(png, format="png", dpi=160, metadata={"Software": None})
            pictures[caption] = base64.b64encode(png.getvalue()).decode()
    return pictures
