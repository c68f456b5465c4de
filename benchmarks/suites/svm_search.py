"""Cross-validating a 5 x 5 grid of C and gamma on 4,000 magic rows, with 5 folds."""

from typing import Any

import numpy as np

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.machines import PEER_CACHE_MB

CS = np.geomspace(0.1, 1000, 5)
GAMMAS = np.geomspace(0.003, 0.3, 5)


def run(search: Any, data: Split, clock: Stopwatch) -> Scores:
    clock("fit", lambda: search.fit(data.X, data.y))
    return {"Best score": search.best_score_, "Test score": search.score(data.X_test, data.y_test)}


def svccv(data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import SVCCV

    return run(SVCCV(Cs=CS, gammas=GAMMAS, cv=5), data, clock)


def grid_search(data: Split, clock: Stopwatch) -> Scores:
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    grid = {"C": CS, "gamma": GAMMAS}
    return run(GridSearchCV(SVC(cache_size=PEER_CACHE_MB), grid, cv=5, n_jobs=-1), data, clock)


CASES = [
    Case(
        "magic-grid",
        lambda folder: datasets.magic(folder, 4000).standardised(),
        [Contender(OURS, svccv), Contender("GridSearchCV", grid_search)],
    )
]
