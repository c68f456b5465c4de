"""The jobs of a search: one estimator, fitted and scored on one fold."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

from kinlearn.arrays import Data, Floats, Indices, Labels
from kinlearn.auto.folds import Fold


@dataclass(frozen=True)
class Problem:
    """What every job reads. `weights` weigh the held-out rows in the score."""

    X: Data
    y: Labels
    folds: list[Fold]
    most_test_rows: int
    scorer: Callable[..., float]
    weights: Floats | None

    def score(self, model: BaseEstimator, rows: Indices) -> float:
        weights = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        return float(self.scorer(model, self.X[rows], self.y[rows], **weights))


@dataclass(frozen=True)
class Trial:
    """`deadline` is a `time.time`, the one clock that several machines share."""

    estimator: BaseEstimator
    fold: int
    n_rows: int
    deadline: float
    most_seconds: float = math.inf


@dataclass(frozen=True)
class Outcome:
    score: float = math.nan
    fit_seconds: float = math.nan
    seconds: float = math.nan
    failure: str = ""


OUT_OF_TIME = Outcome(failure="there was no time to score it")


def run_trial(problem: Problem, trial: Trial) -> Outcome:
    """Fit and score. A refusal is an outcome, since other families may still suit the data."""
    if (now := time.time()) > trial.deadline:
        return OUT_OF_TIME
    trial = replace(trial, deadline=min(trial.deadline, now + trial.most_seconds))
    test = problem.folds[trial.fold].test[: problem.most_test_rows]
    try:
        start = time.perf_counter()
        model = _fit(problem, trial)
        fit_seconds = time.perf_counter() - start
        if time.time() > trial.deadline:
            return OUT_OF_TIME
        score = _score(problem, model, test)
    except (ValueError, TypeError, MemoryError) as error:
        return Outcome(failure=str(error).strip().partition("\n")[0] or type(error).__name__)
    return Outcome(score, fit_seconds, time.perf_counter() - start)


def held_out_sharpness(problem: Problem, trial: Trial) -> float:
    """Return the scale that turns a classifier's decision values into one fold's probabilities."""
    test = problem.folds[trial.fold].test[: problem.most_test_rows]
    return float(_fit(problem, trial).calibrate(problem.X[test], problem.y[test]).sharpness)


def fit_by(model: BaseEstimator, X: Data, y: Labels, deadline: float) -> BaseEstimator:
    """Fit a scaled model, stopping at the deadline if its estimator can."""
    if math.isinf(deadline) or "time_limit" not in model.estimator.get_params(deep=False):
        return model.fit(X, y)
    model.set_params(estimator__time_limit=max(deadline - time.time(), 0.01)).fit(X, y)
    return model.set_params(estimator__time_limit=None)


def _fit(problem: Problem, trial: Trial) -> BaseEstimator:
    train = problem.folds[trial.fold].train[: trial.n_rows]
    with warnings.catch_warnings():
        # The score tells what an unfinished fit is worth.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return fit_by(clone(trial.estimator), problem.X[train], problem.y[train], trial.deadline)


def _score(problem: Problem, model: BaseEstimator, test: Indices) -> float:
    try:
        return problem.score(model, test)
    except AttributeError:
        if not is_classifier(model) or hasattr(model, "predict_proba"):
            raise
    # The scorer wants probabilities. They take one more number, which these rows must supply.
    model.calibrate(problem.X[test], problem.y[test])
    return problem.score(model, test)
