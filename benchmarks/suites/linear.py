"""Linear models on 500,000 x 100 and 1,000 x 100,000, and 1,000 landmarks on 500,000 x 20."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split

LOSSES = {
    "logistic": lambda margins: np.logaddexp(0, -margins),
    "squared_hinge": lambda margins: np.maximum(0, 1 - margins) ** 2,
    "hinge": lambda margins: np.maximum(0, 1 - margins),
}


def generated(n_rows: int, width: int, informative: int, n_test: int = 0) -> Split:
    X, y = make_classification(n_rows + n_test, width, n_informative=informative, random_state=0)
    X = np.ascontiguousarray(X)
    return Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def linear(name: str, path: str, objective: str, **settings: Any) -> Contender:
    """Return a contender that is scored by the objective it reaches, with C = 1."""

    def run(data: Split, clock: Stopwatch) -> Scores:
        module, _, kind = path.rpartition(".")
        model = getattr(import_module(module), kind)(**settings)
        clock("fit", lambda: model.fit(data.X, data.y))
        margins = (2 * data.y - 1) * model.decision_function(data.X)
        return {"Objective": LOSSES[objective](margins).sum() + np.sum(model.coef_**2) / 2}

    return Contender(name, run)


def logistic(peers: dict[str, dict[str, Any]]) -> list[Contender]:
    peer = partial(linear, path="sklearn.linear_model.LogisticRegression", objective="logistic")
    rivals = [peer(f"scikit-learn, {name}", **settings) for name, settings in peers.items()]
    return [linear(OURS, "kinlearn.LogisticRegression", "logistic"), *rivals]


def hinge(loss: str) -> list[Contender]:
    """LIBLINEAR does not converge on the tall hinge, so its squared hinge sets the pace there."""
    peer = linear("scikit-learn, squared hinge", "sklearn.svm.LinearSVC", loss)
    return [linear(OURS, "kinlearn.LinearSVC", loss, loss=loss), peer]


def tested(model: Any, data: Split, clock: Stopwatch) -> Scores:
    clock("fit", lambda: model.fit(data.X, data.y))
    return {"Test score": model.score(data.X_test, data.y_test)}


def landmark_svc(data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import LandmarkSVC

    return tested(LandmarkSVC(landmarks=1000, random_state=0), data, clock)


def nystroem(data: Split, clock: Stopwatch) -> Scores:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    gamma = 1 / (data.X.shape[1] * data.X.var())
    features = Nystroem(gamma=gamma, n_components=1000, random_state=0)
    return tested(make_pipeline(features, LinearSVC()), data, clock)


def tall(_: object) -> Split:
    return generated(500_000, 100, 40)


CASES = [
    Case(
        "tall-logistic",
        tall,
        logistic({"lbfgs": {}, "newton-cholesky": {"solver": "newton-cholesky"}}),
    ),
    Case("tall-squared-hinge", tall, hinge("squared_hinge")),
    Case("tall-hinge", tall, hinge("hinge")),
    # At its default tol, lbfgs stops well short of the optimum on wide rows.
    Case(
        "wide-logistic",
        lambda _: generated(1000, 100_000, 40),
        logistic({"lbfgs": {}, "lbfgs, tol=1e-6": {"tol": 1e-6}}),
    ),
    Case(
        "landmarks",
        lambda _: generated(500_000, 20, 12, n_test=50_000),
        [Contender(OURS, landmark_svc), Contender("Nystroem + LinearSVC", nystroem)],
    ),
]
