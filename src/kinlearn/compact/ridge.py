"""Kernel ridge regression on as many means of rows as fit in a small file."""

from dataclasses import replace

import numpy as np

from kinlearn.backends import backend_for
from kinlearn.compact.centres import affordable, narrowest_type, telling_means
from kinlearn.data.arrays import Input
from kinlearn.fitted import derived
from kinlearn.ridge import LocalKernelRidge, LocalKernelRidgeClassifier
from kinlearn.ridge.local.base import LocalMachine
from kinlearn.ridge.local.landmarks import LandmarkPlan
from kinlearn.ridge.local.model import LocalModel, Predictor
from kinlearn.ridge.local.sums import Sums
from kinlearn.ridge.local.work import Examples, Ridge, Runner
from kinlearn.stopping import Deadline, Stop

# A fit's time goes as the square of the centres, so there are no more than this.
_MOST_CENTRES = 2_500

# They are found among this many rows. With more, the largest residuals would be mere noise.
_SAMPLE_ROWS = 15_000

# The rough model has one centre for this many of the final one's.
_ROUGHNESS = 4

# What few centres cannot express is noise to them, so their penalty is this many times alpha.
_EXTRA_PENALTY = 1.5

# Each pass over the rows may take this share of the time left.
_TIME_SHARE = 0.7


class CompactMachine(LocalMachine):
    """Landmarks alone, with no cells. They are kept in the narrowest type that will do."""

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        with self._running(deadline) as runner:
            ridge, rows = self._start(X, y, sample_weight, runner)
            ridge, sample = Ridge(ridge.kernel, _EXTRA_PENALTY * ridge.alpha), rows[:_SAMPLE_ROWS]
            most = self.max_centers or _MOST_CENTRES
            count = min(most, affordable(sample.X, sample.targets.shape[1]))
            plan = LandmarkPlan.of(ridge, sample, 1 + count // _ROUGHNESS)
            rough = Predictor(_fitted(plan, sample, runner), runner.backend)
            means = telling_means(sample.X, sample.targets - rough(sample.X), count)
            centres = means.astype(narrowest_type(sample.X))
            model = _fitted(replace(plan, landmarks=centres.astype(np.float64)), rows, runner)
        self._keep(replace(model, landmarks=centres))
        return runner.stop

    @derived
    def _predictor(self) -> Predictor:
        centres = self.landmarks_.astype(np.float64)
        model = LocalModel.broad(self.kernel_, centres, self.landmark_coef_, self.intercept_)
        return Predictor(model, backend_for(self.n_jobs))


class CompactRidge(CompactMachine, LocalKernelRidge):
    """The "ridge" family of `AutoRegressor(compact=True)`. See `LocalKernelRidge`."""


class CompactRidgeClassifier(CompactMachine, LocalKernelRidgeClassifier):
    """The "ridge" family of `AutoClassifier(compact=True)`."""


def _fitted(plan: LandmarkPlan, rows: Examples, runner: Runner) -> LocalModel:
    sums = Sums()
    with runner.within(_TIME_SHARE):
        plan.add(sums, rows, runner)
    return plan.solve(sums, runner)
