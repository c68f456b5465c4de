"""Preconditioned conjugate gradients, restarted from the float64 residual until that is small."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.solvers.ridge.system import RidgeSystem, dots, relative_size
from kinlearn.stopping import Stop

Inverse: TypeAlias = Callable[[Floats], Floats]

# The most that products in a lower precision are trusted to shrink a residual by.
_APPROXIMATE_GAIN = 1e-5
# A restart that shrinks the residual by less than this has met the rounding of the products.
_LEAST_GAIN = 4


class Refinement:
    """One attempt on centred targets. `coef` is always the latest iterate, however it ends."""

    def __init__(self, system: RidgeSystem, targets: Floats) -> None:
        self._system, self._targets = system, targets
        self.coef, self.misses, self.steps = np.zeros_like(targets), targets, 0

    @property
    def residual(self) -> float:
        """The relative size of `misses`, which is targets - matrix coef, less the intercept."""
        return relative_size(self._system.centred(self.misses), self._targets)

    def take(self, coef: Floats) -> None:
        """Move to these coefficients, and measure them in float64."""
        self.coef = coef
        self.misses = self._targets - self._system.times(coef)

    def run(self, inverse: Inverse, tol: float, limit: int, *, exact: bool) -> Stop:
        """Take at most `limit` steps. Unless `exact`, products start in a lower precision."""
        inverse = _balanced(inverse, len(self.coef)) if self._system.intercept else inverse
        before = 1.0
        while True:
            goal = max(0.7 * tol / before, 0 if exact else _APPROXIMATE_GAIN)
            product = self._descend(inverse, goal, limit, exact=exact)
            if exact and self.steps == 1:
                self.misses = self._targets - product
            else:
                self.take(self.coef)
            if (residual := self.residual) <= tol:
                return Stop.CONVERGED
            if self.steps >= limit:
                return Stop.MAX_ITER
            if not residual < before / _LEAST_GAIN:
                if exact or residual == np.inf:
                    return Stop.STALLED
                exact = True
            before = residual

    def _descend(self, inverse: Inverse, goal: float, limit: int, *, exact: bool) -> Floats:
        """Shrink the residual by `goal`, and return the product of the last step taken."""
        residual = first = self._system.centred(self.misses)
        heading = guess = _finite(inverse(residual))
        while True:
            bent, size = self._system.times(heading, exact=exact), dots(residual, guess)
            curvature = dots(heading, bent)
            is_indefinite = (curvature < 0).any()
            if is_indefinite and exact:
                raise np.linalg.LinAlgError("the matrix is not positive definite")
            length = size / np.where(curvature > 0, curvature, np.inf)
            self.coef, self.steps = self.coef + length * heading, self.steps + 1
            residual = self._system.centred(residual - length * bent)
            if relative_size(residual, first) <= goal or self.steps >= limit or is_indefinite:
                return np.asarray(length * bent)
            guess = _finite(inverse(residual))
            # Polak and Ribière's form tolerates rounding in the preconditioner and the products.
            turn = length * dots(guess, bent) / np.where(size > 0, size, np.inf)
            heading = guess - turn * heading


def _balanced(inverse: Inverse, n: int) -> Inverse:
    """Return the inverse among vectors that add up to 0, which ignores a constant in its input."""
    of_ones = _finite(inverse(np.ones((n, 1))))
    if not of_ones.sum() > 0:
        raise np.linalg.LinAlgError("the preconditioner is not positive definite")
    shares = of_ones / of_ones.sum()

    def balanced(vectors: Floats) -> Floats:
        solved = inverse(vectors)
        return np.asarray(solved - shares * solved.sum(axis=0))

    return balanced


def _finite(vectors: Floats) -> Floats:
    if not np.isfinite(vectors).all():
        raise np.linalg.LinAlgError("the preconditioner has overflowed")
    return vectors
