"""Dual coordinate descent (Hsieh and others, 2008), which suits sparse rows such as text.

There the rows are nearly at right angles, so one variable at a time converges in a few dozen
passes. The free intercept asks that the variables add up to 0, which an augmented Lagrangian brings
about. Where the passes gain too slowly, Newton's method goes on from their weights.
"""

import numpy as np

from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.rows import squared_norms
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.losses import Box
from kinlearn.solvers.primal.newton import Iterate, PrimalStopping, target_gap

_STIFFNESS = 0.03  # of the intercept, as a share of a row's squared length
# A round ends when a pass gains this many times less than its first, or after so many passes.
_ROUND_GAIN, _MOST_PASSES = 100, 20
# It gives up if this many rounds have not lowered the gap by this many times.
_PATIENCE, _LEAST_GAIN = 3, 4
# Newton's last step squares its error, so to be as near the optimum this aims lower.
_MARGIN = 10


class Coordinates:
    """Sparse rows, made ready once for any number of losses."""

    def __init__(self, design: Design) -> None:
        self._design, rows = design, design.rows
        offsets = rows.indptr.astype(np.int64)
        features = np.ascontiguousarray(rows.indices, np.int32)
        self._matrix = loops.SparseMatrix(
            offsets, features, np.ascontiguousarray(rows.data), rows.shape[1]
        )
        self._norms = squared_norms(rows)
        self._stiffness = design.intercept * _STIFFNESS * float(self._norms.mean())

    def descend(self, start: Iterate, stopping: PrimalStopping) -> Iterate:
        """Go on from a constant model until the duality gap is closed, or progress is slow."""
        loss, weights, random = start.loss, start.weights.copy(), np.random.default_rng(0)
        if (box := loss.box()) is None:
            return start
        coef, gaps = np.zeros(len(box.target)), list[float]()
        baseline, active = loss.value(np.full((1, len(coef)), weights[0, -1])), np.arange(len(coef))
        while True:
            self._round(box, active, coef, weights[0], random, passes=_MOST_PASSES if gaps else 3)
            scores = self._design.scores(weights)
            value, misses = loss.value(scores), box.target - scores[0]
            imbalance = self._design.intercept * abs(coef.sum()) * (1 + abs(weights[0, -1]))
            gaps.append(value - np.sum(coef * misses - box.conjugate(coef)) + imbalance)
            objective = value + np.sum(weights[0, :-1] ** 2) / 2
            goal = target_gap(objective, baseline, stopping.tol)
            is_slow = len(gaps) > _PATIENCE and gaps[-1] > gaps[-1 - _PATIENCE] / _LEAST_GAIN
            is_over = len(gaps) >= stopping.max_iter or stopping.deadline.passed()
            if gaps[-1] <= goal / _MARGIN or is_slow or is_over:
                kept = weights if objective < baseline else start.weights
                return Iterate(kept, loss, len(gaps), bool(gaps[-1] <= goal))
            active = _unsettled(box, coef, misses)

    def _round(
        self,
        box: Box,
        active: Indices,
        coef: Floats,
        weights: Floats,
        random: np.random.Generator,
        passes: int,
    ) -> None:
        terms = box.target, box.lower, box.upper, box.softness, self._norms, box.epsilon
        gains = list[float]()
        while len(gains) < passes and not (gains and gains[-1] <= gains[0] / _ROUND_GAIN):
            order = random.permutation(active)
            gains.append(
                loops.descend_coordinates(
                    self._matrix, order, *terms, self._stiffness, coef, weights
                )
            )
            weights[-1] += self._stiffness * coef.sum()


def _unsettled(box: Box, coef: Floats, misses: Floats) -> Indices:
    """Return the variables that are free, or that a typical further change could set free."""
    slopes = misses - box.softness * coef
    rise = np.where(
        coef < box.upper, slopes - np.where(coef >= 0, box.epsilon, -box.epsilon), -np.inf
    )
    fall = np.where(
        coef > box.lower, slopes - np.where(coef > 0, box.epsilon, -box.epsilon), np.inf
    )
    urge = np.maximum(rise, -fall)
    return (
        np.flatnonzero(urge >= -2 * np.sqrt(np.mean(urge[urge > 0] ** 2)))
        if (urge > 0).any()
        else np.arange(len(coef))
    )
