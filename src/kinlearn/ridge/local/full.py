"""The model that keeps every row: each cell solves exact ridge regression on its residuals."""

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats, Indices
from kinlearn.ridge.local.cells import Cells, Partition, blend, partition
from kinlearn.ridge.local.landmarks import fit_landmarks
from kinlearn.ridge.local.model import LocalModel, Predictor
from kinlearn.ridge.local.share import best_share, probe_count
from kinlearn.ridge.local.work import Examples, Ridge, Runner
from kinlearn.solvers.ridge import RidgeStopping, RidgeSystem, solve_ridge
from kinlearn.solvers.ridge.leave_one_out import CheckedSolution, solve_and_leave_out

# Up to this many distinct rows, one exact solve is as quick as cells.
_EXACT_UP_TO = 2_500
_EXACT_TOL, _EXACT_STEPS = 1e-8, 1_000

# The rows of a cell, against the rows of the table. Cells of twice the size take nearly three times
# as long for about 1% less error, which only a smaller table is worth.
_TABLE_SIZES, _CELL_SIZES = (40_000, 120_000), (2_000, 1_200)
# The cells that hold a typical row.
_OVERLAP = 3

# The rows whose residuals one task computes.
_RUN = 16_384


def fit_full(ridge: Ridge, rows: Examples, runner: Runner) -> LocalModel:
    """Fit distinct rows that are in a random order."""
    if len(rows) <= _EXACT_UP_TO:
        return _exact(ridge, rows, runner)
    n_probes = probe_count(len(rows))
    broad = fit_landmarks(ridge, rows[n_probes:], runner)
    size = int(np.interp(len(rows), _TABLE_SIZES, _CELL_SIZES))
    cells = partition(rows.X, size, _OVERLAP, runner)
    if not len(cells.members):
        return broad
    runs = [rows.X[run] for run in gen_batches(len(rows), _RUN)]
    fitted = list(runner.each("Residuals", Predictor(broad, runner.backend), runs))
    if len(fitted) < len(runs):
        return broad
    residuals = rows.less(np.concatenate(fitted))

    def solve(cell: int) -> CheckedSolution:
        members = cells.rows_of(cell)
        own = residuals[members]
        system = RidgeSystem(ridge.kernel, own.X, ridge.alpha / own.weights, runner.backend)
        # Members are in falling order, so the probes come last.
        return solve_and_leave_out(system, own.targets, int(np.sum(members < n_probes)))

    solved = list(runner.each("Solving cells", solve, range(len(cells.members))))
    share = _share(residuals[:n_probes], cells, solved, runner)
    return broad.corrected(rows.X, cells, [solution.coef for solution in solved], share)


def _exact(ridge: Ridge, rows: Examples, runner: Runner) -> LocalModel:
    """Make every row a landmark."""
    penalties = ridge.alpha / rows.weights
    system = RidgeSystem(ridge.kernel, rows.X, penalties, runner.backend, rows.weights, True)
    stopping = RidgeStopping(_EXACT_TOL, _EXACT_STEPS, runner.deadline)
    found = solve_ridge(system, rows.targets, stopping)
    runner.stop = found.stop
    return LocalModel.broad(ridge.kernel, rows.X, found.coef, found.intercept)


def _share(
    probes: Examples, cells: Partition, solved: list[CheckedSolution], runner: Runner
) -> Floats:
    near = Cells(cells.centres, cells.reaches, runner.backend).near(probes.X)
    values = {
        cell: _left_out(solved[cell], cells.rows_of(cell), own.rows)
        for cell, own in near.items()
        if cell < len(solved)
    }
    return best_share(probes, blend(near, values, probes.targets.shape))


def _left_out(solution: CheckedSolution, members: Indices, probes: Indices) -> Floats:
    """Return a cell's leave-one-out values at some probes, or NaN at one that it does not hold."""
    held = members[len(members) - len(solution.left_out) :]
    _, own, wanted = np.intersect1d(held, probes, assume_unique=True, return_indices=True)
    values = np.full((len(probes), solution.coef.shape[1]), np.nan)
    values[wanted] = solution.left_out[own]
    return values
