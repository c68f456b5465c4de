"""The fast path of a search over C: every fold and every C, on one kernel matrix."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.solvers.dual import DualProblem, Fitted, Solution
from kinlearn.stopping import Deadline
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.training import Task
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping


class PenalisedMachine(Sweeping, KernelMachine):
    """A kernel machine whose bounds are in proportion to C."""

    C: float
    swept = ("C",)

    def sweep(
        self, settings: Sequence[Params], sample: Sample, deadline: Deadline
    ) -> Iterator[FoldFit]:
        """Solve the folds as one batch for each C in turn, starting from the solutions before.

        Folds that share rows share a kernel, so a `gamma="scale"` follows all of those rows.
        """
        stopping = self._stopping(deadline)
        training, _ = self._begin(sample.X, sample.y, sample.weights)
        models = [copy.copy(self) for _ in sample.folds]
        folds = zip(models, sample.folds, strict=True)
        tasks = [model._fold_task(sample.y, sample.weights, fold.train) for model, fold in folds]
        Cs = [setting["C"] for setting in settings]
        solved: list[Solution] = []
        for step, C in enumerate(Cs):
            for model in models:
                model.C = C
            problems: Iterable[DualProblem] = chain(*map(type(self)._problems, models, tasks))
            if step:
                problems = map(_warmed, problems, solved, repeat(C / Cs[step - 1]))
            solved = training.solve(problems, stopping)
            queue = iter(solved)
            for fold, (model, task) in enumerate(zip(map(copy.copy, models), tasks, strict=True)):
                solutions = list(islice(queue, model._machine_count()))
                yield FoldFit(step, fold, model, model._finish(training, task, solutions, stopping))

    def _fold_task(self, y: Labels, weights: Floats | None, train: Indices) -> Task:
        """Return a fold's task on the sample's rows. A row that it repeats counts by its weight."""
        task = self._task(y[train], np.ones(len(train)) if weights is None else weights[train])
        rows, firsts, copies = np.unique(train[task.rows], return_index=True, return_inverse=True)
        return Task(
            rows, task.targets[firsts], np.bincount(copies, task.weights).astype(np.float64)
        )


def _warmed(problem: DualProblem, earlier: Solution, growth: float) -> DualProblem:
    """Start from the solution for a smaller C, scaled so that values at a bound stay there."""
    by_row = np.zeros(problem.rows.max(initial=0) + 1)
    by_row[earlier.support] = growth * earlier.coef
    start = by_row[problem.rows]
    for bound in (problem.lower, problem.upper):
        start = np.where(np.abs(start - bound) <= 1e-14 * np.abs(bound), bound, start)
    fitted = earlier.fitted and Fitted(
        growth * earlier.fitted.values, growth * earlier.fitted.error
    )
    return replace(problem, start=start, fitted=fitted)
