"""A start that solves ever larger samples, each from the one before.

From zero, the worst violators are outliers, so early solutions say little about the final one, and
every change must update the scores of all rows. Here a row is scored when it joins the sample, and
is worked on only if it is then near the margin. That needs few digits, so where a back end has
coarse values, they are used until the last step.
"""

from dataclasses import dataclass

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.solvers.dual import margin
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.bulk_move import move_to_bounds
from kinlearn.solvers.dual.descent import Descent
from kinlearn.solvers.dual.problem import DualProblems

# Smaller problems do not repay the stages. Dear values do so sooner.
_LEAST_VARIABLES, _LEAST_COARSE_VARIABLES = 6000, 3000
_FIRST_SAMPLE = 1500
_GROWTH = 2
_SAMPLE_GAIN = 10  # how many times the violation is to fall on a sample

# Beside the violators, the nearest other variables are worked on: these shares of the support.
_SAMPLE_SPARE = 0.15
_FINE_SPARE = 0.35  # where coarse values have solved the whole problem
# Otherwise a row that is missed costs another pass over all the others, so there are two bands.
_INNER_SPARE, _OUTER_SPARE = 1.2, 4
_INNER_GAIN = 30
_SETTLED = 2  # the outer band is finished if it is within this many times the inner goal

# Coarse values are used if, with every coefficient at its bound, the errors of a score would be at
# most this share of the targets' range.
_MOST_NOISE = 0.7
_COARSE_GAIN = 4  # how much further they go, unless the fine values are held
# A row may end on the margin if it is within so many loose goals and coarse errors of it.
_NEAR_GOALS, _NEAR_DEVIATIONS = 2, 1.5
_PROBES = 256


def growing_start(
    gram: Gram, problems: DualProblems, descent: Descent, goals: Floats
) -> Batch | None:
    """Return the problems all but solved, in the values of `descent`, or None if none pays."""
    values, largest = descent.values, problems.rows.sizes.max()
    if problems.start.any() or largest < _LEAST_COARSE_VARIABLES:
        return None
    coarse = None if values.is_exact else gram.coarse(_tolerable_deviation(problems))
    # A cached row costs the same against few rows as against all.
    if coarse is None and (values.is_cached or largest < _LEAST_VARIABLES):
        return None

    steering = descent if coarse is None else Descent.of(coarse, descent.ledger)
    batch = Batch.starting(problems, steering.values)
    loose = np.maximum(goals, batch.slopes().violation / _SAMPLE_GAIN)
    growth = _Growth(batch, batch.sides.put(problems.target), steering, loose)
    levels = growth.solve_samples(_joining_stages(problems))
    if coarse is None:
        growth.finish(levels, goals)
    else:
        growth.refine(levels, descent.uncached(), goals)
    return batch


@dataclass(frozen=True)
class _Growth:
    """`descent` solves the samples, but never to a violation below `loose`."""

    batch: Batch
    target: Floats
    descent: Descent
    loose: Floats

    def solve_samples(self, stages: Indices) -> Floats:
        """Take in the variables stage by stage, score them all, and return each side's level."""
        batch, joins_at = self.batch, self.batch.sides.put(stages)
        members = joins_at == 0
        levels = self._solve(members, None)
        for stage in range(1, stages.max() + 1):
            if not self.descent.ledger.left().any():
                break
            places = batch.sides.places(members | (joins_at == stage))
            sample = batch.part(places)
            sample.rescore(joins_at[places] == stage, self.target[places], self.descent.values)
            batch.put_back(sample, places)
            members[places] = margin.likely_to_move(sample, levels, _SAMPLE_SPARE)
            levels = self._solve(members, levels)
        batch.rescore(~members, self.target, self.descent.values)
        return levels

    def finish(self, levels: Floats, goals: Floats) -> None:
        """Solve a wide band round the margin, its middle first, and update the others once."""
        batch, reach = self.batch, self.loose / 2
        places = batch.sides.places(margin.near(batch, levels, _OUTER_SPARE, reach))
        band = batch.part(places)
        middle = band.sides.places(margin.near(band, levels, _INNER_SPARE, reach))
        loose = np.maximum(goals, band.slopes().violation / _INNER_GAIN)
        self.descent.improve(band, middle, goals, loose)
        # If the middle missed bad violators, the band probably has too, and will be solved anew.
        is_settled = band.slopes().violation <= _SETTLED * loose
        self.descent.run(band, np.where(is_settled, goals, loose))
        batch.absorb(band, places, self.descent.values)

    def refine(self, levels: Floats, fine: Descent, goals: Floats) -> None:
        """Solve the support and the variables near it in fine values, and score the others once."""
        batch, deviation = self.batch, self._deviation_from(fine.values)
        reach = _NEAR_GOALS * self.loose + _NEAR_DEVIATIONS * deviation
        wanted = (batch.coef != 0) | margin.near(batch, levels, _FINE_SPARE, reach)
        part = batch.part(places := batch.sides.places(wanted))
        every, target = ~part.sides.zeros("bool"), self.target[places]
        with fine.holding(part, goals) as held:
            if held.is_held:
                part.rescore(every, target, held.values)
                held.run(part, goals)
        if not held.is_held:
            self.descent.run(part, self.loose / _COARSE_GAIN)
            part.rescore(every, target, fine.values)
            near = margin.near(
                part, margin.levels_of(part), _FINE_SPARE, self.loose / 2 + deviation
            )
            fine.improve(part, part.sides.places(near), goals, goals)
            fine.run(part, goals)
        batch.put_back(part, places)
        batch.rescore(~wanted, self.target, fine.values)

    def _solve(self, members: Flags, levels: Floats | None) -> Floats:
        """Solve some variables, which include the support, and leave the others' scores behind."""
        part = self.batch.part(places := self.batch.sides.places(members))
        goals = np.maximum(self.loose, part.slopes().violation / _SAMPLE_GAIN)
        if levels is not None:
            move_to_bounds(self.descent, part, levels, goals)
        with self.descent.holding(part, self.loose) as held:
            held.run(part, goals)
        # A sample that is cut short may not yet have made up for the move to the bounds.
        if self.descent.ledger.left().all() or part.gain_over(self.batch.part(places)) > 0:
            self.batch.put_back(part, places)
        return margin.levels_of(part)

    def _deviation_from(self, fine: KernelOperator) -> float:
        """Measure the spread of the coarse scores' errors. Their mean only moves the intercept."""
        batch, count = self.batch, len(self.target)
        probes = np.arange(0, count, 1 + count // (_PROBES + 16 * len(batch.rows)))
        support, own = batch.coef.nonzero()[0], batch.rows.take(probes)
        sums = fine.sums(batch.rows.take(support), batch.coef[support], own)
        errors = self.target[probes] - sums - batch.score[probes]
        means = own.reduce(np.add, errors, 0.0) / own.sizes.clip(1)
        return float(np.std(errors - own.spread(means)))


def _tolerable_deviation(problems: DualProblems) -> float:
    """Return how wrong a coarse value may typically be. Errors add up like a random walk."""
    bounds = np.maximum(problems.upper, -problems.lower)
    walk = np.sqrt(problems.rows.reduce(np.add, bounds**2, 0.0).max())
    return float(_MOST_NOISE * np.ptp(problems.target) / walk)


def _joining_stages(problems: DualProblems) -> Indices:
    """Draw the stage at which each variable joins. Small problems are whole from the first."""
    sizes = problems.rows.sizes
    n_stages = np.ceil(np.log(np.maximum(sizes / _FIRST_SAMPLE, 1)) / np.log(_GROWTH))
    ranks = 1 - np.random.default_rng(0).random(sizes.sum())
    stages = problems.rows.spread(n_stages) + np.ceil(np.log(ranks) / np.log(_GROWTH))
    return np.asarray(stages.clip(min=0), np.int64)
