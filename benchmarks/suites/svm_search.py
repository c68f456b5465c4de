"""Cross-validating a 5 x 5 grid of C and gamma with 5 folds: 4,000 x 10, and 3,000 x 57."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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


def spambase(folder: Path) -> Split:
    frame = pd.read_csv(folder / "tables" / "cls-spambase.csv.gz")
    y = frame.pop("target").to_numpy()
    return datasets.shuffled_split(frame.to_numpy(float), y, 3000).standardised()


CONTENDERS = [Contender(OURS, svccv), Contender("GridSearchCV", grid_search)]

CASES = [
    Case("magic-grid", lambda folder: datasets.magic(folder, 4000).standardised(), CONTENDERS),
    Case("spambase-grid", spambase, CONTENDERS),
]
