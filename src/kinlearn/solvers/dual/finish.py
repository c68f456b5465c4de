"""The float64 finish, which has the last word on every solution."""

import numpy as np

from kinlearn.backends.protocol import Gram, KernelOperator
from kinlearn.data.arrays import Floats
from kinlearn.data.ragged import RowLists
from kinlearn.solvers.dual.batch import Batch, Slopes
from kinlearn.solvers.dual.problem import Fitted, Solution
from kinlearn.solvers.dual.stopping import Ledger

# A score holds its target, so a sum that is far smaller loses digits there.
_SCORE_ROUNDING = 2.0**-46


def refresh(batch: Batch, target: Floats, gram: Gram, negligible: float) -> None:
    """Recompute in float64 every score that could, within its error, decide the violation."""
    inexact = batch.error > negligible
    if not inexact.any():
        return
    rows, slopes = batch.rows, batch.slopes()
    top = rows.reduce(np.maximum, slopes.rise - batch.error, -np.inf)
    bottom = rows.reduce(np.minimum, slopes.fall + batch.error, np.inf)
    could_be_top = slopes.rise + batch.error >= rows.spread(np.minimum(top, bottom))
    could_be_bottom = slopes.fall - batch.error <= rows.spread(np.maximum(top, bottom))
    places = (inexact & (could_be_top | could_be_bottom)).nonzero()[0]
    support = (batch.coef != 0).nonzero()[0]
    # Where approximate values fill the cache, they are the ones that will be wanted again.
    sums = gram.exact.sums(
        rows.take(support),
        batch.coef[support],
        rows.take(places),
        once=gram.approximate is not None,
    )
    batch.score[places] = target[places] - sums
    batch.error[places] = 0


def solutions(
    batch: Batch, target: Floats, slopes: Slopes, ledger: Ledger, values: KernelOperator
) -> list[Solution]:
    """Return the solution of each problem in a refreshed batch."""
    support = (batch.coef != 0).nonzero()[0]
    used, coef = batch.rows.take(support), batch.coef[support]
    free = (slopes.rise == slopes.fall).nonzero()[0]
    free_rows, free_slopes = batch.rows.take(free), slopes.rise[free]
    rounding, found = _rounding(used, coef, values), []
    sums, error = target - batch.score, batch.error + _SCORE_ROUNDING * np.abs(target)
    for p, (top, bottom) in enumerate(
        zip(slopes.top.tolist(), slopes.bottom.tolist(), strict=True)
    ):
        ids, own = used.ids[used.span(p)], coef[used.span(p)]
        intercept = _intercept(free_slopes[free_rows.span(p)], top, bottom)
        # Where rounding alone exceeds `tol`, a small gap is luck and proves nothing.
        violation = max(top - bottom + (rounding[p] if rounding[p] > ledger.stopping.tol else 0), 0)
        fitted = Fitted(sums[batch.rows.span(p)], error[batch.rows.span(p)])
        steps, stop = int(ledger.steps[p]), ledger.stop(p, violation)
        found.append(Solution(ids, own, intercept, float(violation), steps, stop, fitted))
    return found


def _rounding(used: RowLists, coef: Floats, values: KernelOperator) -> list[float]:
    """Return the size of one rounding of each problem's largest sum."""
    sizes = np.sqrt(np.abs(values.diagonal[used.ids]))
    largest = used.reduce(np.add, np.abs(coef) * sizes, 0.0) * used.reduce(np.maximum, sizes, 0.0)
    rounding: list[float] = (largest * 2.0**-53).tolist()
    return rounding


def _intercept(free_slopes: Floats, top: float, bottom: float) -> float:
    """Return the free variables' common slope or, with none, the middle of what is allowed."""
    levels = free_slopes.tolist() or [end for end in (top, bottom) if abs(end) < np.inf] or [0.0]
    return float(sum(levels) / len(levels))
