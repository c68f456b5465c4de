"""A start from coarse kernel values, which take a half or a quarter of the time.

Most of a fit goes on finding which rows matter, and that needs few digits. The rows near the margin
are then solved in the usual precision, and the others are scored only once, at the end.
"""

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator
from kinlearn.data.arrays import Flags, Floats
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.descent import Descent
from kinlearn.solvers.dual.problem import DualProblems
from kinlearn.solvers.dual.stopping import Ledger
from kinlearn.solvers.dual.subsample_start import subsample_start

_COARSE_FROM_VARIABLES = 3000
# If every coefficient were at its bound, the errors of a score could be this share of the targets'
# range.
_MOST_NOISE = 0.45
_COARSE_GAIN = 20  # how many times the violation is to fall
# A row is near the margin if it is within this many times the typical error of a coarse score.
_NEAR = 3.0
_PROBES = 256


def coarse_start(
    gram: Gram, problems: DualProblems, values: KernelOperator, ledger: Ledger, goals: Floats
) -> Batch | None:
    """Return the problems all but solved, with scores in `values`, or None if that does not pay."""
    rows, target = problems.rows, problems.target
    if problems.start.any() or rows.sizes.max() < _COARSE_FROM_VARIABLES:
        return None
    bounds = np.maximum(problems.upper, -problems.lower)
    walk = np.sqrt(rows.reduce(np.add, bounds**2, 0.0).max())
    if not (coarse := gram.coarse(_MOST_NOISE * np.ptp(target) / walk)):
        return None

    batch, fine = Batch.starting(problems, coarse), values.uncached()
    loose = np.maximum(goals, batch.slopes().violation / _COARSE_GAIN)
    descent = Descent(coarse, ledger, np.zeros(len(goals)))
    subsample_start(descent, batch, loose)
    descent.run(batch, loose)

    near = _near_margin(batch, _NEAR * _typical_error(batch, target, fine))
    batch.rescore(near, target, fine)
    part = batch.part(places := near.nonzero()[0])
    Descent(fine, ledger, np.zeros(len(goals))).run(part, goals)
    batch.coef[places], batch.score[places], batch.error[places] = part.coef, part.score, part.error
    batch.rescore(~near, target, fine)
    return batch


def _typical_error(batch: Batch, target: Floats, fine: KernelOperator) -> float:
    """Measure the spread of the coarse scores' errors. Their mean only moves the intercept."""
    probes = np.arange(0, len(target), 1 + len(target) // (_PROBES + 16 * len(batch.rows)))
    support, own = batch.coef.nonzero()[0], batch.rows.take(probes)
    sums = fine.sums(batch.rows.take(support), batch.coef[support], own)
    errors = target[probes] - sums - batch.score[probes]
    return float(np.std(errors - own.spread(own.reduce(np.add, errors, 0.0) / own.sizes.clip(1))))


def _near_margin(batch: Batch, distance: float) -> Flags:
    slopes, sides = batch.slopes(), batch.sides
    could_rise = slopes.rise + distance > sides.spread(np.minimum(slopes.top, slopes.bottom))
    could_fall = slopes.fall - distance < sides.spread(np.maximum(slopes.top, slopes.bottom))
    return could_rise | could_fall
