"""The outer loop. Shrinking and working sets are the same move: improve a part, and absorb it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinlearn.backends.protocol import KernelOperator
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.solvers.dual.batch import Batch, Slopes
from kinlearn.solvers.dual.stopping import Ledger

# A batch shrinks once no more than this share of it could be in a violating pair.
_SHRINK_TO = 0.7

# A part is only a guess at what matters, so it is left once its violation is this much smaller.
_SHRUNK_GAIN = 100
_WORKING_GAIN = 4
_QUIET_WORKING_GAIN = 16  # where few variables are free, so that pair updates are few too

# A part's matrix is worth holding if this share of its variables are free, since those move again
# and again.
_HELD_FROM_FREE = 1 / 4

# In a problem this small, most variables will move.
_FEW = 128

# A round may take this many pair updates for each variable, and small ones take enough for about
# this many score updates, so that Python's share of the time stays small.
_STEPS_PER_VARIABLE = 8
_LEAST_ROUND = 10**7
_LONGEST_ROUND = 2**32  # also in score updates, so that the deadline is seen within seconds

# Roundings mostly cancel, so the error of a score is about this share of its bound.
LIKELY_ERROR = 1 / 2000


@dataclass(frozen=True)
class Descent:
    """Brings batches nearer to their optimum, with kernel values of one precision.

    `noise` adds up the likely error in each problem's scores. A violation smaller than that cannot
    be removed, so it is not pursued. `is_held` says that `values` has the batch's whole matrix.
    """

    values: KernelOperator
    ledger: Ledger
    noise: Floats
    is_held: bool = False

    @classmethod
    def of(cls, values: KernelOperator, ledger: Ledger) -> "Descent":
        """Return a descent for scores that are fresh."""
        return cls(values, ledger, np.zeros(len(ledger.sizes)))

    def uncached(self) -> "Descent":
        return replace(self, values=self.values.uncached())

    def run(self, batch: Batch, goals: Floats) -> None:
        """Go on until each problem's violation is at most its goal, or it can go no further."""
        standing = batch.sides.zeros()
        moving = np.ones(len(goals), bool)
        while True:
            slopes = batch.slopes()
            violation, goals = slopes.violation, np.maximum(goals, self.noise)
            unsolved = (violation > goals) & moving & (self.ledger.left() > 0)
            if not unsolved.any():
                return
            self.ledger.report(violation, unsolved)
            steps = self.ledger.steps
            active = self._active(batch, slopes, unsolved)
            if active is None:
                self._work(batch, slopes, unsolved, goals, standing)
            else:
                self.improve(batch, active, goals, np.maximum(goals, violation / _SHRUNK_GAIN))
            moving &= self.ledger.steps > steps

    def improve(self, batch: Batch, places: Indices, goals: Floats, loose: Floats) -> None:
        """Solve a part to `loose`, or to `goals` if its matrix is held, and absorb it."""
        part = batch.part(places)
        with self.holding(part, goals) as descent:
            descent.run(part, goals if descent.is_held else loose)
        batch.absorb(part, places, self.values)

    @contextmanager
    def holding(self, batch: Batch, goals: Floats) -> Iterator["Descent"]:
        """Lend a descent that has the batch's matrix in memory, if that pays, or else this one."""
        n_free = batch.rows.count(batch.free()).sum()
        if n_free < _HELD_FROM_FREE * len(batch.coef) or not self.ledger.left().any():
            yield self
            return
        # Working sets would compute each value about once for every digit that is to be gained.
        digits = np.log10((batch.slopes().violation / goals).max(initial=1))
        with self.values.holding(batch.rows, digits) as values:
            yield self if values is self.values else replace(self, values=values, is_held=True)

    @cached_property
    def _working_sizes(self) -> Indices:
        return self.values.working_sizes(self.ledger.sizes)

    def _active(self, batch: Batch, slopes: Slopes, unsolved: Flags) -> Indices | None:
        """Return the variables that are in some violating pair, if it is time to shrink to them."""
        if self.is_held or not (self.ledger.stopping.shrinking and self.ledger.steps.any()):
            return None
        unsolved = batch.by_side(unsolved)
        top = batch.sides.spread(np.where(unsolved, slopes.top, -np.inf))
        bottom = batch.sides.spread(np.where(unsolved, slopes.bottom, np.inf))
        active = (slopes.rise > bottom) | (slopes.fall < top)
        is_few = batch.sides.count(active).sum() < _SHRINK_TO * len(active)
        return batch.sides.places(active) if is_few else None

    def _work(
        self, batch: Batch, slopes: Slopes, unsolved: Flags, goals: Floats, standing: Floats
    ) -> None:
        """Run the pair loop on a working set of each unsolved problem.

        `standing` ranks the free variables of the last working set: 2 for a newcomer, else 1.
        """
        whole = self._fits_whole(batch)
        if whole.all():
            is_free = 2 * batch.rows.count(batch.free()).sum() > len(batch.coef)
            self._update_pairs(
                batch, unsolved, goals, eager=bool(is_free or batch.rows.sizes.max() <= _FEW)
            )
            return
        places = batch.sides.places(self._choose(batch, slopes, unsolved, whole, standing))
        part = batch.part(places)
        busy = bool(5 * batch.rows.count(standing > 0).sum() > len(places))
        gain = _WORKING_GAIN if busy else _QUIET_WORKING_GAIN
        goals = np.where(whole, goals, np.maximum(goals, slopes.violation / gain))
        self._update_pairs(part, unsolved, goals, eager=busy)
        batch.absorb(part, places, self.values)
        free = places[part.sides.places(part.free())]
        ranks = 2 - standing[free].clip(max=1)
        standing[:] = 0
        standing[free] = ranks

    def _fits_whole(self, batch: Batch) -> Flags:
        """Tell which problems go to the pair loop whole."""
        fits = batch.rows.sizes <= self.values.largest_block
        if self.values.is_cached and fits.any():
            # What the pair loop computes is lost. So costly rows, until they have moved and are in
            # the cache, go to it a few at a time.
            fits &= batch.rows.count(batch.coef == 0) <= self._working_sizes
        return fits

    def _choose(
        self, batch: Batch, slopes: Slopes, unsolved: Flags, whole: Flags, standing: Floats
    ) -> Flags:
        """Keep up to half of the last working set, and add the worst violators from each side."""
        sides = batch.sides
        quotas = batch.by_side(self._working_sizes // batch.n_sides * (unsolved & ~whole))
        chosen: Flags = sides.zeros("bool") | batch.rows.spread(unsolved & whole)
        sides.mark_extremes(standing, 1, np.zeros(len(quotas)), quotas // 2, chosen)
        room = quotas - batch.sides.count(chosen)
        sides.mark_extremes(slopes.rise, 1, slopes.bottom, room // 2, chosen)
        sides.mark_extremes(slopes.fall, -1, slopes.top, room // 2, chosen)
        return chosen

    def _update_pairs(self, batch: Batch, unsolved: Flags, goals: Floats, eager: bool) -> None:
        sizes = batch.rows.sizes + 1
        most = np.maximum(_STEPS_PER_VARIABLE * sizes, _LEAST_ROUND // sizes)
        # Rounds lengthen on a slow problem, which lets the pair loop afford its Newton step.
        most = np.maximum(most, np.minimum(self.ledger.steps // 2, 32 * most))
        most = np.minimum(most, _LONGEST_ROUND // sizes)
        most = np.minimum(most, self.ledger.left()) * unsolved
        # The pair loop aims a little lower, since it measures the violation in its own precision.
        moves = batch.update_pairs(self.values, 0.99 * goals, most, eager)
        self.ledger.charge(moves.steps)
        self.noise[:] += moves.travel * (self.values.typical_error * LIKELY_ERROR)
