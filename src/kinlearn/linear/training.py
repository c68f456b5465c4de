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
TUBES = ("epsilon_insensitive", "squared_epsilon_insensitive")


class PrimalModel(Interruptible, BaseEstimator):
    """A model that the primal solver fits. A subclass supplies `_solve`."""

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn from rows and their targets. A weight of 2 is the same as repeating the row."""
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, sample_weight))

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        tol = check_number("tol", self.tol, above=0)
        max_iter = check_integer("max_iter", self.max_iter, at_least=1)
        warm = self._warm_weights()
        forget_fit(self)
        fit = self._solve(X, y, sample_weight, PrimalStopping(tol, max_iter, deadline), warm)
        self.n_iter_ = self._reported(fit.steps)
        return fit.stop

    def _warm_weights(self) -> Floats | None:
        """Return the weights to start from, with the intercepts last."""
        return None

    def _reported(self, steps: int) -> int | Indices:
        return steps

    @abstractmethod
    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        """Check the data, and set the fitted attributes."""


def fit_classes(
    design: Design,
    codes: Indices,
    n_classes: int,
    costs: Floats,
    loss: Literal["logistic", "squared_hinge", "hinge"],
    stopping: PrimalStopping,
    n_jobs: int | None,
    warm: Floats | None = None,
) -> LinearFit:
    """Return one output for two classes, and otherwise one for each: -inf if it has no weight."""
    live = np.flatnonzero(np.bincount(codes, costs, n_classes))
    if warm is not None:
        fits = len(live) == n_classes and len(warm) == (n_classes if n_classes > 2 else 1)
        warm = warm if fits else None
    if n_classes > 2 and loss == "logistic":
        warm = None if warm is None else warm - warm.mean(axis=0)
        softmax = primal.Softmax(costs, live[:, None] == codes)
        fit = primal.solve_linear(design, [softmax], 1, stopping, warm=warm)
    elif n_classes > 2 and loss == "squared_hinge" and primal.suits_a_batch(design, len(live)):
        signs = np.where(live[:, None] == codes, 1.0, -1.0)
        fit = primal.solve_linear(
            design, [primal.Hinge(costs, signs, squared=True)], 1, stopping, warm=warm
        )
    else:
        positives = live if n_classes > 2 else live[1:]
        losses = (_two_sided(loss, costs, np.where(codes == c, 1.0, -1.0)) for c in positives)
        fit = primal.solve_linear(
            design, losses, len(positives), stopping, thread_count(n_jobs), warm
        )
    if len(live) == n_classes:
        return fit
    coef, intercept = np.zeros((n_classes, fit.coef.shape[1])), np.full(n_classes, -np.inf)
    coef[live], intercept[live] = fit.coef, fit.intercept
    return replace(fit, coef=coef, intercept=intercept)


def fit_targets(
    design: Design,
    targets: Floats,
    costs: Floats,
    stopping: PrimalStopping,
    loss: str = "squared",
    epsilon: float = 0.0,
    warm: Floats | None = None,
) -> LinearFit:
    """Return the one output of a regression, whose loss is "squared" or one of `TUBES`."""
    # The targets are centred and scaled to save digits. A loss that is no square scales its costs.
    centre = np.average(targets, weights=costs) if design.intercept else 0.0
    unit = np.average(np.abs(targets - centre), weights=costs) or 1.0
    moved = (targets - centre) / unit
    scaled: primal.Loss
    if loss in TUBES:
        squared = loss == TUBES[1]
        scaled = primal.Tube(
            costs if squared else costs / unit, moved, epsilon / unit, squared=squared
        )
    else:
        scaled = primal.Squared(costs, moved)
    if warm is not None:
        warm = np.append(warm[:1, :-1], warm[:1, -1:] - centre, axis=1) / unit
    fit = primal.solve_linear(design, [scaled], 1, stopping, warm=warm)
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
