"""From rows and losses to coefficients: the changes of coordinates around Newton's method."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Floats
from kinlearn.data.rows import shifted
from kinlearn.solvers.primal.axes import Axes
from kinlearn.solvers.primal.coordinates import Coordinates
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.losses import Loss
from kinlearn.solvers.primal.newton import Iterate, PrimalStopping, first_iterate, minimise
from kinlearn.solvers.primal.row_space import RowSpace
from kinlearn.stopping import Deadline, Stop
from kinlearn.teams import side_by_side

_WORTH_THREADS = 100_000  # On fewer entries, the threads would wait for the interpreter.


@dataclass(frozen=True)
class LinearFit:
    """A row of `coef` and an `intercept` for each output, and the most steps that any took."""

    coef: Floats
    intercept: Floats
    steps: int
    stop: Stop


def solve_linear(
    design: Design,
    losses: Iterable[Loss],
    count: int,
    stopping: PrimalStopping,
    workers: int = 1,
    warm: Floats | None = None,
) -> LinearFit:
    """Minimise each of `count` losses, plus ½‖w‖², over the same rows, on `workers` threads.

    `warm` has weights to start from: a row for each output, with the intercept last.
    """
    width = design.width
    design, touched = design.tidied()
    try:
        with np.errstate(all="raise", under="ignore"):
            origin = design.origin()
            if origin.any():
                design = replace(design, rows=shifted(design.rows, origin))
            axes = Axes.of(design)
            design = axes.turned(design)
            warm = warm if warm is not None and warm.shape[1] == width else None
            if warm is not None:
                warm = warm[:, touched].copy()
                warm[:, -1] = design.intercept * (warm[:, -1] + warm[:, :-1] @ origin)
                warm = axes.into(warm)
            solve = partial(
                _solve, design, _Helpers(design, stopping.deadline), stopping, count, warm
            )
            # Dense products are bound by memory, and BLAS already shares them out.
            is_shared = design.is_sparse or count >= 2 * workers
            workers = min(workers, count) if is_shared and design.rows.size > _WORTH_THREADS else 1
            with blas_threads_for(0) if workers > 1 else nullcontext():
                ends = list(side_by_side(solve, enumerate(losses), workers))
    except FloatingPointError as error:
        raise ValueError(
            "The fit overflowed float64. Scale the features, or bring C and the weights nearer 1."
        ) from error
    found = axes.out_of(np.vstack([end.weights for end in ends]))
    weights = np.zeros((len(found), width))
    weights[:, touched] = found
    steps = max(end.steps for end in ends)
    stop = max(_why(end, stopping) for end in ends)
    # In Fortran order, one sparse query reads only its own columns.
    return LinearFit(
        np.array(weights[:, :-1], order="F"), found[:, -1] - found[:, :-1] @ origin, steps, stop
    )


def _why(end: Iterate, stopping: PrimalStopping) -> Stop:
    if end.converged:
        return Stop.CONVERGED
    if end.steps >= stopping.max_iter:
        return Stop.MAX_ITER
    return Stop.STALLED if end.stalled else Stop.DEADLINE


class _Helpers:
    """What the losses share, made if one of them needs it."""

    def __init__(self, design: Design, deadline: Deadline) -> None:
        self._design, self._deadline = design, deadline

    @cached_property
    def space(self) -> RowSpace | None:
        if not RowSpace.pays(self._design):
            return None
        products = self._design.row_products(self._deadline)
        return None if products is None else RowSpace(self._design, products)

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates(self._design)


def _solve(
    design: Design,
    helpers: _Helpers,
    stopping: PrimalStopping,
    count: int,
    warm: Floats | None,
    task: tuple[int, Loss],
) -> Iterate:
    done, loss = task
    stopping = replace(stopping, deadline=stopping.deadline.share(1 / (count - done)))
    start = first_iterate(design, loss)
    if design.is_sparse and loss.box():
        start = helpers.coordinates.descend(start, stopping)
        if start.converged or start.steps >= stopping.max_iter:
            return start
    elif warm is not None:
        return minimise(design, replace(start, weights=np.split(warm, count)[done]), stopping)
    if (space := helpers.space) is None:
        return minimise(design, start, stopping)
    end = minimise(space.reduced, first_iterate(space.reduced, loss), stopping)
    # Products of rows lose small columns beside huge ones, so the rows as given have the last word.
    return minimise(design, replace(end, weights=space.widen(end.weights)), stopping)
