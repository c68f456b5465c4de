"""The losses that have corners: the hinge, and the tube of support vector regression."""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Flags, Floats
from kinlearn.solvers.primal.losses import Box, Derivatives, Loss


@dataclass(frozen=True)
class Cornered(Loss):
    """max(0, shortfall), or its square, through an augmented Lagrangian.

    The stand-in is the largest, over a row's dual variable a, of

        a * shortfall - conjugate(a) - (a - anchor)² / (2 * stiffness).

    It has a slope everywhere, and once the anchors are the optimal duals it has the same minimiser
    as the loss, at any stiffness. The square needs it only where the margin is nearly hard.
    """

    _: KW_ONLY
    squared: bool
    anchors: Floats | float = 0.0
    stiffness: float = math.inf

    def value(self, scores: Floats) -> float:
        return float(np.sum(self.costs * self._losses(self._settled_shortfalls(scores))))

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

    @abstractmethod
    def _shortfalls(self, scores: Floats) -> Floats: ...

    def _curvature(self, duals: Floats) -> Floats:
        return self._gain * self.costs * ((duals > 0) & (duals < self._ceiling))

    def _boxed(
        self, target: Floats, may_rise: Flags | bool, may_fall: Flags | bool, epsilon: float
    ) -> Box:
        most = np.where(self.costs > 0, self._ceiling, 0.0) * self.costs
        lower, upper = np.where(may_fall, -most, 0.0), np.where(may_rise, most, 0.0)
        return Box(
            target, lower, upper, self.squared / (2 * self.costs + (self.costs == 0)), epsilon
        )

    def _duals(self, scores: Floats) -> Floats:
        pushed = self.anchors / self.stiffness + self._shortfalls(scores)
        return np.clip(self._gain * pushed, 0, self._ceiling)

    def _settled_shortfalls(self, scores: Floats) -> Floats:
        """A row within rounding of the margin is on it, however much a shortfall costs."""
        shortfalls = self._shortfalls(scores)
        return shortfalls * (np.abs(shortfalls) > 1e-12)

    def _losses(self, shortfalls: Floats) -> Floats:
        return np.maximum(shortfalls, 0) ** (2 if self.squared else 1)


@dataclass(frozen=True)
class Hinge(Cornered):
    """The shortfall is 1 - sign * score. `signs` may have a row for each of several machines."""

    signs: Floats

    def differentiate(self, scores: Floats) -> Derivatives:
        duals = self._duals(scores)
        return Derivatives(-self.signs * self.costs * duals, self._curvature(duals))

    def best_constant(self) -> Floats:
        lean: Floats = np.average(np.atleast_2d(self.signs), axis=1, weights=self.costs)
        return lean if self.squared else np.sign(lean.round(9))

    def box(self) -> Box:
        return self._boxed(self.signs, self.signs > 0, self.signs < 0, 0.0)

    def _shortfalls(self, scores: Floats) -> Floats:
        return 1 - self.signs * scores


@dataclass(frozen=True)
class Tube(Cornered):
    """A row has two shortfalls: how far its score is over `epsilon` below its target, and above."""

    targets: Floats
    epsilon: float

    def differentiate(self, scores: Floats) -> Derivatives:
        duals = self._duals(scores)
        return Derivatives(
            self.costs * (duals[1:] - duals[:1]), self._curvature(duals).sum(axis=0)[None]
        )

    def best_constant(self) -> Floats:
        """Bisect for the level at which the two sides pull equally."""
        low, high = self.targets.min(), self.targets.max()
        for _ in range(30):
            below, above = np.maximum(self._shortfalls(np.array([[middle := (low + high) / 2]])), 0)
            pull = self.costs @ (below - above if self.squared else np.sign(below) - np.sign(above))
            if pull == 0:
                break
            low, high = (middle, high) if pull > 0 else (low, middle)
        return np.array([middle])

    def box(self) -> Box:
        return self._boxed(self.targets, True, True, self.epsilon)

    def _shortfalls(self, scores: Floats) -> Floats:
        misses = self.targets - scores
        return np.concatenate([misses, -misses]) - self.epsilon
