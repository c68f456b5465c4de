"""Small jobs: fitting 150 rows, and predicting one."""

from functools import partial
from importlib import import_module
from typing import Any

from sklearn.datasets import load_diabetes, load_iris
from sklearn.preprocessing import scale

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch


def run(module: str, estimator: str, data: Any, clock: Stopwatch) -> Scores:
    make, (X, y) = getattr(import_module(module), estimator), data
    model = clock("fit", lambda: make().fit(X, y))
    clock("predict", lambda: model.predict(X[:1]))
    return {"Training score": model.score(X, y)}


def contenders(estimator: str) -> list[Contender]:
    return [
        Contender(OURS, partial(run, "kinlearn", estimator)),
        Contender("scikit-learn", partial(run, "sklearn.svm", estimator)),
    ]


CASES = [
    Case("iris", lambda _: load_iris(return_X_y=True), contenders("SVC")),
    Case(
        "diabetes-svr",
        lambda _: [scale(part[:150]) for part in load_diabetes(return_X_y=True)],
        contenders("SVR"),
    ),
]
