"""Time and memory at 1, 3 and 10 times the rows."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import r2_score

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def ijcnn1(n: int, folder: Path) -> Split:
    return datasets.shuffled_split(*datasets.table(folder, "ijcnn1"), n).head(test=10_000)


def noisy_cube(n: int, folder: Path) -> Split:
    """As many queries as training rows, uniform in three dimensions."""
    random = np.random.default_rng(0)
    X = random.random((2 * n, 3))
    y = np.sin(4 * X.sum(axis=1)) + random.normal(scale=0.1, size=2 * n)
    return Split(X[:n], y[:n], X[n:], y[n:])


def mutual(data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import MutualNeighborsRegressor

    model = clock("fit", lambda: MutualNeighborsRegressor(n_neighbors=10).fit(data.X, data.y))
    predicted = clock("predict", lambda: model.predict(data.X_test))
    return {"Test score": r2_score(data.y_test, predicted)}


CASES = [
    *(
        Case(f"svc-ijcnn1-{n}", partial(ijcnn1, n), [Contender(OURS, Machine(C=10).kinlearn)])
        for n in (13_000, 39_000, 130_000)
    ),
    *(
        Case(f"mutual-cube-{n}", partial(noisy_cube, n), [Contender(OURS, mutual)])
        for n in (100_000, 300_000, 1_000_000)
    ),
]
