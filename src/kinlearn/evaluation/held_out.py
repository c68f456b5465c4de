"""The outer loop: fit without each fold's held-out rows, and score the fit on those."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import mode
from typing import TypeAlias

import numpy as np
from sklearn.base import clone

from kinlearn.auto.base import AutoModel
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.model import ScaledModel
from kinlearn.evaluation.experiment import Experiment, later_rows
from kinlearn.evaluation.measures import answers_of, measure
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.notes import Notes
from kinlearn.tables.order import neighbours_are_alike
from kinlearn.tuning.answers import Answers

RESAMPLES = 100

# It is given the share of the work that is done, and the latest news.
Progress: TypeAlias = Callable[[float, str], object]

# When one fit must end, and what it tells of its progress.
Turn: TypeAlias = tuple[Deadline, Callable[[str], object]]


@dataclass(frozen=True)
class HeldOutScore:
    """A score with its standard error, and the answers that it rests on.

    `model` is one fold's, with the settings that `remark` gives. Each took `seconds` to fit.
    """

    name: str
    remark: str
    value: float = np.nan
    error: float = np.nan
    answers: Answers | None = None
    model: ScaledModel | None = None
    seconds: float = 0.0


def turns(count: int, deadline: Deadline, progress: Progress) -> Iterator[Turn]:
    """Give each fit an equal share of the time then left, less a tenth for scoring."""
    for done in range(count):
        seconds = max(0.05, 0.9 * deadline.seconds_left() / (count - done))
        yield Deadline.after(seconds), lambda news, share=done / count: progress(share, news)  # type: ignore[misc]


def fit_auto(auto: AutoModel, dataset: Dataset, turn: Turn) -> tuple[AutoModel, Stop]:
    """Return a fitted copy. The dataset's faults have been remarked on."""
    model: AutoModel = clone(auto)
    return model, model.fit_dataset(dataset, turn[0], Notes(), turn[1], model.cv)


def cross_validate(
    name: str,
    experiment: Experiment,
    fits: Iterator[Turn],
    fit: Callable[[Dataset, Turn], tuple[ScaledModel, str]] | None = None,
) -> HeldOutScore:
    """Score the experiment's own `Auto*`, or else what `fit` gives: a model and a remark."""

    def tuned(part: Dataset, turn: Turn) -> tuple[ScaledModel, str]:
        auto = fit_auto(experiment.auto, part, turn)[0]
        return auto.best_estimator_, auto.standings_[0].settings

    dataset, answers, models, seconds = experiment.dataset, [], [], 0.0
    classes = np.unique(dataset.y) if dataset.classifying else None
    y = dataset.strata if dataset.classifying else dataset.y
    for fold in experiment.folds:
        start = time.perf_counter()
        models.append((fit or tuned)(dataset.take(np.sort(fold.train)), next(fits)))
        seconds += (time.perf_counter() - start) / len(experiment.folds)
        answers.append(answers_of(models[-1][0], dataset.X, y, fold.test, classes, Notes()))
    usual = mode(remark for _, remark in models)
    model = next(model for model, remark in models if remark == usual)
    return replace(_score(name, usual, experiment, answers), model=model, seconds=seconds)


def baseline(experiment: Experiment) -> HeldOutScore:
    """Return the score of ignoring every column. This also checks `--scoring`."""
    dataset, weights, folds = experiment.dataset, experiment.weights, []
    for fold in experiment.folds:
        rows, n = fold.test, len(fold.test)
        if not dataset.classifying:
            folds.append(Answers(rows, dataset.y[rows], np.full(n, dataset.y[fold.train].mean())))
            continue
        seen, classes = dataset.strata[fold.train], np.arange(dataset.strata.max() + 1)
        guess = np.bincount(seen, None if weights is None else weights[fold.train]).argmax()
        shares = np.tile(np.bincount(seen, minlength=len(classes)) / len(seen), (n, 1))
        folds.append(Answers(rows, dataset.strata[rows], np.full(n, guess), classes, None, shares))
    always = "commonest class" if weights is None else "weightiest class"
    remark = f"always the {always if dataset.classifying else 'mean'}"
    score = _score("baseline", remark, experiment, folds)
    # An R² of the mean is 0 but for noise.
    return replace(score, value=round(score.value, 4) + 0) if experiment.scoring == "r2" else score


def on_later_rows(experiment: Experiment, family: str, turn: Turn) -> HeldOutScore | None:
    """Score one family on the last fifth of a file that reads like a recording."""
    dataset = experiment.dataset
    y = dataset.strata if dataset.classifying else dataset.y
    if dataset.X.sparse is not None or not neighbours_are_alike(dataset.X, y):
        return None
    dataset = replace(dataset, times=np.arange(len(dataset), dtype=np.float64))
    auto = clone(experiment.auto).set_params(families=[family])
    folds = later_rows(dataset, auto.random_state, 1)
    return cross_validate(family, Experiment(dataset, auto, folds), iter([turn])) if folds else None


def _score(
    name: str, remark: str, experiment: Experiment, folds: Sequence[Answers]
) -> HeldOutScore:
    """Score the answers of every fold together. The error comes from resampling whole blocks.

    Periods of time are scored one by one instead, since a model that only follows the drift from
    one to the next would score well on them together.
    """
    answers, scoring, weights = Answers.joined(folds), experiment.scoring, experiment.weights
    if experiment.dataset.times is not None:
        values = [measure(fold, scoring, weights) for fold in folds]
        if len(values := list(filter(np.isfinite, values))) > 1:
            error = np.std(values, ddof=1) / np.sqrt(len(values))
            return HeldOutScore(name, remark, float(np.mean(values)), float(error), answers)
    blocks = np.unique(experiment.dataset.blocks[answers.rows], return_inverse=True)[1]
    value, resampled = measure(answers, scoring, weights), []
    n_blocks, random = blocks.max() + 1, np.random.default_rng(0)
    for _ in range(RESAMPLES):
        draws = np.bincount(random.integers(n_blocks, size=n_blocks), minlength=n_blocks)
        with suppress(ValueError):  # Some scorers refuse a sample that lacks a class.
            sample = answers.take(np.arange(len(blocks)).repeat(draws[blocks]))
            resampled.append(measure(sample, scoring, weights))
    finite = list(filter(np.isfinite, resampled))
    return HeldOutScore(name, remark, value, float(np.std(finite)) if finite else np.nan, answers)
