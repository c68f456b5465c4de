"""What a linear model pays for its scores. Each row's loss is multiplied by its cost."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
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
