"""The variables of several problems, and any part of them that is worked on alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends.lists import Lists
from kinlearn.backends.protocol import KernelOperator, Variables
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.solvers.dual.problem import DualProblems

_FEW_KNOWN = 32


@dataclass(frozen=True)
class Slopes:
    """How fast the objective falls as each variable rises, and grows as it falls.

    These are infinite where a bound is in the way. `top` is each side's highest rise and
    `bottom` its lowest fall. At the optimum, `top <= bottom`.
    """

    rise: Floats
    fall: Floats
    top: Floats
    bottom: Floats
    violation: Floats  # for each problem, the larger top - bottom of its sides


@dataclass(frozen=True)
class Moves:
    """Each problem's pair updates, and Σ |change| error over its variables."""

    steps: Indices
    travel: Floats


@dataclass(frozen=True)
class Batch(Variables):
    """Variables whose scores are right to within `error`.

    Its arrays are in the memory of its lists, which may be a device's.
    """

    error: Floats
    _known_errors: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def starting(cls, problems: DualProblems, values: KernelOperator) -> "Batch":
        """Return the variables of `problems` at their start."""
        p, known, sides = problems, problems.fitted, values.lists(problems.sides)
        score, coef = sides.put(p.target - known.values if known else p.target), sides.put(p.start)
        error = sides.put(known.error) if known else sides.zeros()
        batch = cls(
            sides, p.n_sides, sides.put(p.lower), sides.put(p.upper), coef, score, p.epsilon, error
        )
        if not known and p.start.any():
            batch.rescore(~sides.zeros("bool"), sides.put(p.target), values)
        return batch

    def in_numpy(self) -> "Batch":
        lower, upper, coef, score, error, ids = map(
            self.sides.get,
            (self.lower, self.upper, self.coef, self.score, self.error, self.sides.ids),
        )
        return Batch(
            Lists(self.sides.offsets, ids),
            self.n_sides,
            lower,
            upper,
            coef,
            score,
            self.epsilon,
            error,
        )

    def slopes(self) -> Slopes:
        rise, fall, top, bottom = self.sides.slopes(
            self.score, self.coef, self.lower, self.upper, self.epsilon
        )
        gaps = top - bottom
        violation = gaps if self.n_sides == 1 else np.maximum(gaps[::2], gaps[1::2])
        return Slopes(rise, fall, top, bottom, violation)

    def by_side(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn a value for each problem into one for each side."""
        return values.repeat(self.n_sides)

    def rescore(self, wanted: Flags, target: Floats, values: KernelOperator) -> None:
        """Compute some scores afresh. Values between wanted support vectors are computed once."""
        rows, coef, in_support = self.rows, self.coef, self.coef != 0
        parts = wanted & in_support, in_support & ~wanted, wanted & ~in_support, in_support
        both, unwanted, others, support = map(rows.places, parts)
        own, used = rows.take(both), rows.take(support)
        sums = values.symmetric_sums(own, coef[both])
        sums += values.sums(rows.take(unwanted), coef[unwanted], own)
        self.score[both] = target[both] - sums
        self.score[others] = target[others] - values.sums(used, coef[support], rows.take(others))
        self.error[wanted] = 0
        if not values.is_exact:
            travel = rows.spread(_travel(used, coef[support], values))
            self.error[:] += wanted * self._errors(values) * travel

    def free(self) -> Flags:
        """Tell which variables are at no bound, nor at the corner of |c|."""
        free: Flags = (self.lower < self.coef) & (self.coef < self.upper) & (self.coef != 0)
        return free

    def gain_over(self, before: "Batch") -> float:
        """Return how far the objectives have fallen in all, since the variables were `before`."""
        smooth = (self.coef - before.coef) * (before.score + self.score) / 2
        return float((smooth - self.epsilon * (abs(self.coef) - abs(before.coef))).sum())

    def part(self, places: Indices) -> "Batch":
        """Return a copy of some variables, to work on while the others are held."""
        arrays = self.lower, self.upper, self.coef, self.score, self.error
        lower, upper, coef, score, error = (array[places] for array in arrays)
        return Batch(
            self.sides.take(places), self.n_sides, lower, upper, coef, score, self.epsilon, error
        )

    def absorb(self, part: "Batch", places: Indices, values: KernelOperator) -> None:
        """Take back a part, and bring the scores of the other variables up to date."""
        change = part.coef - self.coef[places]
        if len(moved := part.rows.places(change != 0)):
            sources, weights = part.rows.take(moved), change[moved]
            self._follow(sources, weights, places, values)
        self.put_back(part, places)

    def put_back(self, part: "Batch", places: Indices) -> None:
        """Take back a part, and leave the scores of the other variables as they were."""
        self.coef[places] = part.coef
        self.score[places] = part.score
        self.error[places] = part.error

    def move(self, places: Indices, change: Floats, values: KernelOperator) -> None:
        """Change some coefficients, and all the scores with them."""
        self.coef[places] += change
        self._follow(self.rows.take(places), change, places[:0], values)

    def update_pairs(
        self, values: KernelOperator, goals: Floats, most: Indices, eager: bool
    ) -> Moves:
        """Run the pair loop on every problem, for at most `most` steps."""
        before = self.coef + 0
        steps = values.update_pairs(self, goals, most, eager)
        errors = self._errors(values)
        travel = self.rows.reduce(np.add, abs(self.coef - before) * errors, 0.0)
        self.error[:] += errors * self.rows.spread(travel)
        return Moves(steps, travel)

    def _follow(
        self, sources: Lists, change: Floats, known: Indices, values: KernelOperator
    ) -> None:
        """Account for a change in some coefficients, in all the scores but those at `known`."""
        others: Indices | slice = slice(None)
        own = self.rows
        # Picking out the others takes longer than a few needless sums.
        if _FEW_KNOWN * len(known) > len(self.coef):
            is_other = ~own.zeros("bool")
            is_other[known] = False
            own = own.take(others := own.places(is_other))
        self.score[others] -= values.sums(sources, change, own)
        self.error[:] += self._errors(values) * self.rows.spread(_travel(sources, change, values))

    def _errors(self, values: KernelOperator) -> Floats:
        """Return the error factor of each variable's row."""
        if self._known_errors.get("values") is not values:
            self._known_errors.update(values=values, errors=values.errors_of(self.rows))
        errors: Floats = self._known_errors["errors"]
        return errors


def _travel(rows: Lists, change: Floats, values: KernelOperator) -> Floats:
    return rows.reduce(np.add, abs(change) * values.errors_of(rows), 0.0)
