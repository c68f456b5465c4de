"""Calibrated probabilities, against `CalibratedClassifierCV(SVC(), ensemble=False)`."""

from typing import Any

from sklearn.metrics import log_loss

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.machines import PEER_CACHE_MB
from benchmarks.suites.svm import letter


def run(model: Any, data: Split, clock: Stopwatch) -> Scores:
    clock("fit", lambda: model.fit(data.X, data.y))
    return {"Log loss": log_loss(data.y_test, model.predict_proba(data.X_test))}


def ours(data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import SVC

    return run(SVC(probability=True, random_state=0), data, clock)


def calibrated(data: Split, clock: Stopwatch) -> Scores:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.svm import SVC

    model = CalibratedClassifierCV(SVC(cache_size=PEER_CACHE_MB), ensemble=False, n_jobs=-1)
    return run(model, data, clock)


CONTENDERS = [Contender(OURS, ours), Contender("scikit-learn", calibrated)]

CASES = [
    Case("magic-calibrated", lambda folder: datasets.magic(folder).standardised(), CONTENDERS),
    Case("letter-calibrated", letter, CONTENDERS),
]
