"""The score on an experiment's held-out rows, its standard error, and the baseline."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import get_scorer_names

from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.experiment import Experiment
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import listed, quoted

RESAMPLES = 100


@dataclass(frozen=True)
class HeldOutScore:
    """A score, its standard error, and the answers for `Experiment.held_out` that it rests on."""

    value: float
    error: float
    answers: Answers


def score(experiment: Experiment, folds: Sequence[Answers]) -> HeldOutScore:
    """Score the answers of every fold together. The error comes from resampling whole groups."""
    answers, scoring, resampled = Answers.joined(folds), experiment.scoring, []
    _, members = np.unique(experiment.groups[experiment.held_out], return_inverse=True)
    n_groups, random, value = members.max() + 1, np.random.default_rng(0), answers.measure(scoring)
    for _ in range(RESAMPLES):
        draws = np.bincount(random.integers(n_groups, size=n_groups), minlength=n_groups)
        with suppress(ValueError):  # Some scorers refuse a sample that lacks a class.
            resampled.append(
                answers.measure(scoring, np.arange(len(members)).repeat(draws[members]))
            )
    return HeldOutScore(value, float(np.ma.masked_invalid(resampled).std()), answers)


def baseline(experiment: Experiment) -> tuple[str, HeldOutScore]:
    """Return the name and the score of ignoring every column. This also checks `--scoring`."""
    scoring, target, folds = experiment.scoring, experiment.target, []
    if scoring not in (names := get_scorer_names()):
        near = difflib.get_close_matches(scoring, names, cutoff=0)
        raise ValueError(f"There is no scorer {quoted(scoring)}. Try {listed(near)}.")
    for fold in experiment.folds:
        y, n = experiment.y[fold.train], len(fold.test)
        guess, shares = y.mean(), np.empty(0)
        if isinstance(target, Classes):
            shares = np.bincount(y, minlength=len(target.labels)) / len(y)
            guess = shares.argmax()
        folds.append(Answers(experiment.y[fold.test], np.full(n, guess), np.tile(shares, (n, 1))))
    try:
        trivial = score(experiment, folds)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"--scoring {scoring} does not suit this target: {error}") from None
    if scoring == "r2":
        trivial = replace(trivial, value=round(trivial.value, 4) + 0)  # It is 0 but for noise.
    return "always the commonest class" if experiment.classifying else "always the mean", trivial
