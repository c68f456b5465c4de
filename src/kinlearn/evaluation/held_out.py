"""The score on an experiment's held-out rows, its standard error, and the baseline."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import get_scorer_names

from kinlearn.data.arrays import Floats
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.experiment import Experiment
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import listed, quoted

RESAMPLES = 100
_STRETCHES = 20


@dataclass(frozen=True)
class HeldOutScore:
    """A score, its standard error, and the answers for `Experiment.held_out` that it rests on."""

    value: float
    error: float
    answers: Answers


def score(experiment: Experiment, folds: Sequence[Answers]) -> HeldOutScore:
    """Score the answers of every fold together. The error comes from resampling whole groups.

    Periods of time are scored one by one instead, since a model that only follows the drift from
    one to the next would score well on them together. One period is resampled in stretches.
    """
    answers, resampled = Answers.joined(folds), []
    measure = experiment.scoring, experiment.class_weights
    groups = np.asarray(experiment.examples.groups)[experiment.held_out]
    if (times := experiment.examples.times) is not None:
        values = [checked_measure(fold, *measure) for fold in folds]
        if len(values := [value for value in values if np.isfinite(value)]) > 1:
            error = np.std(values, ddof=1) / np.sqrt(len(values))
            return HeldOutScore(float(np.mean(values)), float(error), answers)
        groups = times[experiment.held_out].argsort().argsort() * _STRETCHES // len(groups)
    members, random = np.unique(groups, return_inverse=True)[1], np.random.default_rng(0)
    n_groups, value = members.max() + 1, checked_measure(answers, *measure)
    for _ in range(RESAMPLES):
        draws = np.bincount(random.integers(n_groups, size=n_groups), minlength=n_groups)
        with suppress(ValueError):  # Some scorers refuse a sample that lacks a class.
            sample = answers.take(np.arange(len(members)).repeat(draws[members]))
            resampled.append(sample.measure(*measure))
    finite = [each for each in resampled if np.isfinite(each)]
    return HeldOutScore(value, float(np.std(finite)) if finite else np.nan, answers)


def checked_measure(answers: Answers, scoring: str, class_weights: Floats | None = None) -> float:
    """Return the score that `--scoring` names, or say what is wrong with that."""
    if scoring not in (names := get_scorer_names()):
        near = difflib.get_close_matches(scoring, names, cutoff=0)
        raise ValueError(f"There is no scorer {quoted(scoring)}. Try {listed(near)}.")
    try:
        return answers.measure(scoring, class_weights)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"--scoring {scoring} does not suit this target: {error}") from None


def baseline(experiment: Experiment) -> tuple[str, HeldOutScore]:
    """Return the name and the score of ignoring every column. This also checks `--scoring`."""
    target, weights, folds = experiment.target, experiment.class_weights, []
    for fold in experiment.folds:
        y, n = experiment.examples.y[fold.train], len(fold.test)
        guess, shares = y.mean(), np.empty(0)
        if isinstance(target, Classes):
            shares = np.bincount(y, minlength=len(target.labels)) / len(y)
            guess = (shares if weights is None else shares * weights).argmax()
        truth = experiment.examples.y[fold.test]
        folds.append(Answers(truth, np.full(n, guess), np.tile(shares, (n, 1))))
    trivial = score(experiment, folds)
    if experiment.scoring == "r2":
        trivial = replace(trivial, value=round(trivial.value, 4) + 0)  # It is 0 but for noise.
    if not experiment.classifying:
        return "always the mean", trivial
    return f"always the {'commonest' if weights is None else 'weightiest'} class", trivial
