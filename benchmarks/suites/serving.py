"""Predicting: one row at a time, and the probabilities of many float32 rows."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.suites.linear_text import topics
from benchmarks.suites.svm_classes import CLASSES_200


def one_row(module: str, estimator: str, data: Split, clock: Stopwatch) -> Scores:
    model, row = getattr(import_module(module), estimator)().fit(data.X, data.y), data.X_test[:1]
    clock("predict", lambda: model.predict(row))
    return {}


def probabilities(module: str, estimator: str, data: Split, clock: Stopwatch) -> Scores:
    model = getattr(import_module(module), estimator)().fit(data.X[:5000], data.y[:5000])
    clock("predict", lambda: model.predict_proba(data.X))
    return {}


def case(
    name: str, load: Callable[[Path], Split], run: Callable[..., Scores], path: str, intel: bool
) -> Case:
    module, estimator = path.split(".")
    libraries = {OURS: "kinlearn", "scikit-learn": f"sklearn.{module}"}
    libraries |= {"intelex": f"sklearnex.{module}"} if intel else {}
    contenders = [
        Contender(title, partial(run, library, estimator), library.partition(".")[0])
        for title, library in libraries.items()
    ]
    return Case(name, load, contenders)


def embeddings(folder: Path) -> Split:
    return datasets.embeddings(folder).head(10_000)


FEW_TOPICS = partial(topics, n_rows=7000)
LOGISTIC = "linear_model.LogisticRegression"

CASES = [
    case("one-embedding", embeddings, one_row, "svm.SVC", True),
    case("one-of-200-classes", CLASSES_200, one_row, "svm.SVC", True),
    case("one-text-svm", FEW_TOPICS, one_row, "svm.LinearSVC", False),
    case("one-text-logistic", FEW_TOPICS, one_row, LOGISTIC, False),
    case("float32-probabilities", datasets.embeddings, probabilities, LOGISTIC, True),
]
