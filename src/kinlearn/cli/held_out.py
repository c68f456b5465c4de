"""Scoring models on a study's held-out rows, with the uncertainty of the score."""

import difflib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from kinlearn.cli.scores import figure
from kinlearn.cli.study import Study
from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes, listed, quoted

RESAMPLES = 100


@dataclass(frozen=True)
class Answers:
    """What a model said of some rows. Only `--scoring` can call for probabilities."""

    predicted: Labels
    probabilities: Floats | None

    @classmethod
    def of(cls, model: TableModel, study: Study, rows: Indices) -> Self:
        X = model.features.encode(study.table.rows(rows), Notes())
        wanted = study.classifying and study.choices.scoring
        return cls(model.estimator.predict(X), model.probabilities(X) if wanted else None)


@dataclass(frozen=True)
class Score:
    """A score, its standard error, and the predictions for `Study.held_out` that it rests on."""

    value: float
    error: float
    predicted: Labels

    def __str__(self) -> str:
        return f"{figure(self.value)} +/- {figure(self.error)}"


def score(study: Study, folds: Sequence[Answers]) -> Score:
    """Score the answers of every fold together. The error comes from resampling whole groups."""
    predicted = np.concatenate([answers.predicted for answers in folds])
    recording: Any = _RecordedRegressor(predicted)
    if isinstance(study.target, Classes):
        shares = [a.probabilities for a in folds if a.probabilities is not None]
        recording = _RecordedClassifier(predicted, np.vstack(shares) if shares else None)
        recording.classes_ = np.arange(len(study.target.labels))
    scorer, y, rows = get_scorer(study.scoring), study.y[study.held_out], np.arange(len(predicted))
    _, members = np.unique(study.groups[study.held_out], return_inverse=True)
    n_groups, random = members.max() + 1, np.random.default_rng(0)
    resampled = []
    # A sample that lacks a class draws a warning from some scorers, and an error from others.
    with warnings.catch_warnings(action="ignore"):
        value = float(scorer(recording, rows, y))
        for _ in range(RESAMPLES):
            draws = np.bincount(random.integers(n_groups, size=n_groups), minlength=n_groups)
            sample = np.repeat(rows, draws[members])
            try:
                resampled.append(scorer(recording, sample, y[sample]))
            except ValueError:
                resampled.append(np.nan)
        return Score(value, float(np.nanstd(resampled)), predicted)


def baseline(study: Study) -> tuple[str, Score]:
    """Return the name and the score of ignoring every column. This also checks `--scoring`."""
    if study.scoring not in (names := get_scorer_names()):
        near = difflib.get_close_matches(study.scoring, names, cutoff=0)
        raise ValueError(f"There is no scorer {quoted(study.scoring)}. Try {listed(near)}.")
    folds = []
    for fold in study.folds:
        y, n = study.y[fold.train], len(fold.test)
        if isinstance(study.target, Classes):
            shares = np.bincount(y, minlength=len(study.target.labels)) / len(y)
            folds.append(Answers(np.full(n, shares.argmax()), np.tile(shares, (n, 1))))
        else:
            folds.append(Answers(np.full(n, y.mean()), None))
    try:
        trivial = score(study, folds)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"--scoring {study.scoring} does not suit this target: {error}") from None
    if study.scoring == "r2":
        trivial = replace(trivial, value=round(trivial.value, 4) + 0)  # It is 0 but for noise.
    return "always the commonest class" if study.classifying else "always the mean", trivial


class _Recorded(BaseEstimator):
    """Plays answers back to a scorer, which takes only an estimator. Its rows are row numbers."""

    def __init__(self, predicted: Labels, probabilities: Floats | None = None) -> None:
        self.predicted = predicted
        self.probabilities = probabilities

    def predict(self, rows: Indices) -> Labels:
        return self.predicted[rows]


class _RecordedRegressor(RegressorMixin, _Recorded):
    pass


class _RecordedClassifier(ClassifierMixin, _Recorded):
    def predict_proba(self, rows: Indices) -> Floats:
        return np.asarray(self.probabilities)[rows]
