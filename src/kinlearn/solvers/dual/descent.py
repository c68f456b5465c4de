"""The outer loop: shrinking and working sets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinlearn import _core
from kinlearn.arrays import Flags, Floats, Indices
from kinlearn.solvers.dual.batch import Batch, Slopes
from kinlearn.solvers.dual.budget import Ledger
from kinlearn.solvers.dual.gram import Values, P


@dataclass(frozen=True)
class Descent:
    """Brings batches nearer to their optimum, with kernel values of one precision."""

    values: Values
    ledger: Ledger
    working_size: int

    def run(self, batch: Batch, goals: Floats) -> None:
        """Go on until each problem's violation is at most its goal, or it can go no further."""
        recent = np.zeros(len(batch.coef))
        stuck = np.zeros(len(goals), bool)
        while True:
            slopes = batch.slopes()
            unsolved = (slopes.violation > goals) & (self.ledger.left() > 0) & ~stuck
            if not unsolved.any():
                return
            steps = self.ledger.steps.copy()
            active = _may_violate(batch, slopes, unsolved)
            if np.count_nonzero(active) < P("SHRINK", 0.6) * len(active) and steps.any():
                self._shrink(batch, active, np.maximum(goals, slopes.violation / P("SGAIN", 30)))
            else:
                self._work(batch, slopes, unsolved, goals, recent)
            stuck |= unsolved & (self.ledger.steps == steps)

    def _shrink(self, batch: Batch, active: Flags, goals: Floats) -> None:
        places = np.flatnonzero(active)
        part = batch.part(places)
        self.run(part, goals)
        batch.absorb(part, places, self.values)

    def _work(
        self, batch: Batch, slopes: Slopes, unsolved: Flags, goals: Floats, recent: Floats
    ) -> None:
        whole = batch.rows.sizes <= P("WHOLE", 2048)
        quotas = self.working_size * (unsolved & ~whole)
        chosen = np.empty(len(batch.coef), bool)
        chosen[:] = batch.rows.spread(unsolved & whole)
        if quotas.any():
            _choose(batch, slopes, quotas, recent, chosen)
        places = np.flatnonzero(chosen)
        part = batch.part(places)
        sizes = np.maximum(part.rows.sizes, 1)
        most = np.minimum(
            self.ledger.left(),
            np.maximum(np.maximum(P("STEPS", 4) * sizes, self.ledger.steps * P("GROW", .5) * whole), P("MINW", 1e7) // sizes).astype(int),
        )
        goals = np.where(whole, goals, np.maximum(goals, slopes.violation / P("WGAIN", 10)))
        eager = np.count_nonzero(recent) + np.count_nonzero(part.free()) > P("EAGER", .5) * len(places)
        self.ledger.charge(part.update_pairs(self.values, 0.99 * goals, most * unsolved, bool(eager)))
        batch.absorb(part, places, self.values)
        if quotas.any():
            priority = np.where(recent[places] > 0, 1.0, 2.0) * part.free()
            recent[:] = 0
            recent[places] = priority
        if P("TRACE", 0):
            print(
                self.values.rows.dtype,
                len(batch.coef),
                len(places),
                unsolved.sum(),
                slopes.violation.max(),
                self.ledger.steps.sum(),
                part.free().sum(),
            )


def _may_violate(batch: Batch, slopes: Slopes, unsolved: Flags) -> Flags:
    top = batch.rows.spread(np.where(unsolved, slopes.top, -np.inf))
    bottom = batch.rows.spread(np.where(unsolved, slopes.bottom, np.inf))
    active: Flags = (slopes.rise > bottom) | (slopes.fall < top)
    return active


def _choose(batch: Batch, slopes: Slopes, quotas: Indices, recent: Floats, chosen: Flags) -> None:
    offsets = batch.rows.offsets
    _core.mark_extremes(
        offsets, recent, 1, np.zeros(len(quotas)), (quotas * P("KEEP", 0.5)).astype(int), chosen
    )
    room = quotas - batch.rows.reduce(np.add, chosen, 0)
    _core.mark_extremes(offsets, slopes.rise, 1, slopes.bottom, room // 2, chosen)
    _core.mark_extremes(offsets, slopes.fall, -1, slopes.top, room // 2, chosen)
