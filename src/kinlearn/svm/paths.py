"""The fast path of a search over C: every fold and every C, on one kernel matrix."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.data.ragged import offsets_of
from kinlearn.solvers.dual import DualProblems, Solutions
from kinlearn.stopping import Deadline
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.training import Task
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping

# The scores of about this many variables are kept from one C to the next.
_MOST_FITTED = 2**22

# A fold that is only scored is solved to this many times `tol`. At the default, that changes about
# one held-out prediction in ten thousand.
_FOLD_SLACK = 5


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
        if sample.is_only_scored:
            stopping = replace(stopping, tol=_FOLD_SLACK * stopping.tol, proves=False)
        training, _ = self._begin(
            sample.X, sample.y, sample.weights, len(settings) * len(sample.folds)
        )
        models = [copy.copy(self) for _ in sample.folds]
        folds = zip(models, sample.folds, strict=True)
        tasks = [model._fold_task(sample.y, sample.weights, fold.train) for model, fold in folds]
        Cs = [setting["C"] for setting in settings]
        solved: Solutions | None = None
        counts = offsets_of(np.array([model._machine_count() for model in models]))
        is_small = len(sample.y) * len(models) * self._machine_count() ** 0.5 < _MOST_FITTED
        for step, C in enumerate(Cs):
            for model in models:
                model.C = C
            problems: Iterable[DualProblems] = chain(*map(type(self)._problems, models, tasks))
            if solved is not None:
                problems = solved.as_starts(problems, C / Cs[step - 1])
            solved = training.solve(problems, stopping, fitted=is_small)
            for fold, (model, task) in enumerate(zip(map(copy.copy, models), tasks, strict=True)):
                solutions = solved.between(counts[fold], counts[fold + 1])
                stop = model._finish(training, task, solutions, stopping)
                model._adopt(training.X, task, solutions)
                yield FoldFit(step, fold, model, stop)

    def _fold_task(self, y: Labels, weights: Floats | None, train: Indices) -> Task:
        """Return a fold's task on the sample's rows. A row that it repeats counts by its weight."""
        task = self._task(y[train], np.ones(len(train)) if weights is None else weights[train])
        rows, firsts, copies = np.unique(train[task.rows], return_index=True, return_inverse=True)
        return Task(
            rows, task.targets[firsts], np.bincount(copies, task.weights).astype(np.float64)
        )
