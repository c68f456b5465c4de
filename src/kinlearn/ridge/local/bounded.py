"""The model of a bounded size, which holds no training row and is fitted from sums over chunks.

A plan is made from a sample. It fixes the landmarks, the centres and the cells. Each row then adds
to the normal equations of the cells that reach it, so rows may come in any order and any chunks.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats
from kinlearn.resources import require_memory
from kinlearn.ridge.local.cells import Cells, Near, Partition, blend, partition
from kinlearn.ridge.local.halving import ROWS_PER_MEAN, group_means
from kinlearn.ridge.local.landmarks import LandmarkPlan, fit_landmarks
from kinlearn.ridge.local.model import LocalModel, Predictor
from kinlearn.ridge.local.share import best_share, probe_count
from kinlearn.ridge.local.sums import NormalEquations, Sums
from kinlearn.ridge.local.work import Examples, Ridge, Runner
from kinlearn.solvers.ridge.leave_one_out import CheckedSolution

# Up to this many centres, all of them are landmarks, and there are no cells.
_LANDMARKS_ONLY_UP_TO = 1_500
# Otherwise at most one centre in this many is a landmark.
_CENTRES_PER_LANDMARK = 3

# The centres of a cell, and the cells of a centre. A row costs overlap x size² operations, and the
# sums take 4 x overlap x size bytes for each centre.
_CELL_SIZE, _OVERLAP = 384, 2

# A sample need not have more rows than this, or than this many for each centre.
_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CENTRE = 200_000, 6

# Rows are sent to their cells this many at a time, and a cell takes them in runs of the second.
_CHUNK, _RUN = 2**19, 4_096

# The sums may take this share of the time left, and solving them has the rest.
_TIME_SHARE = 0.8


@dataclass(frozen=True)
class CellPlan:
    """Fits the cells that correct `broad`. `probes` are rows of the sample, and their residuals."""

    ridge: Ridge
    broad: LocalModel
    centres: Floats
    cells: Partition
    probes: Examples

    def add(self, total: Sums, rows: Examples, runner: Runner) -> None:
        for chunk in runner.in_time(gen_batches(len(rows), _CHUNK)):
            self._add_chunk(total, rows[chunk], runner)

    def _add_chunk(self, total: Sums, rows: Examples, runner: Runner) -> None:
        residuals = rows.less(Predictor(self.broad, runner.backend)(rows.X))
        near = self._finder(runner).near(rows.X)

        def sums_of(cell: int) -> Sums:
            centres, found = self.centres[self.cells.rows_of(cell)], Sums()
            for run in gen_batches(len(near[cell].rows), _RUN):
                own = residuals[near[cell].rows[run]]
                features = self.ridge.similarities(own.X, centres, runner.backend)
                weights = own.weights * near[cell].weights[run]
                found += Sums(0, {cell: NormalEquations.of(features, own.targets, weights)})
            return found

        for found in runner.each("Summing", sums_of, list(near)):
            total += found
        total.n_rows += len(rows)

    def solve(self, sums: Sums, runner: Runner) -> LocalModel:
        near = self._finder(runner).near(self.probes.X)
        nowhere = Near(np.empty(0, np.int64), np.empty(0))

        def solve(cell: int) -> CheckedSolution:
            return self._solved(cell, sums, near.get(cell, nowhere), runner)

        solved = list(runner.each("Solving cells", solve, range(len(self.cells.members))))
        values = {cell: solved[cell].left_out for cell in near if cell < len(solved)}
        share = best_share(self.probes, blend(near, values, self.probes.targets.shape))
        coef = [solution.coef for solution in solved]
        return self.broad.corrected(self.centres, self.cells, coef, share)

    def _solved(self, cell: int, sums: Sums, near: Near, runner: Runner) -> CheckedSolution:
        """With leverage h, a probe's value when it is left out is (f - h y) / (1 - h)."""
        centres, probes = self.centres[self.cells.rows_of(cell)], self.probes[near.rows]
        n_targets = probes.targets.shape[1]
        if cell not in sums.cells:
            return CheckedSolution(np.zeros((len(centres), n_targets)), np.nan * probes.targets)
        values = self.ridge.similarities(np.vstack([centres, probes.X]), centres, runner.backend)
        own, features = np.split(values, [len(centres)])
        right = np.hstack([sums.cells[cell].moments, features.T])
        coef, spread = np.hsplit(sums.cells[cell].solve(self.ridge.alpha * own, right), [n_targets])
        leverages = (probes.weights * near.weights * np.vecdot(features, spread.T))[:, None]
        remainders = np.where(leverages < 1, 1 - leverages, np.nan)
        return CheckedSolution(coef, (features @ coef - leverages * probes.targets) / remainders)

    def _finder(self, runner: Runner) -> Cells:
        return Cells(self.cells.centres, self.cells.reaches, runner.backend)


Plan: TypeAlias = LandmarkPlan | CellPlan


def sample_size(max_centers: int) -> int:
    """Return how many rows a plan can make use of."""
    return max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CENTRE * max_centers)


def make_plan(ridge: Ridge, sample: Examples, max_centers: int, runner: Runner) -> Plan:
    """Plan from distinct rows in a random order."""
    sample = sample[: sample_size(max_centers)]
    count = max(1, min(max_centers, len(sample) // ROWS_PER_MEAN))
    if count <= _LANDMARKS_ONLY_UP_TO:
        return LandmarkPlan.of(ridge, sample, count)
    require_memory(8 * _OVERLAP * _CELL_SIZE * count, f"The sums of {count:,} centres")
    n_probes = probe_count(len(sample))
    broad = fit_landmarks(ridge, sample[n_probes:], runner, count // _CENTRES_PER_LANDMARK)
    means = group_means(sample.X, max_centers - len(broad.landmarks))
    centres = np.array(list(runner.in_time(means)))
    cells = partition(centres, _CELL_SIZE, _OVERLAP, runner)
    probes = sample[np.arange(n_probes)]  # A slice would keep the whole sample alive.
    residuals = probes.less(Predictor(broad, runner.backend)(probes.X))
    return CellPlan(ridge, broad, centres, cells, residuals)


def fit_bounded(ridge: Ridge, rows: Examples, max_centers: int, runner: Runner) -> LocalModel:
    """Fit distinct rows that are in memory, in a random order."""
    plan = make_plan(ridge, rows, max_centers, runner)
    if isinstance(plan, CellPlan) and not len(plan.cells.members):
        return plan.broad
    sums = Sums()
    with runner.within(_TIME_SHARE):
        plan.add(sums, rows, runner)
    return plan.solve(sums, runner)
