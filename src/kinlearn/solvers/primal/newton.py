"""Newton's method for  min over w, b of  Σ costᵢ loss(w·xᵢ + b) + ½‖w‖².

The slopes of the loss are dual variables, so every iterate comes with a duality gap: half the
squared gradient, plus the slack of the loss's stand-in. The search ends when that is a small part
of what the features gain over the best constant, however the columns are scaled.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.direction import Direction, DirectionFinder
from kinlearn.solvers.primal.losses import Derivatives, Loss
from kinlearn.stopping import Deadline

# A search has met rounding if this many steps lower neither its objective nor its gap.
_PATIENCE = 10
# Late or not, a fit gives its first step this many seconds, or it would ignore the features.
_FIRST_STEP = 0.25


@dataclass(frozen=True)
class PrimalStopping:
    """The relative duality gap to reach, the most steps to take, and when to give up."""

    tol: float
    max_iter: int
    deadline: Deadline = field(default_factory=Deadline)


@dataclass(frozen=True)
class Iterate:
    """Where a search stands: all that is needed to go on from there."""

    weights: Floats
    loss: Loss
    steps: int = 0
    converged: bool = False
    stalled: bool = False


def first_iterate(design: Design, loss: Loss) -> Iterate:
    """Return the best model that ignores the features."""
    constant = loss.best_constant()
    weights = np.zeros((len(constant), design.width))
    weights[:, -1] = design.intercept * constant
    rows_per_weight = max(1.0, design.rows.shape[0] / design.width)
    leverage = float(np.sum(design.magnitudes[:-1] ** 2)) / rows_per_weight
    return Iterate(weights, loss.softened(leverage))


def minimise(design: Design, start: Iterate, stopping: PrimalStopping) -> Iterate:
    """Go on from `start` until the gap is closed, or progress, the steps or the time end."""
    weights, loss, steps, penalty = start.weights, start.loss, start.steps, design.penalty
    scores = design.scores(weights)
    derivatives = loss.differentiate(scores)
    baseline = loss.value(np.zeros_like(scores) + design.intercept * loss.best_constant()[:, None])
    finder = DirectionFinder(design, stopping.deadline)
    decrement = 0.0 if start.converged else math.inf
    last_slack, lows, last_low = math.inf, np.full(2, math.inf), steps
    while True:
        objective = loss.value(scores) + np.vdot(weights, penalty * weights) / 2
        target = target_gap(objective, baseline, stopping.tol)
        slack = loss.slack(scores)
        if slack > target / 2 and decrement <= loss.strain(scores) / 10:
            loss = loss.refined(scores, factor=1 if slack < last_slack / 5 else 5)
            derivatives, decrement, last_slack = loss.differentiate(scores), math.inf, slack
            lows[:] = math.inf
        gradient = penalty * weights + design.combine(derivatives.slopes)
        ridge = penalty + _noise(design, derivatives)
        gap = slack + _stationarity(design, weights, gradient, ridge, derivatives)
        if not math.isfinite(gap + objective):
            raise FloatingPointError("the objective is not finite")
        # Asking it of the last step too buys one more, which about squares the error.
        converged = max(gap, decrement / 2) <= target
        late = steps > 0 and stopping.deadline.passed()
        if (lows > (objective, gap)).any():
            lows, last_low = np.minimum(lows, (objective, gap)), steps
        stalled = steps - last_low >= _PATIENCE
        if converged or late or stalled or steps >= stopping.max_iter:
            return Iterate(weights, loss, steps, bool(converged), stalled)
        finder.deadline = stopping.deadline
        if not steps:
            finder.deadline = max(stopping.deadline, Deadline.after(_FIRST_STEP))
        direction = finder.find(derivatives, ridge, gradient)
        length, derivatives = _line_search(loss, penalty, weights, scores, direction)
        weights = weights + length * direction.weights
        scores = scores + length * direction.scores
        decrement, steps = direction.decrement, steps + 1


def target_gap(objective: float, baseline: float, tol: float) -> float:
    """At a small C nearly all of the objective is the baseline, which says nothing about w."""
    gain = float(np.clip(baseline - objective, 1e-4 * objective, objective))
    return max(tol * gain, 1e-14 * objective)


def _noise(design: Design, derivatives: Derivatives) -> Floats:
    """Return the rounding error of the Hessian's diagonal, which acts as a penalty of its own.

    Without it, steps would chase the rounding in huge columns that repeat each other.
    """
    return 1e-14 * np.outer(derivatives.curvature.sum(axis=1), design.magnitudes**2)


def _stationarity(
    design: Design, weights: Floats, gradient: Floats, ridge: Floats, derivatives: Derivatives
) -> float:
    """Return the part of the gap that is due to the gradient, beyond its rounding."""
    in_sums = np.finfo(design.rows.dtype).eps * np.abs(derivatives.slopes).sum(axis=1)
    in_scores = np.finfo(np.float64).eps * derivatives.curvature.sum(axis=1)
    excess = np.maximum(np.abs(gradient) - 8 * np.outer(in_sums + in_scores, design.magnitudes), 0)
    # Dual variables must balance. Whatever they miss by acts on the intercept, unpenalised.
    imbalance = excess[:, -1] @ (1 + np.abs(weights[:, -1]))
    return float(np.sum(excess[:, :-1] ** 2 / ridge[:, :-1]) / 2 + imbalance)


def _line_search(
    loss: Loss, penalty: Floats, weights: Floats, scores: Floats, direction: Direction
) -> tuple[float, Derivatives]:
    """Return a length at which the objective has all but stopped falling, and the loss there.

    This is Newton's method in one variable, kept inside a bracket.
    """
    penalised = penalty * direction.weights
    pull, spring = np.vdot(penalised, weights), np.vdot(penalised, direction.weights)
    short, length, long = 0.0, 1.0, math.inf
    for _ in range(60):
        derivatives = loss.differentiate(scores + length * direction.scores)
        slope = pull + length * spring + np.vdot(derivatives.slopes, direction.scores)
        if -0.05 * direction.decrement <= slope <= 0.005 * direction.decrement:
            return length, derivatives
        short, long = (length, long) if slope < 0 else (short, length)
        curvature = spring + np.vdot(direction.scores, derivatives.bend(direction.scores))
        if curvature > 0:
            length -= float(slope / curvature)
        if not short < length < long:
            length = min(4 * short, (short + long) / 2) if short else long / 8
    return short, loss.differentiate(scores + short * direction.scores)
