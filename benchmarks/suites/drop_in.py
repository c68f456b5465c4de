"""The nu machines, LinearSVR, outlier factors and other metrics, against scikit-learn."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.machines import PEER_CACHE_MB

Job = Callable[[Any, Split, Stopwatch], Scores]


def case(name: str, load: Callable[[Path], Split], module: str, job: Job) -> Case:
    """The job is given each library's module of that name."""

    def run(library: str, data: Split, clock: Stopwatch) -> Scores:
        return job(import_module(f"{library}.{module}"), data, clock)

    libraries = {OURS: "kinlearn", "scikit-learn": "sklearn"}
    return Case(name, load, [Contender(who, partial(run, own)) for who, own in libraries.items()])


def machine(name: str, **options: Any) -> Job:
    def job(module: Any, data: Split, clock: Stopwatch) -> Scores:
        model = getattr(module, name)(**options)
        if module.__name__ == "sklearn.svm" and name.startswith("Nu"):
            model.set_params(cache_size=PEER_CACHE_MB)
        clock("fit", lambda: model.fit(data.X, data.y))
        return {"Test score": model.score(data.X_test, data.y_test)}

    return job


def outlier_factors(module: Any, data: Split, clock: Stopwatch) -> Scores:
    model = clock("fit", lambda: module.LocalOutlierFactor(n_jobs=-1).fit(data.X))
    return {"Median factor": -np.median(model.negative_outlier_factor_)}


def search(metric: str, change: Callable[[Any], Any] = np.asarray, **parameters: Any) -> Case:
    """Find ten neighbours of 2,000 of magic's rows among 15,000, once `change` suits them."""

    def load(folder: Path) -> Split:
        data = magic(folder).head(test=2000)
        return replace(data, X=change(data.X), X_test=change(data.X_test))

    def job(module: Any, data: Split, clock: Stopwatch) -> Scores:
        model = module.NearestNeighbors(n_neighbors=10, metric=metric, n_jobs=-1)
        model.set_params(metric_params=parameters or None)
        distances, _ = clock("search", lambda: model.fit(data.X).kneighbors(data.X_test))
        return {"Mean distance": distances.mean()}

    return case(f"metric-{metric}", load, "neighbors", job)


def magic(folder: Path) -> Split:
    return datasets.magic(folder).standardised()


def with_gaps(X: np.ndarray) -> np.ndarray:
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)


def thresholded(X: np.ndarray) -> np.ndarray:
    return np.hstack([cut < X for cut in (-0.5, 0, 0.5, 1)])


ijcnn1, letter = (partial(datasets.published_split, name=name) for name in ("ijcnn1", "letter"))
UNITS = np.linspace(0.5, 2, 10)

CASES = [
    case("nu-svc-magic", magic, "svm", machine("NuSVC", nu=0.35)),
    case("nu-svc-ijcnn1", ijcnn1, "svm", machine("NuSVC", nu=0.1)),
    case("nu-svc-letter", letter, "svm", machine("NuSVC", nu=0.2)),
    case("nu-svr-california", datasets.california, "svm", machine("NuSVR")),
    case("linear-svr-california", datasets.california, "svm", machine("LinearSVR")),
    case("linear-svr-ijcnn1", ijcnn1, "svm", machine("LinearSVR", epsilon=0.1)),
    case("linear-svr-embeddings", datasets.embeddings, "svm", machine("LinearSVR")),
    case("outlier-factor-magic", magic, "neighbors", outlier_factors),
    case("outlier-factor-ijcnn1", ijcnn1, "neighbors", outlier_factors),
    search("haversine", lambda X: np.tanh(X[:, 2:4])),
    search("hamming", np.round),
    search("jaccard", thresholded),
    search("correlation"),
    search("sqeuclidean"),
    search("seuclidean", V=UNITS),
    search("mahalanobis", VI=np.diag(UNITS) + 0.2),
    search("minkowski", w=UNITS),
    search("nan_euclidean", with_gaps),
    search("canberra"),
]
