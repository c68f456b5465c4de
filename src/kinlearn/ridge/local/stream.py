"""Fitting a bounded model to rows that are never in memory together."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import clone

from kinlearn.data.arrays import Input
from kinlearn.ridge.local.base import LocalMachine
from kinlearn.ridge.local.bounded import Plan, make_plan
from kinlearn.ridge.local.sums import Sums
from kinlearn.stopping import Deadline


@dataclass(frozen=True)
class Stream:
    """Plan from a sample, take the sums of each chunk, add them, and solve.

    A stream never changes, and it and its sums can be pickled. Neither the order of the rows nor
    their chunks change the model, beyond rounding. The caller keeps the time, between chunks.

    Examples
    --------
    >>> from kinlearn import LocalKernelRidge
    >>> X = np.random.default_rng(0).uniform(0, 6, size=(3000, 1))
    >>> y = np.sin(X[:, 0])
    >>> stream = Stream.planned(LocalKernelRidge(0.01, max_centers=50), X[:500], y[:500])
    >>> sums = stream.sums(X[:1000], y[:1000]) + stream.sums(X[1000:], y[1000:])
    >>> stream.solved(sums).predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    estimator: LocalMachine
    plan: Plan

    @classmethod
    def planned(
        cls, estimator: LocalMachine, X: Input, y: Input, sample_weight: Input = None
    ) -> Self:
        """The sample must be drawn from all over the rows, and have every class.

        Its rows must come again in the chunks, as the others do.
        """
        if estimator.max_centers is None:
            raise ValueError("Only a model with max_centers can be fitted from chunks.")
        estimator = clone(estimator)
        with estimator._running(Deadline()) as runner:
            ridge, sample = estimator._start(X, y, sample_weight, runner)
            plan = make_plan(ridge, sample, estimator.max_centers, runner)
        return cls(estimator, plan)

    def sums(self, X: Input, y: Input, sample_weight: Input = None) -> Sums:
        """Return the sums of one chunk, which may have no rows, or none with any weight."""
        sums = Sums()
        self.add(sums, X, y, sample_weight)
        return sums

    def add(self, total: Sums, X: Input, y: Input, sample_weight: Input = None) -> None:
        """Do `total += self.sums(...)`, in half the memory."""
        if not np.shape(X)[0] or not (sample_weight is None or np.any(sample_weight)):
            return
        rows = self.estimator._examples(X, y, sample_weight, reset=False)
        with self.estimator._running(Deadline()) as runner:
            runner.verbose = False
            if len(rows):
                self.plan.add(total, rows, runner)

    def solved(self, sums: Sums) -> LocalMachine:
        """Return a fitted estimator, given the sums of all the chunks."""
        if not sums.n_rows:
            raise ValueError("No chunk had a row with any weight, so there is nothing to fit.")
        fitted = copy.copy(self.estimator)
        with fitted._running(Deadline()) as runner:
            fitted._keep(self.plan.solve(sums, runner))
        return fitted
