"""What the dual solver takes and gives. Any number of problems are stored end to end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists, offsets_of
from kinlearn.stopping import Stop


@dataclass(frozen=True)
class Fitted:
    """K c at each variable, to within `error`."""

    values: Floats
    error: Floats

    def __getitem__(self, variables: slice) -> "Fitted":
        return Fitted(self.values[variables], self.error[variables])

    @staticmethod
    def joined(parts: Sequence["Fitted | None"]) -> "Fitted | None":
        known = [(part.values, part.error) for part in parts if part]
        is_whole = len(known) == len(parts)
        return Fitted(*map(np.concatenate, zip(*known, strict=True))) if is_whole else None


@dataclass(frozen=True)
class DualProblems:
    """Minimise ½ cᵀ K c - targetᵀ c + epsilon Σ |c|, for lower <= c <= upper and Σ c = Σ start.

    A problem has `n_sides` lists in `sides`, one or two, and the sum is kept in each. These give
    the row of the kernel matrix K that each variable belongs to. A coefficient carries its own
    sign, so the machine is f(x) = Σ cᵢ K(x, row of i) + intercept. `start` is feasible, and a warm
    start is just another one, with its `fitted` values if those are known.
    """

    sides: RowLists
    target: Floats
    lower: Floats
    upper: Floats
    start: Floats
    epsilon: float = 0.0
    n_sides: int = 1
    fitted: Fitted | None = None

    @staticmethod
    def joined(parts: Sequence["DualProblems"]) -> "DualProblems":
        """Join problems that share their `epsilon` and their number of sides."""
        if len(parts) == 1:
            return parts[0]
        target, lower, upper, start = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("target", "lower", "upper", "start")
        )
        sides, first = RowLists.joined([part.sides for part in parts]), parts[0]
        fitted = Fitted.joined([part.fitted for part in parts])
        return DualProblems(
            sides, target, lower, upper, start, first.epsilon, first.n_sides, fitted
        )

    @cached_property
    def rows(self) -> RowLists:
        """A list for each problem."""
        return self.sides.merged(self.n_sides)

    def __len__(self) -> int:
        return len(self.rows)

    def between(self, first: int, end: int) -> "DualProblems":
        sides, own = self.sides.between(self.n_sides * first, self.n_sides * end)
        arrays = self.target[own], self.lower[own], self.upper[own], self.start[own]
        fitted = self.fitted and self.fitted[own]
        return DualProblems(sides, *arrays, self.epsilon, self.n_sides, fitted)


@dataclass(frozen=True)
class Solutions:
    """Each problem's rows whose coefficients are not zero, and how near to optimal those are.

    `levels` has the intercept that each side calls for. A violation is the gap of the most
    violating pair, in float64. `sizes` counts each problem's variables, and `places` are those of
    the support among them.
    """

    support: RowLists
    coef: Floats
    places: Indices
    sizes: Indices
    levels: Floats
    violations: Floats
    steps: Indices
    stops: Indices
    fitted: Fitted | None = None

    @staticmethod
    def joined(parts: Sequence["Solutions"]) -> "Solutions":
        if len(parts) == 1:
            return parts[0]
        names = "coef", "places", "sizes", "levels", "violations", "steps", "stops"
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        support = RowLists.joined([part.support for part in parts])
        return Solutions(support, **arrays, fitted=Fitted.joined([part.fitted for part in parts]))

    def __len__(self) -> int:
        return len(self.support)

    @property
    def intercepts(self) -> Floats:
        intercepts: Floats = self.levels.mean(axis=1)
        return intercepts

    @property
    def stop(self) -> Stop:
        """Why the worst of them ended."""
        return Stop(self.stops.max())

    def as_starts(
        self, problems: Iterable[DualProblems], growth: float = 1.0
    ) -> Iterator[DualProblems]:
        """Start the same problems from here, with bounds that have grown by a factor.

        Coefficients at a bound tend to follow it, and free ones to stay. Their sum must be kept, so
        all of a problem's coefficients do as most of them would.
        """
        first = 0
        for some in problems:
            own, rows = self.between(first, first := first + len(some)), some.rows
            start = np.zeros(len(some.start))
            start[own.support.spread(rows.offsets[:-1]) + own.places] = own.coef
            grown = _snapped(growth * start, some)
            n_bounded = rows.count((start != 0) & ((grown == some.lower) | (grown == some.upper)))
            grows = rows.spread((2 * n_bounded >= own.support.sizes) | (growth < 1))
            factors, fitted = np.where(grows, growth, 1.0), own.fitted
            fitted = fitted and Fitted(factors * fitted.values, factors * fitted.error)
            yield replace(some, start=np.where(grows, grown, start), fitted=fitted)

    def between(self, first: int, end: int) -> "Solutions":
        (support, own), run = self.support.between(first, end), slice(first, end)
        offsets = offsets_of(self.sizes[:end])
        fitted = self.fitted and self.fitted[offsets[first] : offsets[end]]
        ends = self.levels[run], self.violations[run], self.steps[run], self.stops[run]
        return Solutions(support, self.coef[own], self.places[own], self.sizes[run], *ends, fitted)


def _snapped(coef: Floats, problems: DualProblems) -> Floats:
    """Put at its bound each coefficient that only rounding keeps from it."""
    for bound in (problems.lower, problems.upper):
        coef = np.where(np.abs(coef - bound) <= 1e-14 * np.abs(bound), bound, coef)
    return coef


def filled(lists: RowLists, room: Floats, totals: Floats) -> Floats:
    """Share each list's total among its entries, filling each in turn as far as its `room`."""
    before = np.append(0, room.cumsum())
    left = lists.spread(totals + before[lists.offsets[:-1]]) - before[:-1]
    # What only rounding leaves over, or short, would be a free variable.
    slack = 1e-9 * np.minimum(room, lists.spread(totals))
    return np.where(left >= room - slack, room, np.where(left > slack, left, 0.0))
