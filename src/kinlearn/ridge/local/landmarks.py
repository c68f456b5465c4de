"""The broad shape of the target: ridge regression on landmarks that are means of rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Floats
from kinlearn.ridge.local.halving import group_means
from kinlearn.ridge.local.model import LocalModel
from kinlearn.ridge.local.sums import NormalEquations, Sums
from kinlearn.ridge.local.work import Examples, Ridge, Runner

# There is a landmark for this many rows, between two counts. The most cost less than cells do.
_ROWS_PER_LANDMARK, _FEWEST, _MOST = 20, 500, 1_200
# A landmark is the mean of at most this many rows.
_ROWS_IN_MEAN = 20
# Under cells, the landmarks' few coefficients gain nothing from more rows than this.
_MOST_ROWS = 200_000
# Under cells, their penalty is a multiple of alpha, which falls as the table grows. On few rows
# they would otherwise bend to detail that the cells fit better.
_TABLE_SIZES, _PENALTY_FACTORS = (40_000, 100_000), (8, 1)
# Under cells, they may take this share of the time left.
_TIME_SHARE = 0.5
# The rows of one task, whose similarities take at most 25 MB.
_RUN = 2_048


@dataclass(frozen=True)
class LandmarkPlan:
    """Fits landmarks and a free intercept from sums. Targets are measured from `level`."""

    ridge: Ridge
    landmarks: Floats
    level: Floats

    @classmethod
    def of(cls, ridge: Ridge, sample: Examples, count: int) -> Self:
        """Choose at most `count` landmarks, from distinct rows in a random order."""
        landmarks = np.array(list(group_means(sample.X[: _ROWS_IN_MEAN * count], count)))
        return cls(ridge, landmarks, np.average(sample.targets, axis=0, weights=sample.weights))

    def add(self, total: Sums, rows: Examples, runner: Runner) -> None:
        def sums_of(run: slice) -> Sums:
            own = rows[run]
            values = self.ridge.similarities(own.X, self.landmarks, runner.backend)
            features = np.column_stack([values, np.ones(len(own))])
            equations = NormalEquations.of(features, own.targets - self.level, own.weights)
            return Sums(len(own), {0: equations})

        for found in runner.each("Landmarks", sums_of, list(gen_batches(len(rows), _RUN))):
            total += found

    def solve(self, sums: Sums, runner: Runner) -> LocalModel:
        own = self.ridge.similarities(self.landmarks, self.landmarks, runner.backend)
        equations = sums.cells[0]
        coef = equations.solve(self.ridge.alpha * np.pad(own, (0, 1)), equations.moments)
        return LocalModel.broad(self.ridge.kernel, self.landmarks, coef[:-1], self.level + coef[-1])


def fit_landmarks(ridge: Ridge, rows: Examples, runner: Runner, most: int = _MOST) -> LocalModel:
    """Fit the model that cells will correct, to distinct rows in a random order."""
    count = min(max(len(rows) // _ROWS_PER_LANDMARK, _FEWEST), _MOST, most)
    rows = rows[:_MOST_ROWS]
    alpha = ridge.alpha * float(np.interp(len(rows), _TABLE_SIZES, _PENALTY_FACTORS))
    plan = LandmarkPlan.of(Ridge(ridge.kernel, alpha), rows, count)
    sums = Sums()
    with runner.within(_TIME_SHARE):
        plan.add(sums, rows, runner)
    return plan.solve(sums, runner)
