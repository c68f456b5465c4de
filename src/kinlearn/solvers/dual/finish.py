"""The float64 finish, which has the last word on every solution."""

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator
from kinlearn.data.arrays import Floats
from kinlearn.data.ragged import RowLists
from kinlearn.solvers.dual.batch import Batch
from kinlearn.solvers.dual.margin import levels_of
from kinlearn.solvers.dual.problem import Fitted, Solutions
from kinlearn.solvers.dual.stopping import Ledger

# A score holds its target, so a sum that is far smaller loses digits there.
_SCORE_ROUNDING = 2.0**-46


def refresh(batch: Batch, target: Floats, gram: Gram, negligible: float) -> None:
    """Recompute in float64 every score that could, within its error, decide the violation."""
    inexact = batch.error > negligible
    if not inexact.any():
        return
    rows, slopes = batch.sides, batch.slopes()
    top = rows.reduce(np.maximum, slopes.rise - batch.error, -np.inf)
    bottom = rows.reduce(np.minimum, slopes.fall + batch.error, np.inf)
    could_be_top = slopes.rise + batch.error >= rows.spread(np.minimum(top, bottom))
    could_be_bottom = slopes.fall - batch.error <= rows.spread(np.maximum(top, bottom))
    # Where approximate values fill the cache, they are the ones that will be wanted again.
    exact = gram.exact if gram.approximate is None else gram.exact.uncached()
    batch.rescore(inexact & (could_be_top | could_be_bottom), rows.put(target), exact)


def solutions(
    batch: Batch,
    target: Floats,
    ledger: Ledger,
    values: KernelOperator,
    *,
    fitted: bool,
) -> Solutions:
    """Return the solutions in a refreshed batch, with their `fitted` values if those are wanted."""
    batch = batch.in_numpy()
    slopes, support = batch.slopes(), (batch.coef != 0).nonzero()[0]
    used, coef = batch.rows.take(support), batch.coef[support]
    # Where rounding alone exceeds `tol`, a small gap is luck and proves nothing.
    rounding = _rounding(used, coef, values)
    violations = np.maximum(slopes.violation + rounding * (rounding > ledger.stopping.tol), 0)
    return Solutions(
        used,
        coef,
        support - used.spread(batch.rows.offsets[:-1]),
        batch.rows.sizes,
        levels_of(batch).reshape(-1, batch.n_sides),
        violations,
        ledger.steps,
        ledger.stops(violations),
        Fitted(target - batch.score, batch.error + _SCORE_ROUNDING * np.abs(target))
        if fitted
        else None,
    )


def _rounding(used: RowLists, coef: Floats, values: KernelOperator) -> Floats:
    """Return the size of one rounding of each problem's largest sum."""
    sizes = np.sqrt(np.abs(values.diagonal[used.ids]))
    largest = used.reduce(np.add, np.abs(coef) * sizes, 0.0) * used.reduce(np.maximum, sizes, 0.0)
    rounding: Floats = largest * 2.0**-53
    return rounding
