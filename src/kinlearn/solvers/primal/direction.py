"""The Newton direction, by conjugate gradients.

The preconditioner is the Hessian's diagonal for as long as that is the cheaper way, and then a
Cholesky factor for each output: of the exact Hessian, or of one drawn from a sample of the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import cho_solve

from kinlearn.data.arrays import Floats, Indices
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.losses import Derivatives
from kinlearn.stopping import Deadline

# Factors this large take under a second, which keeps Ctrl-C prompt.
FACTOR_BYTES = 200e6
FLOPS_PER_NANOSECOND = 40
MOST_ITERATIONS = 500


def suits_a_batch(design: Design, outputs: int) -> bool:
    """Tell whether each output's work is so little that Python's own time would outweigh it."""
    size = design.rows.shape[0] * design.width
    return not design.is_sparse and size * design.width < 3e6 and outputs * size < 4e6


@dataclass(frozen=True)
class Direction:
    """A change in the weights, the change that it makes to the scores, and what it promises."""

    weights: Floats
    scores: Floats
    decrement: float


@dataclass(frozen=True)
class Hessian:
    """diag(ridge) + Xᵀ curvature X."""

    design: Design
    derivatives: Derivatives
    ridge: Floats

    def is_small(self) -> bool:
        return len(self.ridge) > 1 and suits_a_batch(self.design, len(self.ridge))

    def factor_cost(self) -> float:
        """Return what factorising costs, counted in iterations of conjugate gradients."""
        outputs, width = self.ridge.shape
        if 8 * outputs * width**2 > FACTOR_BYTES:
            return math.inf
        n_rows = min(self._sample_size(), np.count_nonzero(self.derivatives.curvature[0]))
        nanoseconds = outputs * width**2 * (n_rows + width) / FLOPS_PER_NANOSECOND
        return float(nanoseconds / (2 * self.design.pass_cost * max(1, outputs / 3) + 1e5))

    def factored_inverse(self, deadline: Deadline) -> Callable[[Floats], Floats]:
        """Where time runs out first, return the inverse of the diagonal."""
        if self.is_small():
            rows = np.column_stack(
                [self.design.rows, np.full(len(self.design.rows), 1.0 * self.design.intercept)]
            )
            grams = (self.derivatives.curvature[:, None] * rows.T) @ rows
            diagonals = np.einsum("kii->ki", grams)
            diagonals += self.ridge + 1e-12 * diagonals
            units = 1 / np.sqrt(diagonals)
            inverses = np.linalg.inv(units[:, :, None] * grams * units[:, None])
            return lambda rows: units * (inverses @ (units * rows)[:, :, None])[:, :, 0]
        solvers = list[Callable[[Floats], Floats]]()
        for curvature, ridge in zip(self.derivatives.curvature, self.ridge, strict=True):
            gram = self.design.gram(*_sample(curvature, self._sample_size()), deadline)
            if gram is None or (solvers and deadline.passed()):
                return self.diagonal_inverse()
            solvers.append(partial(cho_solve, (_cholesky(gram, ridge), False), check_finite=False))
        return lambda rows: np.array([solve(row) for solve, row in zip(solvers, rows, strict=True)])

    def diagonal_inverse(self) -> Callable[[Floats], Floats]:
        # With more columns than rows most eigenvalues equal the ridge, and the whole diagonal
        # would scatter them (Hsia, Chiang and Lin, 2018).
        diagonal = self.ridge + 0.01 * self.design.diagonal(self.derivatives.curvature)
        return lambda rows: rows / diagonal

    def _sample_size(self) -> int:
        """As many rows as can be multiplied out in the time of an iteration or two."""
        width = self.design.width
        affordable = self.design.rows.shape[0] / (5 + width / FLOPS_PER_NANOSECOND)
        return int(max(affordable, 8 * width, 4096))


class DirectionFinder:
    """Finds the successive directions of one problem."""

    def __init__(self, design: Design, deadline: Deadline) -> None:
        self.design = design
        self.deadline = deadline
        self.diagonal_suffices = True

    def find(self, derivatives: Derivatives, ridge: Floats, gradient: Floats) -> Direction:
        """Iterate on just the rows that bend the loss, and the weights that these touch."""
        # An intercept that nothing bends is sent one unit downhill.
        ridge, flat = ridge.copy(), ridge[:, -1] == 0
        ridge[flat, -1] = np.where(gradient[flat, -1], np.abs(gradient[flat, -1]), 1.0)
        curved = np.flatnonzero(derivatives.curvature.any(axis=0))
        if not self.design.part_pays(len(curved)):
            return self._solve(Hessian(self.design, derivatives, ridge), gradient)
        part, touched = self.design.part(curved)
        hessian = Hessian(part, derivatives.take(curved), ridge[:, touched])
        weights = _balanced(derivatives, -gradient / ridge)
        weights[:, touched] = self._solve(hessian, gradient[:, touched]).weights
        return Direction(weights, self.design.scores(weights), -float(np.vdot(gradient, weights)))

    def _solve(self, hessian: Hessian, gradient: Floats) -> Direction:
        """Try the diagonal until it has cost as much as a factor would."""
        price = hessian.factor_cost()
        if math.isinf(price) or (price > 10 and self.diagonal_suffices and not hessian.is_small()):
            patience = int(min(price, MOST_ITERATIONS))
            direction, solved = self._iterate(
                hessian, hessian.diagonal_inverse(), gradient, patience
            )
            if solved or price > MOST_ITERATIONS or self.deadline.passed():
                return direction
            self.diagonal_suffices = False
        inverse = hessian.factored_inverse(self.deadline)
        return self._iterate(hessian, inverse, gradient, MOST_ITERATIONS)[0]

    def _iterate(
        self, hessian: Hessian, inverse: Callable[[Floats], Floats], gradient: Floats, limit: int
    ) -> tuple[Direction, bool]:
        """Solve to a tenth of the first residual, and say whether that took under `limit` steps."""
        weights, scores = np.zeros_like(gradient), np.zeros_like(hessian.derivatives.slopes)
        balanced = partial(_balanced, hessian.derivatives)
        residual = balanced(-gradient)
        heading = balanced(inverse(residual))
        size = first_size = np.vdot(residual, heading)
        for _ in range(limit):
            change = hessian.design.scores(heading)
            bent = hessian.derivatives.bend(change)
            curvature = np.vdot(heading, hessian.ridge * heading) + np.vdot(change, bent)
            if curvature <= 0:
                break
            length = size / curvature
            weights += length * heading
            scores += length * change
            residual -= length * balanced(hessian.ridge * heading + hessian.design.combine(bent))
            guess = balanced(inverse(residual))
            size, last_size = np.vdot(residual, guess), size
            if size <= 0.01 * first_size or self.deadline.passed():
                break
            heading = guess + size / last_size * heading
        direction = Direction(weights, scores, -float(np.vdot(gradient, weights)))
        return direction, bool(size <= 0.01 * first_size)


def _balanced(derivatives: Derivatives, weights: Floats) -> Floats:
    return weights - weights.mean(axis=0) if derivatives.competing else weights


def _sample(curvature: Floats, size: int) -> tuple[Indices, Floats]:
    """Pick about `size` rows in proportion to their curvature, and weight them to stand for all."""
    ids = np.flatnonzero(curvature > 0)
    if len(ids) <= size:
        return ids, curvature[ids]
    share = curvature.sum() / size
    ids = np.flatnonzero(curvature > share * np.random.default_rng(0).random(len(curvature)))
    return ids, np.maximum(curvature[ids], share)


def _cholesky(gram: Floats, ridge: Floats) -> Floats:
    """Return the upper factor of gram + diag(ridge), lifted just enough to outweigh rounding."""
    diagonal = gram.diagonal() + ridge
    for lift in (0, 1e-14, 1e-11, 1e-8, 1e-5):
        np.fill_diagonal(gram, diagonal * (1 + lift))
        try:
            return np.asarray(np.linalg.cholesky(gram).T, np.float64)
        except np.linalg.LinAlgError:
            continue
    raise FloatingPointError("the Hessian has no Cholesky factor")
