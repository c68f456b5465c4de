"""`KernelRidge` with a Gaussian kernel and alpha=1, on 20 columns."""

from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split


def waves(n_rows: int, folder: Path) -> Split:
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows + 2_000, 20))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * random.normal(size=len(X))
    return Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def run(module: str, data: Split, clock: Stopwatch) -> Scores:
    make = import_module(module).KernelRidge
    model = clock("fit", lambda: make(alpha=1, kernel="rbf").fit(data.X, data.y))
    predictions = clock("predict", lambda: model.predict(data.X_test))
    return {"RMSE": np.sqrt(np.mean((predictions - data.y_test) ** 2))}


BOTH = [
    Contender(OURS, partial(run, "kinlearn")),
    Contender("scikit-learn", partial(run, "sklearn.kernel_ridge")),
]
CASES = [
    Case("ridge-1000", partial(waves, 1_000), BOTH),
    Case("ridge-15000", partial(waves, 15_000), BOTH),
    Case("ridge-100000", partial(waves, 100_000), BOTH[:1]),
]
