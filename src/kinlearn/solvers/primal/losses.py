"""What a linear model pays for its scores. Each row's loss is multiplied by its cost."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, log_expit

from kinlearn.data.arrays import Flags, Floats, Indices


@dataclass(frozen=True)
class Derivatives:
    """The first two derivatives of a loss by its scores."""

    slopes: Floats
    curvature: Floats

    # Whether the outputs are competing classes, whose optimal weights add up to 0.
    competing: ClassVar[bool] = False

    def bend(self, change: Floats) -> Floats:
        """Return how the slopes answer a small change in the scores."""
        return self.curvature * change

    def take(self, ids: Indices) -> Self:
        return type(self)(*(part[:, ids] for part in vars(self).values()))


@dataclass(frozen=True)
class Box:
    """A loss as the largest, for lower <= c <= upper, of c (target - score) - `conjugate`."""

    target: Floats
    lower: Floats
    upper: Floats
    softness: Floats
    epsilon: float = 0.0

    def conjugate(self, coef: Floats) -> Floats:
        return self.softness * coef**2 / 2 + self.epsilon * np.abs(coef)


@dataclass(frozen=True)
class Loss(ABC):
    """A convex loss. One with corners has a smooth stand-in, which is refined as needed."""

    costs: Floats

    @abstractmethod
    def value(self, scores: Floats) -> float: ...

    @abstractmethod
    def differentiate(self, scores: Floats) -> Derivatives: ...

    @abstractmethod
    def best_constant(self) -> Floats:
        """Return the best intercept for each output, were there no features."""

    def box(self) -> Box | None:
        """Return the dual form, if it is a quadratic within bounds."""
        return None

    def slack(self, scores: Floats) -> float:
        """Return the part of the duality gap that comes from the stand-in."""
        return 0.0

    def strain(self, scores: Floats) -> float:
        """Return how much refining the stand-in would change it at these scores."""
        return 0.0

    def softened(self, leverage: float) -> Self:
        """Return the first stand-in, where a row's dual moves its score by about this much."""
        return self

    def refined(self, scores: Floats, factor: float) -> Self:
        """Return a stand-in that is closer to the loss around these scores."""
        return self


@dataclass(frozen=True)
class Squared(Loss):
    """(score - target)²."""

    targets: Floats

    def value(self, scores: Floats) -> float:
        return float(np.sum(self.costs * (scores - self.targets) ** 2))

    def differentiate(self, scores: Floats) -> Derivatives:
        return Derivatives(2 * self.costs * (scores - self.targets), 2 * self.costs[None])

    def best_constant(self) -> Floats:
        return np.array([np.average(self.targets, weights=self.costs)])


@dataclass(frozen=True)
class Logistic(Loss):
    """log(1 + exp(-sign * score))."""

    signs: Floats

    def value(self, scores: Floats) -> float:
        return float(-np.sum(self.costs * log_expit(self.signs * scores)))

    def differentiate(self, scores: Floats) -> Derivatives:
        doubt = expit(-self.signs * scores)
        duals = self.costs * doubt
        return Derivatives(-self.signs * duals, duals * (1 - doubt))

    def best_constant(self) -> Floats:
        return np.diff(np.log(np.bincount(self.signs > 0, self.costs)))


@dataclass(frozen=True)
class SoftmaxDerivatives(Derivatives):
    """`curvature` is only the diagonal here, since the classes of a row compete."""

    costs: Floats
    probabilities: Floats
    members: Flags

    competing: ClassVar[bool] = True

    def bend(self, change: Floats) -> Floats:
        # Measured from the true class, nothing cancels when its probability is close to one.
        pull = self.probabilities * (change - (change * self.members).sum(axis=0))
        bent: Floats = self.costs * (pull - self.probabilities * pull.sum(axis=0))
        return bent


@dataclass(frozen=True)
class Softmax(Loss):
    """log Σ exp(score of a class) - score of the true class. `members` is classes x rows."""

    members: Flags

    def value(self, scores: Floats) -> float:
        leads = scores - (scores * self.members).sum(axis=0)
        top = leads.max(axis=0)
        rivals = (np.exp(leads - top) * ~self.members).sum(axis=0)
        return float(np.sum(self.costs * (top + np.log1p(np.expm1(-top) + rivals))))

    def differentiate(self, scores: Floats) -> Derivatives:
        odds = np.exp(scores - scores.max(axis=0))
        probabilities = odds / odds.sum(axis=0)
        wrong = probabilities * ~self.members
        errors = wrong - self.members * wrong.sum(axis=0)
        curvature = self.costs * probabilities * (~self.members - errors)
        return SoftmaxDerivatives(
            self.costs * errors, curvature, self.costs[None], probabilities, self.members
        )

    def best_constant(self) -> Floats:
        logs: Floats = np.log(self.members @ self.costs)
        logs -= logs.mean()
        return logs


@dataclass(frozen=True)
class Hinge(Loss):
    """max(0, 1 - sign * score), or its square, through an augmented Lagrangian.

    The stand-in is the largest, over a row's dual variable a, of

        a * shortfall - conjugate(a) - (a - anchor)² / (2 * stiffness).

    It has a slope everywhere, and once the anchors are the optimal duals it has the same minimiser
    as the loss, at any stiffness. The squared hinge needs it only where the margin is nearly hard.
    `signs` may have a row for each of several independent machines.
    """

    signs: Floats
    squared: bool
    anchors: Floats | float = 0.0
    stiffness: float = math.inf

    def value(self, scores: Floats) -> float:
        return float(np.sum(self.costs * self._losses(self._settled_shortfalls(scores))))

    def differentiate(self, scores: Floats) -> Derivatives:
        duals = self._duals(scores)
        free = (duals > 0) & (duals < self._ceiling)
        return Derivatives(-self.signs * self.costs * duals, self._gain * self.costs * free)

    def best_constant(self) -> Floats:
        lean: Floats = np.average(np.atleast_2d(self.signs), axis=1, weights=self.costs)
        if not self.squared:
            lean = np.sign(lean.round(9))
        return lean

    def box(self) -> Box:
        most = np.where(self.costs > 0, self._ceiling, 0.0) * self.costs
        lower, upper = np.where(self.signs > 0, 0.0, -most), np.where(self.signs > 0, most, 0.0)
        return Box(self.signs, lower, upper, self.squared / (2 * self.costs + (self.costs == 0)))

    def slack(self, scores: Floats) -> float:
        if math.isinf(self.stiffness):
            return 0.0
        shortfalls, duals = self._settled_shortfalls(scores), self._duals(scores)
        conjugates = duals**2 / 4 if self.squared else 0.0
        gaps = self._losses(shortfalls) - duals * shortfalls + conjugates
        return float(np.sum(self.costs * gaps))

    def strain(self, scores: Floats) -> float:
        moves = self._duals(scores) - self.anchors
        return float(np.sum(self.costs * moves**2)) / (2 * self.stiffness)

    def softened(self, leverage: float) -> Self:
        # Against much stiffer rows than this, a Newton step gets past only one corner at a time.
        bearable = 100 / max(1.0, leverage * self.costs.mean())
        if self.squared and bearable >= 1:
            return self
        return replace(self, stiffness=min(0.5, bearable))

    def refined(self, scores: Floats, factor: float) -> Self:
        stiffness = min(self.stiffness * factor, 1e6)
        return replace(self, anchors=self._duals(scores), stiffness=stiffness)

    @property
    def _gain(self) -> float:
        return 1 / (1 / self.stiffness + self.squared / 2)

    @property
    def _ceiling(self) -> float:
        return math.inf if self.squared else 1.0

    def _duals(self, scores: Floats) -> Floats:
        pushed = self.anchors / self.stiffness + 1 - self.signs * scores
        return np.clip(self._gain * pushed, 0, self._ceiling)

    def _settled_shortfalls(self, scores: Floats) -> Floats:
        """A row within rounding of the margin is on it, however much a shortfall costs."""
        shortfalls = 1 - self.signs * scores
        return shortfalls * (np.abs(shortfalls) > 1e-12)

    def _losses(self, shortfalls: Floats) -> Floats:
        return np.maximum(shortfalls, 0) ** (2 if self.squared else 1)
