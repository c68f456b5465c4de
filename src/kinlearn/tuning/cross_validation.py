"""`fit_candidates`, through which every search gets its candidates' answers on held-out rows."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from numbers import Real
from threading import Lock

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.answers import Answers, among, class_scores
from kinlearn.tuning.calibration import ANCHOR_ROWS
from kinlearn.tuning.fitting import fit_by
from kinlearn.tuning.folds import Fold
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.scoring import Scorer
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping

# Preprocessed folds are kept for later candidates until they hold this many numbers.
_MOST_KEPT = 2**26


@dataclass(frozen=True, eq=False)
class Candidate:
    """An unfitted estimator with some parameters changed.

    With no `view`, it is tried on every fold, and a sweep may share work between the folds. With
    one, it is tried on `folds`, each of which is first preprocessed by its own list of `steps`.
    Candidates that name the same view share the result.
    """

    estimator: BaseEstimator
    params: Params
    view: str = ""
    folds: Sequence[Fold] = ()
    steps: Sequence[Sequence[Callable[[Sample], Sample]]] = ()

    @cached_property
    def setting(self) -> Params:
        """The parameters that its estimator can sweep, if it sets them all."""
        names = self.estimator.swept if isinstance(self.estimator, Sweeping) else ()
        return {name: self.params[name] for name in names} if self.params.keys() >= {*names} else {}

    def build(self) -> BaseEstimator:
        return clone(copy(self.estimator).set_params(**self.params))


@dataclass(frozen=True)
class Result:
    """The answers and the score for each fold, and the mean times of one fold.

    There are none if the candidate refused the data with `error`, or if time ran out. `models` are
    kept only for a scorer that needs them.
    """

    answers: Sequence[Answers] = ()
    models: Sequence[BaseEstimator] = ()
    fit_seconds: float = math.nan
    score_seconds: float = math.nan
    stop: Stop = Stop.DEADLINE
    error: Exception | None = None
    scores: Sequence[float] = ()

    @property
    def score(self) -> float:
        """The mean over the folds on which the score is defined, or -inf if there are none."""
        defined = list(filter(math.isfinite, self.scores))
        return float(np.mean(defined)) if defined else -math.inf


@dataclass(frozen=True)
class CrossValidation:
    """What every job of a search reads. `weights` are for fitting, and `score_weights` for scoring.

    `workers` is how many fits may run at once.
    """

    X: Data
    y: Labels
    folds: Sequence[Fold]
    scorer: Scorer
    weights: Floats | None = None
    score_weights: Floats | None = None
    workers: int = 1
    _kept: dict[tuple[str, int], Sample] = field(default_factory=dict, init=False)
    _locks: dict[tuple[str, int], Lock] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, object]:
        """A worker in another process needs locks of its own."""
        return vars(self) | {"_locks": {}}

    @cached_property
    def coded(self) -> tuple[Labels, Indices]:
        """The classes, and each row's place among them."""
        return np.unique(self.y, return_inverse=True)

    def sample(self, candidate: Candidate, number: int) -> Sample:
        """Return one preprocessed fold, or every fold for a candidate with no view."""
        if not candidate.view:
            return Sample(self.X, self.y, self.weights, self.X, self.folds)
        with self._locks.setdefault(key := (candidate.view, number), Lock()):
            if key in self._kept:
                return self._kept[key]
            train, asked = candidate.folds[number].train, candidate.folds[number].test
            if is_classifier(candidate.estimator):
                asked = np.append(asked, train[:ANCHOR_ROWS])
            weights = None if self.weights is None else self.weights[train]
            whole = Fold(np.arange(len(train)), np.arange(len(asked)))
            sample = Sample(self.X[train], self.y[train], weights, self.X[asked], [whole])
            for step in candidate.steps[number]:
                sample = step(sample)
            others = list(self._kept.values())  # Another thread may add one at any moment.
            if sum(kept.X.size + kept.X_test.size for kept in others) < _MOST_KEPT:
                self._kept[key] = sample
            return sample

    def scored(self, result: Result) -> Result:
        """Return the result with its scores, or else with the scorer's refusal."""
        folds = zip(result.answers, result.models, strict=True)
        try:
            scores = [self.scorer(own, self.score_weights, model, self.X) for own, model in folds]
        except ValueError as refusal:
            return Result(error=refusal)
        return replace(result, scores=scores)


def fit_candidates(
    jobs: Jobs[CrossValidation], candidates: Sequence[Candidate], deadline: Deadline
) -> Iterator[tuple[Candidate, Result]]:
    """Yield each candidate's result as soon as it is known. A job is a sweep of one sample."""
    sweeps: dict[object, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        fixed = [
            (name, value if isinstance(value, str | Real) else id(value))
            for name, value in candidate.params.items()
            if name not in candidate.setting
        ]
        key = id(candidate.estimator), candidate.view, *fixed
        sweeps[key if candidate.setting else candidate].append(candidate)
    tasks = []
    for sweep in sweeps.values():
        sweep.sort(key=lambda candidate: tuple(candidate.setting.values()))
        tasks += [(sweep, number, deadline) for number in range(len(sweep[0].folds) or 1)]
    done = jobs.map(_fit_sweep, tasks)
    for sweep in sweeps.values():
        samples = list(islice(done, len(sweep[0].folds) or 1))
        for place, candidate in enumerate(sweep):
            folds = [result for sample in samples for result in sample[place]]
            yield candidate, _together(folds, len(candidate.folds or jobs.shared.folds))
    # joblib ends a round only when it is asked for one result too many.
    next(done, None)


def _together(folds: list[Result], count: int) -> Result:
    if len(folds) < count or any(fold.error for fold in folds):
        return Result(error=next((fold.error for fold in folds if fold.error), None))
    return Result(
        [fold.answers[0] for fold in folds],
        [fold.models[0] for fold in folds],
        sum(fold.fit_seconds for fold in folds) / count,
        sum(fold.score_seconds for fold in folds) / count,
        max(fold.stop for fold in folds),
    )


def _fit_sweep(
    data: CrossValidation, task: tuple[Sequence[Candidate], int, Deadline]
) -> list[list[Result]]:
    """Return each candidate's result on each fold of a sample, as far as the deadline allows."""
    sweep, number, deadline = task
    lead, results = sweep[0], [list[Result]() for _ in sweep]
    if deadline.passed():
        return results
    try:
        sample, start = data.sample(lead, number), time.perf_counter()
        sample = replace(sample, is_only_scored=not data.scorer.needs_model)
        settings = [candidate.setting for candidate in sweep]
        fast = lead.build().sweep(settings, sample, deadline) if lead.setting else None
        for fit in fast or _fit_plainly(lead, sample, deadline):
            if deadline.passed():
                break
            fitted, fold = time.perf_counter(), (lead.folds or data.folds)[number + fit.fold]
            answers = _answers(data, fit, sample, fold.test, calibrated_later=bool(lead.view))
            model = fit.model if data.scorer.needs_model else None
            # These seconds foretell those of a refit, which shares nothing.
            seconds, start = fitted - start + fit.saved_seconds, time.perf_counter()
            results[fit.setting].append(
                Result([answers], [model], seconds, start - fitted, fit.stop)
            )
    except (ValueError, MemoryError) as error:
        return [[Result(error=error)] for _ in sweep]
    return results


def _fit_plainly(candidate: Candidate, sample: Sample, deadline: Deadline) -> Iterator[FoldFit]:
    for number, fold in enumerate(sample.folds):
        model, X, y = sample.suit(candidate.build()), sample.X[fold.train], sample.y[fold.train]
        weights = {} if sample.weights is None else {"sample_weight": sample.weights[fold.train]}
        yield FoldFit(0, number, model, fit_by(model, deadline, X, y, **weights))


def _answers(
    data: CrossValidation, fit: FoldFit, sample: Sample, rows: Indices, *, calibrated_later: bool
) -> Answers:
    model, queries = fit.model, sample.X_test[sample.folds[fit.fold].test]
    if not is_classifier(model):
        return Answers(rows, data.y[rows], sample.restore(model.predict(queries)))
    classes, codes = data.coded
    scores = among(classes, model.classes_, class_scores(model, queries), -np.inf)
    scores, anchors = np.split(scores, [len(rows)])
    shares = None
    if data.scorer.needs_probabilities and not calibrated_later:
        shares = among(classes, model.classes_, model.predict_proba(queries), 0)
    return Answers(rows, codes[rows], scores.argmax(axis=1), classes, scores, shares, anchors)
