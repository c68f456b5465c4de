"""Cross-validating one kernel: every fold and every C, on one kernel matrix."""

import copy
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.kernels import Kernel
from kinlearn.solvers.dual import DualProblem, Fitted, Solution
from kinlearn.stopping import Deadline
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.training import Task


@dataclass(frozen=True)
class Study:
    """What every path of a search shares. `model` is unfitted, and holds the fixed parameters."""

    model: KernelMachine
    X: Data
    y: Labels
    weights: Floats
    folds: Sequence[tuple[Indices, Indices]]
    score: Callable[[KernelMachine, Data, Labels, Floats], float]
    scores_probabilities: bool  # if not, the folds need no calibration


@dataclass(frozen=True)
class Path:
    """A resolved kernel, and rising values of C to try with it."""

    kernel: Kernel
    Cs: Sequence[float]


@dataclass(frozen=True)
class Outcome:
    """For one value of C: each fold's score, the seconds a fold took, and the worst violation."""

    scores: Floats
    fit_time: float
    score_time: float
    violation: float


def follow(study: Study, path: Path) -> list[Outcome]:
    """Solve the folds as one batch for each C in turn, starting from the solutions before."""
    model = copy.copy(study.model)
    model.kernel_ = path.kernel
    if study.X.ndim == 2:
        model.n_features_in_ = study.X.shape[1]
    training = model._training(study.X, model._task(study.y, study.weights))
    models = [copy.copy(model) for _ in study.folds]
    tasks = [
        _fold_task(own, study, train) for own, (train, _) in zip(models, study.folds, strict=True)
    ]
    counts = [own._machine_count() for own in models]

    outcomes: list[Outcome] = []
    solved: list[Solution] = []
    for step, C in enumerate(path.Cs):
        began = time.perf_counter()
        for own in models:
            own.C = C
        problems: Iterable[DualProblem] = chain(*map(type(model)._problems, models, tasks))
        if step:
            problems = map(_warmed, problems, solved, repeat(C / path.Cs[step - 1]))
        solved = training.solve(problems, model._stopping(Deadline()))
        fitted, queue, scores = time.perf_counter(), iter(solved), []
        for own, task, count, (_, test) in zip(models, tasks, counts, study.folds, strict=True):
            solutions = list(islice(queue, count))
            if study.scores_probabilities:
                own._learn_more(training, task, solutions, model._stopping(Deadline()))
            own._adopt(study.X, task, solutions)
            scores.append(study.score(own, study.X[test], study.y[test], study.weights[test]))
        seconds = np.diff([began, fitted, time.perf_counter()]) / len(models)
        worst = max(solution.violation for solution in solved)
        outcomes.append(Outcome(np.array(scores), seconds[0], seconds[1], worst))
    return outcomes


def _fold_task(model: KernelMachine, study: Study, train: Indices) -> Task:
    """Return a fold's task on the study's rows. A row that it repeats counts by its weight."""
    task = model._task(study.y[train], study.weights[train])
    rows, firsts, copies = np.unique(train[task.rows], return_index=True, return_inverse=True)
    return Task(rows, task.targets[firsts], np.bincount(copies, task.weights).astype(np.float64))


def _warmed(problem: DualProblem, earlier: Solution, growth: float) -> DualProblem:
    """Start from a solution for a smaller C, scaled up so that what was at a bound still is."""
    by_row = np.zeros(problem.rows.max(initial=0) + 1)
    by_row[earlier.support] = growth * earlier.coef
    start = by_row[problem.rows]
    for bound in (problem.lower, problem.upper):
        start = np.where(np.abs(start - bound) <= 1e-14 * np.abs(bound), bound, start)
    fitted = earlier.fitted and Fitted(
        growth * earlier.fitted.values, growth * earlier.fitted.error
    )
    return replace(problem, start=start, fitted=fitted)
