"""`score_candidates`, through which every search scores its candidates on folds."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import islice
from numbers import Real
from threading import Lock

import numpy as np
from sklearn.base import BaseEstimator, clone

from kinlearn.data.arrays import Data, Floats, Labels
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.calibration import ANCHOR_ROWS
from kinlearn.tuning.fitting import fit_by
from kinlearn.tuning.folds import Fold
from kinlearn.tuning.held_out import HeldOut
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.scoring import Scorer
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping

# Preprocessed folds are kept for later candidates until they hold this many numbers.
_MOST_KEPT = 2**26


@dataclass(frozen=True)
class CrossValidation:
    """What every job of a search reads. `weights` are for fitting, and `score_weights` for scoring.

    `views` names lists of preprocessing steps, which learn from one fold's training rows, once for
    all the candidates of that view. Without any, the folds share their rows, and a sweep may share
    work between folds too. `workers` is how many fits may run at once.
    """

    X: Data
    y: Labels
    folds: Sequence[Fold]
    scorer: Scorer
    weights: Floats | None = None
    score_weights: Floats | None = None
    views: Mapping[str, Sequence[Callable[[Sample], Sample]]] = field(default_factory=dict)
    workers: int = 1
    _kept: dict[tuple[range, str], Sample] = field(default_factory=dict, init=False)
    _locks: dict[tuple[range, str], Lock] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, object]:
        """A worker in another process needs locks of its own."""
        return vars(self) | {"_locks": {}}

    def sample(self, numbers: range, view: str, n_rows: int | None) -> Sample:
        """Return some folds, with at most `n_rows` training rows. A view takes only one fold."""
        if not self.views:
            folds = [Fold(self.folds[f].train[:n_rows], self.folds[f].test) for f in numbers]
            return Sample(self.X, self.y, self.weights, self.X, folds)
        with self._locks.setdefault((numbers, view), Lock()):
            sample = self._kept.get((numbers, view)) or self._preprocessed(numbers, view)
        if n_rows is None or n_rows >= len(sample.y):
            return sample
        weights = None if sample.weights is None else sample.weights[:n_rows]
        fewer = [Fold(np.arange(n_rows), sample.folds[0].test)]
        return replace(
            sample, X=sample.X[:n_rows], y=sample.y[:n_rows], weights=weights, folds=fewer
        )

    def _preprocessed(self, numbers: range, view: str) -> Sample:
        start, train, test = time.perf_counter(), *astuple(self.folds[numbers[0]])
        weights = None if self.weights is None else self.weights[train]
        whole = Fold(np.arange(len(train)), np.arange(len(test)))
        sample = Sample(self.X[train], self.y[train], weights, self.X[test], [whole])
        for step in self.views[view]:
            sample = step(sample)
        sample = replace(sample, seconds=time.perf_counter() - start)
        others = list(self._kept.values())  # Another thread may add one at any moment.
        if sum(kept.X.size + kept.X_test.size for kept in others) < _MOST_KEPT:
            self._kept[numbers, view] = sample
        return sample


@dataclass(frozen=True, eq=False)
class Candidate:
    """An unfitted estimator with some parameters changed, and limits on what it may cost.

    It trains on `n_rows` of each fold, as `view` preprocesses them, in at most `most_seconds`. If
    its score on the first fold is below `bar`, it is scored on no other.
    """

    estimator: BaseEstimator
    params: Params
    n_rows: int | None = None
    most_seconds: float = math.inf
    bar: float = -math.inf
    view: str = ""

    @cached_property
    def setting(self) -> Params:
        """The parameters that its estimator can sweep, if it sets them all."""
        names = self.estimator.swept if isinstance(self.estimator, Sweeping) else ()
        return {name: self.params[name] for name in names} if self.params.keys() >= {*names} else {}

    def build(self) -> BaseEstimator:
        return clone(copy(self.estimator).set_params(**self.params))


@dataclass(frozen=True)
class Result:
    """A score and the out-of-fold answers for each fold, and the mean times of one fold.

    There are no scores if the candidate refused the data with `error`, or if time ran out.
    """

    scores: Sequence[float] = ()
    held_out: Sequence[HeldOut] = ()
    fit_seconds: float = math.nan
    score_seconds: float = math.nan
    stop: Stop = Stop.DEADLINE
    error: Exception | None = None

    @property
    def late(self) -> bool:
        return not self.scores and self.error is None

    @cached_property
    def score(self) -> float:
        """The mean over the folds on which the score is defined, or -inf if there are none."""
        return float(np.mean(self._defined)) if self._defined else -math.inf

    @property
    def std(self) -> float:
        return float(np.std(self._defined)) if self._defined else math.nan

    @property
    def _defined(self) -> list[float]:
        return [score for score in self.scores if math.isfinite(score)]


@dataclass(frozen=True)
class _Answered:
    """One candidate's work on one fold. The model is kept only for a scorer that needs it."""

    held: HeldOut
    model: BaseEstimator
    seconds: tuple[float, float]
    stop: Stop


def score_candidates(
    jobs: Jobs[CrossValidation], candidates: Sequence[Candidate], deadline: Deadline
) -> Iterator[tuple[Candidate, Result]]:
    """Fit and score each candidate on the folds, and yield its result as soon as it is known."""
    data, folds = jobs.shared, range(len(jobs.shared.folds))
    waiting = dict.fromkeys(candidates, folds)
    screened = {candidate: folds[:1] for candidate in candidates if candidate.bar > -math.inf}
    first: dict[Candidate, list[_Answered]] = defaultdict(list)
    for candidate, answers, error in _fit_all(jobs, screened, deadline):
        result = _result(data, answers, error)
        if not answers or len(folds) == 1 or -math.inf < result.score < candidate.bar:
            del waiting[candidate]
            yield candidate, result
        else:
            first[candidate], waiting[candidate] = answers, folds[1:]
    for candidate, answers, error in _fit_all(jobs, waiting, deadline):
        yield candidate, _result(data, answers and first[candidate] + answers, error)


def _fit_all(
    jobs: Jobs[CrossValidation], wanted: Mapping[Candidate, range], deadline: Deadline
) -> Iterator[tuple[Candidate, list[_Answered], Exception | None]]:
    """Yield each candidate's answers on all its folds, or none. A job is a sweep of one sample."""
    sweeps: dict[object, list[Candidate]] = defaultdict(list)
    for candidate, folds in wanted.items():
        fixed = (
            (name, value if isinstance(value, str | Real) else id(value))
            for name, value in candidate.params.items()
            if name not in candidate.setting
        )
        key = id(candidate.estimator), candidate.view, candidate.n_rows, folds, *fixed
        sweeps[key if candidate.setting else candidate].append(candidate)
    plan = []
    for sweep in sweeps.values():
        sweep.sort(key=lambda candidate: tuple(candidate.setting.values()))
        folds = wanted[sweep[0]]
        parts = [range(f, f + 1) for f in folds] if jobs.shared.views else [folds]
        plan.append([(sweep, part, deadline) for part in parts])
    done = jobs.map(_fit_sweep, [task for tasks in plan for task in tasks])
    for sweep, tasks in zip(sweeps.values(), plan, strict=True):
        found, errors = zip(*islice(done, len(tasks)), strict=True)
        for place, candidate in enumerate(sweep):
            answers = [answer for part in found for answer in part[place]]
            whole = len(answers) == len(wanted[candidate])
            yield candidate, answers if whole else [], next(filter(None, errors), None)
    # joblib ends a round only when it is asked for one result too many.
    next(done, None)


def _fit_sweep(
    data: CrossValidation, task: tuple[Sequence[Candidate], range, Deadline]
) -> tuple[list[list[_Answered]], Exception | None]:
    """Return each candidate's answers, as far as the deadline or a refusal of the data allows."""
    sweep, folds, deadline = task
    answers: list[list[_Answered]] = [[] for _ in sweep]
    if deadline.passed():
        return answers, None
    try:
        sample, lead = data.sample(folds, sweep[0].view, sweep[0].n_rows), sweep[0]
        deadline, start = min(deadline, Deadline.after(lead.most_seconds)), time.perf_counter()
        settings = [candidate.setting for candidate in sweep]
        fast = lead.build().sweep(settings, sample, deadline) if lead.setting else None
        for fit in fast or _fit_plainly(lead, sample, deadline):
            if deadline.passed():
                break
            fitted, queries = time.perf_counter(), sample.X_test[sample.folds[fit.fold].test]
            probabilities = data.scorer.needs_probabilities
            held = HeldOut.of(
                fit.model, queries, probabilities=probabilities, by_largest=bool(fast)
            )
            held = replace(held, predictions=sample.restore(held.predictions))
            if data.views and held.decisions is not None:
                held = replace(held, anchors=fit.model.decision_function(sample.X[:ANCHOR_ROWS]))
            model = sample.wrap(fit.model) if data.scorer.needs_model else None
            # These seconds foretell those of a refit, which shares nothing.
            fit_seconds = fitted - start + sample.seconds + fit.saved_seconds
            start = time.perf_counter()
            answers[fit.setting].append(
                _Answered(held, model, (fit_seconds, start - fitted), fit.stop)
            )
    except (ValueError, MemoryError) as error:
        return answers, error
    return answers, None


def _fit_plainly(candidate: Candidate, sample: Sample, deadline: Deadline) -> Iterator[FoldFit]:
    for number, fold in enumerate(sample.folds):
        model, X, y = sample.suit(candidate.build()), sample.X[fold.train], sample.y[fold.train]
        weights = {} if sample.weights is None else {"sample_weight": sample.weights[fold.train]}
        yield FoldFit(0, number, model, fit_by(model, deadline, X, y, **weights))


def _result(data: CrossValidation, answers: list[_Answered], error: Exception | None) -> Result:
    if not answers:
        return Result(error=error)
    try:
        scores = [_score(data, answers, fold) for fold in range(len(answers))]
    except ValueError as refusal:
        return Result(error=refusal)
    seconds = np.mean([answer.seconds for answer in answers], axis=0).tolist()
    stop = max(answer.stop for answer in answers)
    return Result(scores, [answer.held for answer in answers], seconds[0], seconds[1], stop)


def _score(data: CrossValidation, answers: list[_Answered], fold: int) -> float:
    """Decision values become probabilities by a calibration on another fold's rows."""
    held, model, test = answers[fold].held, answers[fold].model, data.folds[fold].test
    settable = hasattr(model, "sharpness")
    wanted = data.scorer.needs_probabilities and (bool(data.views) or held.probabilities is None)
    if (wanted or settable) and held.decisions is not None:
        alike = range(fold - 1, fold - 1 - len(answers), -1)
        other = next(f for f in alike if np.array_equal(answers[f].held.classes, held.classes))  # type: ignore[arg-type]
        ids = data.folds[other % len(answers)].test
        counts = None if data.weights is None else data.weights[ids]
        fitted = answers[other].held.calibration(data.y[ids], counts)
        held = replace(held, probabilities=fitted.probabilities(held.decisions))
        if settable:
            model = copy(model).set_params(sharpness=fitted.scale, offsets=fitted.offsets)
    weights = None if data.score_weights is None else data.score_weights[test]
    rows = data.X[test] if data.scorer.needs_model else None
    return data.scorer(held, model, rows, data.y[test], weights)
