"""From rows and losses to coefficients: the changes of coordinates around Newton's method."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.data.rows import shifted
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.losses import Loss
from kinlearn.solvers.primal.newton import Iterate, PrimalStopping, first_iterate, minimise
from kinlearn.solvers.primal.row_space import RowSpace
from kinlearn.stopping import Stop


@dataclass(frozen=True)
class LinearFit:
    """A row of `coef` and an `intercept` for each output, and the most steps that any took."""

    coef: Floats
    intercept: Floats
    steps: int
    stop: Stop


def solve_linear(
    design: Design, losses: Iterable[Loss], count: int, stopping: PrimalStopping
) -> LinearFit:
    """Minimise each of `count` losses, plus ½‖w‖², over the same rows."""
    width = design.width
    design, touched = design.tidied()
    try:
        with np.errstate(all="raise", under="ignore"):
            origin = design.origin()
            if origin.any():
                design = replace(design, rows=shifted(design.rows, origin))
            space = RowSpace(design) if RowSpace.pays(design) else None
            ends = [
                _solve(design, space, loss, _share(stopping, count - done))
                for done, loss in enumerate(losses)
            ]
    except FloatingPointError as error:
        raise ValueError(
            "The fit overflowed float64. Scale the features, or bring C and the weights nearer 1."
        ) from error
    found = np.vstack([end.weights for end in ends])
    weights = np.zeros((len(found), width))
    weights[:, touched] = found
    steps = max(end.steps for end in ends)
    unfinished = Stop.MAX_ITER if steps >= stopping.max_iter else Stop.DEADLINE
    stop = Stop.CONVERGED if all(end.converged for end in ends) else unfinished
    return LinearFit(weights[:, :-1].copy(), found[:, -1] - found[:, :-1] @ origin, steps, stop)


def _solve(design: Design, space: RowSpace | None, loss: Loss, stopping: PrimalStopping) -> Iterate:
    if space is None:
        return minimise(design, first_iterate(design, loss), stopping)
    end = minimise(space.reduced, first_iterate(space.reduced, loss), stopping)
    # Products of rows lose small columns beside huge ones, so the rows as given have the last word.
    return minimise(design, replace(end, weights=space.widen(end.weights)), stopping)


def _share(stopping: PrimalStopping, problems_left: int) -> PrimalStopping:
    return replace(stopping, deadline=stopping.deadline.share(1 / problems_left))
