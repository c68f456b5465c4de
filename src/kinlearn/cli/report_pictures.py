"""The report's pictures of tuning, which need Matplotlib."""

import base64
import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinlearn import neighbors, svm
from kinlearn.cli.fitting import TrainingSet
from kinlearn.data.arrays import Data, Labels
from kinlearn.data.scaling import apply_scaling, learn_scaling
from kinlearn.kernels import Spectrum
from kinlearn.plot import error_against_k, hubness_histogram, score_map

_FEWEST_ROWS = 30
_MOST_ROWS = 1_000
_HUBNESS_K = 10


@dataclass(frozen=True)
class Picture:
    caption: str
    png_base64: str


@dataclass(frozen=True)
class _Sample:
    X: Data
    y: Labels
    classifying: bool

    @property
    def metric(self) -> Any:
        return Spectrum() if self.X.ndim == 1 else "euclidean"


def draw_pictures(everything: TrainingSet) -> list[Picture]:
    """Return the pictures that suit the data, drawn from a sample that has no repeated rows."""
    study = everything.study
    one_of_each = np.unique(study.groups, return_index=True)[1]
    rows = np.random.default_rng(study.choices.seed).permutation(one_of_each)[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return []
    X, y = everything.X[rows], everything.y[rows]
    if not study.classifying:
        y = y / (y.std() or 1)  # As in tuning, so that C means the same here as in the ranking.
    if everything.features.needs_scaling:
        X = apply_scaling(X, *learn_scaling(X, "standard"), "standard")
    sample, pictures = _Sample(X, y, study.classifying), []
    for draw in (_score_map, _error_against_k, _hubness):
        # A sample can lack the classes that a picture needs; the ranking stands without it.
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            pictures.append(_picture(draw, sample))
    return pictures


def _picture(draw: Callable[[_Sample, Axes], str], sample: _Sample) -> Picture:
    figure, png = Figure(figsize=(4.8, 3.4), layout="constrained"), io.BytesIO()
    caption = f"{draw(sample, figure.subplots())} From {len(sample.y):,} rows."
    figure.savefig(png, format="png", dpi=160, metadata={"Software": None})
    return Picture(caption, base64.b64encode(png.getvalue()).decode())


def _score_map(sample: _Sample, axes: Axes) -> str:
    kind = svm.SVCCV if sample.classifying else svm.SVRCV
    search = kind(kernel="spectrum" if sample.X.ndim == 1 else "rbf")
    score_map(search.fit(sample.X, sample.y), axes)
    axes.tick_params(axis="x", labelrotation=45)
    return "How an SVM's score follows its parameters. The ring marks the best."


def _error_against_k(sample: _Sample, axes: Axes) -> str:
    classifiers = neighbors.MutualNeighborsClassifier, neighbors.KNeighborsClassifier
    regressors = neighbors.MutualNeighborsRegressor, neighbors.KNeighborsRegressor
    for kind in classifiers if sample.classifying else regressors:
        error_against_k(kind("auto", metric=sample.metric).fit(sample.X, sample.y), axes)
    return "Leave-one-out error against the number of neighbours, under each rule."


def _hubness(sample: _Sample, axes: Axes) -> str:
    hubness_histogram(sample.X, _HUBNESS_K, axes, metric=sample.metric)
    return "Rows far to the right are hubs, which sway many plain neighbour predictions."
