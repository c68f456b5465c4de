"""Neighbour models: choosing k from 1 to 50, a mass of repeated rows, and small jobs."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes, load_iris
from sklearn.preprocessing import scale

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch


def california(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    X, y = datasets.table(folder, "california")
    order = np.random.default_rng(0).permutation(len(y))
    return scale(X)[order], y[order]


def leave_one_out(estimator: str, data: Any, clock: Stopwatch) -> Scores:
    model = getattr(import_module("kinlearn"), estimator)("auto", max_neighbors=50)
    return {"k": clock("fit", lambda: model.fit(*data)).n_neighbors_}


def grid_search(data: Any, clock: Stopwatch) -> Scores:
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsRegressor

    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": range(1, 51)}, cv=5, n_jobs=-1)
    return {"k": clock("fit", lambda: search.fit(*data)).best_params_["n_neighbors"]}


def repeats(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    X = np.repeat([[1.0], [2.0]], 100_000, axis=0)
    return X, X[:, 0]


def run(module: str, estimator: str, n_queries: int, data: Any, clock: Stopwatch) -> Scores:
    make, (X, y) = getattr(import_module(module), estimator), data

    model = clock("fit", lambda: make().fit(X, y))
    # kinlearn builds its tree on first use, which only this step sees.
    clock("fit and predict", lambda: make().fit(X, y).predict(X[:n_queries]))
    clock("predict", lambda: model.predict(X[:n_queries]))
    return {}


def small(name: str, estimator: str, data: Any) -> Case:
    ours = Contender(OURS, partial(run, "kinlearn", estimator, 1))
    peer = Contender("scikit-learn", partial(run, "sklearn.neighbors", estimator, 1))
    return Case(name, lambda _: [part[:150] for part in data(return_X_y=True)], [ours, peer])


CASES = [
    Case(
        "california-choose-k",
        california,
        [
            Contender(OURS, partial(leave_one_out, "KNeighborsRegressor")),
            Contender(f"{OURS}, mutual", partial(leave_one_out, "MutualNeighborsRegressor")),
            Contender("GridSearchCV", grid_search),
        ],
    ),
    Case(
        "repeats-200000",
        repeats,
        [Contender(OURS, partial(run, "kinlearn", "MutualNeighborsRegressor", 200_000))],
    ),
    small("iris-knn", "KNeighborsClassifier", load_iris),
    small("diabetes-knn", "KNeighborsRegressor", load_diabetes),
]
