"""The variables of several problems, and any part of them that is worked on alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinlearn.backends.cpu import loops
from kinlearn.backends.protocol import KernelOperator, Variables
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.solvers.dual.problem import DualProblem


@dataclass(frozen=True)
class Slopes:
    """How fast the objective falls as each variable rises, and grows as it falls.

    These are infinite where a bound is in the way. `top` is each problem's highest rise and
    `bottom` its lowest fall. At the optimum, `top <= bottom`.
    """

    rise: Floats
    fall: Floats
    top: Floats
    bottom: Floats

    @property
    def violation(self) -> Floats:
        return self.top - self.bottom


@dataclass(frozen=True)
class Moves:
    """Each problem's pair updates, and Σ |change| error over its variables."""

    steps: Indices
    travel: Floats


@dataclass(frozen=True)
class Batch(Variables):
    """Variables whose scores are right to within `error`."""

    error: Floats

    @classmethod
    def starting(cls, problems: Sequence[DualProblem], values: KernelOperator) -> "Batch":
        """Return the variables of `problems` at their start."""
        offsets = np.cumsum([0, *(len(problem.rows) for problem in problems)])
        ids, lower, upper, start, target = (
            np.concatenate([getattr(problem, name) for problem in problems])
            for name in ("rows", "lower", "upper", "start", "target")
        )
        error, epsilon = np.zeros(len(ids)), problems[0].epsilon
        batch = cls(RowLists(offsets, ids), lower, upper, start, target, epsilon, error)
        unknown = start.copy()
        for p, problem in enumerate(problems):
            if problem.fitted:
                own = batch.rows.span(p)
                batch.score[own] -= problem.fitted.values
                batch.error[own], unknown[own] = problem.fitted.error, 0
        batch._follow(batch.rows, unknown, slice(None), batch.rows, values)
        return batch

    def slopes(self) -> Slopes:
        slopes = Slopes(*np.empty((2, len(self.coef))), *np.empty((2, len(self.rows))))
        loops.find_slopes(
            self.rows.offsets, self.score, self.coef, self.lower, self.upper, self.epsilon,
            slopes.rise, slopes.fall, slopes.top, slopes.bottom,
        )  # fmt: skip
        return slopes

    def free(self) -> Flags:
        """Tell which variables are at no bound, nor at the corner of |c|."""
        free: Flags = (self.lower < self.coef) & (self.coef < self.upper) & (self.coef != 0)
        return free

    def part(self, places: Indices) -> "Batch":
        """Return a copy of some variables, to work on while the others are held."""
        arrays = self.lower, self.upper, self.coef, self.score, self.error
        lower, upper, coef, score, error = (array[places] for array in arrays)
        return Batch(self.rows.take(places), lower, upper, coef, score, self.epsilon, error)

    def absorb(self, part: "Batch", places: Indices, values: KernelOperator) -> None:
        """Take back a part, and bring the scores of the other variables up to date."""
        is_other = np.ones(len(self.coef), bool)
        is_other[places] = False
        others = np.flatnonzero(is_other)
        change = part.coef - self.coef[places]
        self._follow(part.rows, change, others, self.rows.take(others), values)
        self.coef[places] = part.coef
        self.score[places] = part.score
        self.error[places] = part.error

    def update_pairs(
        self, values: KernelOperator, goals: Floats, most: Indices, eager: bool
    ) -> Moves:
        """Run the pair loop on every problem, for at most `most` steps."""
        before = self.coef.copy()
        steps = values.update_pairs(self, goals, most, eager)
        travel = _travel(self.rows, self.coef - before, values)
        self.error[:] += values.error[self.rows.ids] * self.rows.spread(travel)
        return Moves(steps, travel)

    def _follow(
        self,
        rows: RowLists,
        change: Floats,
        places: Indices | slice,
        own: RowLists,
        values: KernelOperator,
    ) -> None:
        """Account, in the scores at `places`, for a change in the coefficients of `rows`."""
        moved = (change != 0).nonzero()[0]
        if len(moved) and len(own.ids):
            sources, weights = rows.take(moved), change[moved]
            self.score[places] -= values.sums(sources, weights, own)
            self.error[places] += values.error[own.ids] * own.spread(
                _travel(sources, weights, values)
            )


def _travel(rows: RowLists, change: Floats, values: KernelOperator) -> Floats:
    return rows.reduce(np.add, np.abs(change) * values.error[rows.ids], 0.0)
