"""From labels or targets to the solver's losses, for linear and landmark models alike."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Floats, Indices, Input
from kinlearn.data.checks import check_integer, check_number
from kinlearn.fitted import forget_fit
from kinlearn.resources import thread_count
from kinlearn.solvers import primal
from kinlearn.solvers.primal import Design, LinearFit, PrimalStopping
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import Interruptible

HINGES = ("squared_hinge", "hinge")


class PrimalModel(Interruptible, BaseEstimator):
    """A model that the primal solver fits. A subclass supplies `_solve`."""

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn from rows and their targets. A weight of 2 is the same as repeating the row."""
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, sample_weight))

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        tol = check_number("tol", self.tol, above=0)
        max_iter = check_integer("max_iter", self.max_iter, at_least=1)
        forget_fit(self)
        fit = self._solve(X, y, sample_weight, PrimalStopping(tol, max_iter, deadline))
        self.n_iter_ = fit.steps
        return fit.stop

    @abstractmethod
    def _solve(self, X: Input, y: Input, weights: Input, stopping: PrimalStopping) -> LinearFit:
        """Check the data, and set the fitted attributes."""


def fit_classes(
    design: Design,
    codes: Indices,
    n_classes: int,
    costs: Floats,
    loss: Literal["logistic", "squared_hinge", "hinge"],
    stopping: PrimalStopping,
    n_jobs: int | None,
) -> LinearFit:
    """Return one output for two classes, and otherwise one for each: -inf if it has no weight."""
    live = np.flatnonzero(np.bincount(codes, costs, n_classes))
    if n_classes > 2 and loss == "logistic":
        softmax = primal.Softmax(costs, live[:, None] == codes)
        fit = primal.solve_linear(design, [softmax], 1, stopping)
    elif n_classes > 2 and loss == "squared_hinge" and primal.suits_a_batch(design, len(live)):
        signs = np.where(live[:, None] == codes, 1.0, -1.0)
        fit = primal.solve_linear(design, [primal.Hinge(costs, signs, squared=True)], 1, stopping)
    else:
        positives = live if n_classes > 2 else live[1:]
        losses = (_two_sided(loss, costs, np.where(codes == c, 1.0, -1.0)) for c in positives)
        fit = primal.solve_linear(design, losses, len(positives), stopping, thread_count(n_jobs))
    if len(live) == n_classes:
        return fit
    coef, intercept = np.zeros((n_classes, fit.coef.shape[1])), np.full(n_classes, -np.inf)
    coef[live], intercept[live] = fit.coef, fit.intercept
    return replace(fit, coef=coef, intercept=intercept)


def fit_targets(
    design: Design, targets: Floats, costs: Floats, stopping: PrimalStopping
) -> LinearFit:
    """Return the one output of ridge regression."""
    # The solution is linear in the targets, so they are centred and scaled to save digits.
    centre = np.average(targets, weights=costs) if design.intercept else 0.0
    unit = np.abs(targets - centre).max() or 1.0
    fit = primal.solve_linear(
        design, [primal.Squared(costs, (targets - centre) / unit)], 1, stopping
    )
    return replace(fit, coef=unit * fit.coef, intercept=unit * fit.intercept + centre)


def row_costs(C: float, weights: Floats) -> Floats:
    """Return what a unit of each row's loss costs."""
    with np.errstate(over="ignore"):
        costs = check_number("C", C, above=0) * weights
    used = costs[weights > 0]
    if used.min() < 1e-150 or used.max() > 1e150:
        raise ValueError("C times a row's weight must be 0, or between 1e-150 and 1e150.")
    return costs


def _two_sided(loss: str, costs: Floats, signs: Floats) -> primal.Loss:
    if loss == "logistic":
        return primal.Logistic(costs, signs)
    return primal.Hinge(costs, signs, squared=loss == "squared_hinge")
