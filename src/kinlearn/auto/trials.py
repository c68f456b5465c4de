"""The jobs of a search: one estimator, fitted and scored on one fold."""

import math
import time
import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import UndefinedMetricWarning

from kinlearn.auto.problem import Problem, Sample
from kinlearn.stopping import Deadline


@dataclass(frozen=True)
class Trial:
    """`deadline` is a reading of `time.monotonic`."""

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
    if time.monotonic() > trial.deadline:
        return OUT_OF_TIME
    try:
        sample = problem.sample(trial.fold, trial.n_rows, trial.estimator.scaling)
        deadline = min(trial.deadline, time.monotonic() + trial.most_seconds)
        # A refit would have to prepare its rows too.
        start = time.perf_counter() - sample.seconds
        model = _fit(trial.estimator, sample, deadline)
        fit_seconds = time.perf_counter() - start
        if time.monotonic() > deadline:
            return OUT_OF_TIME
        score = _score(problem, trial, model, sample)
    except (ValueError, TypeError, MemoryError) as error:
        return Outcome(failure=str(error).strip().partition("\n")[0] or type(error).__name__)
    return Outcome(score, fit_seconds, time.perf_counter() - start)


def held_out_sharpness(problem: Problem, trial: Trial) -> float:
    """Return the scale that turns a classifier's decision values into one fold's probabilities."""
    sample = problem.sample(trial.fold, trial.n_rows, trial.estimator.scaling)
    model = _fit(trial.estimator, sample, trial.deadline)
    return float(model.calibrate(sample.X_test, sample.y_test).sharpness)


def _fit(estimator: BaseEstimator, sample: Sample, deadline: float) -> BaseEstimator:
    model = clone(estimator)
    model.scaling = sample.scaling
    model.fit_by(Deadline(deadline), sample.X, sample.y)
    return model


def _score(problem: Problem, trial: Trial, model: BaseEstimator, sample: Sample) -> float:
    weights = {} if sample.weights is None else {"sample_weight": sample.weights}
    try:
        return float(problem.scorer(model, sample.X_test, sample.y_test, **weights))
    except AttributeError:
        if not is_classifier(model) or hasattr(model, "predict_proba"):
            raise
        # The scorer wants probabilities, whose scale must not be fitted to the rows that it scores.
        model.sharpness = held_out_sharpness(problem, replace(trial, fold=trial.fold - 1))
    except ValueError:
        if not is_classifier(model) or np.array_equal(np.unique(sample.y_test), model.classes_):
            raise
        # The scorer wants the same classes on both sides of the fold.
        sample = sample.holding_out_only(model.classes_)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        return _score(problem, trial, model, sample)
