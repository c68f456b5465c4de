"""The outcome of a search, and the finished model that it gives for any rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone, is_classifier

from kinlearn.auto.examples import Examples
from kinlearn.auto.importances import importances
from kinlearn.auto.intervals import Intervals
from kinlearn.auto.leaderboard import Standing
from kinlearn.auto.out_of_fold import OutOfFold
from kinlearn.auto.recommendation import Recommendation
from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Indices
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.folds import Fold


@dataclass(frozen=True)
class Choice:
    """The leaderboard, and what the winner answered on the held-out rows of `examples`.

    There is time to fit the winner on the rows `affordable`. `cut_short` says that the time limit
    ended the search.
    """

    board: list[Standing]
    recommendation: Recommendation
    examples: Examples
    answers: OutOfFold
    affordable: Indices
    cut_short: bool

    def unfitted(self) -> ScaledModel:
        """Return the winner, with the settings that come from its held-out answers."""
        model: ScaledModel = clone(self.board[0].estimator)
        if not is_classifier(model):
            return model.set_params(smearing=self.answers.smearing()) if model.log else model
        return self._calibrated(model, aligned=False)

    def fit(self, examples: Examples, deadline: Deadline) -> tuple[ScaledModel, Stop]:
        """Fit the winner on these examples, which may be more than the search had."""
        model = clone(self.board[0].estimator)
        if not is_classifier(model):
            model = self.unfitted()
        stop = model.fit_by(deadline, examples.X, examples.y, examples.weights)
        if is_classifier(model):
            self._calibrated(model, aligned=True)
        else:
            model.intervals_ = self._intervals(model)
            if examples.with_wild:
                model.learn_wild_cells(examples.with_wild.X, examples.with_wild.y)
        everything = np.arange(len(self.examples))
        fold = next(iter(self.answers.folds), Fold(everything, everything))
        model.importances_ = importances(model, self.examples, fold, deadline)
        model.positions_ = examples.positions
        return model, stop

    def _calibrated(self, model: ScaledModel, *, aligned: bool) -> ScaledModel:
        if hasattr(model, "decision_function"):
            X, classes = self.examples.X, getattr(model, "classes_", np.unique(self.examples.y))
            final = (lambda rows: model.decision_function(X[rows])) if aligned else None
            fitted = self.answers.calibration(classes, final)
            model.set_params(sharpness=fitted.scale, offsets=fitted.offsets)
        return model

    def _intervals(self, model: ScaledModel) -> Intervals | None:
        if not self.answers.held_out:
            return None
        rows, estimates = self.answers.predictions()
        estimates = model.scaled_target(model.smearing * estimates)
        errors = model.scaled_target(self.examples.y[rows]) - estimates
        return Intervals.learn(model.encoded(self.examples.X[rows]), estimates, errors)
