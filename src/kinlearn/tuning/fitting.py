"""Fitting by a deadline, and learning why the fit ended without a warning being raised."""

import warnings
from abc import ABC, abstractmethod
from typing import Self

from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from kinlearn.data.arrays import Input
from kinlearn.stopping import Deadline, Stop

_CAUSES = {
    Stop.STALLED: "could make no more progress. Scaling the features, or {}, often helps",
    Stop.MAX_ITER: "reached max_iter before tol. Scaling the features, or {}, may help",
    Stop.DEADLINE: "reached its time_limit before tol. Allow it more time",
}


class Interruptible(ABC):
    """An estimator that can stop at a deadline."""

    # The change of parameter that makes its problem easier to solve.
    _easier = "a smaller C"

    @abstractmethod
    def fit_by(self, deadline: Deadline, X: Input, y: Input) -> Stop:
        """Fit, with `deadline` in place of `time_limit`. Return why it ended, and do not warn."""

    def _warned(self, stop: Stop) -> Self:
        """End a public `fit`, with a warning if it fell short."""
        if stop is not Stop.CONVERGED:
            warnings.warn(self._shortfall(stop), ConvergenceWarning, stacklevel=3)
        return self

    def _shortfall(self, stop: Stop) -> str:
        return (
            f"The solver {_CAUSES[stop].format(self._easier)}. The model is usable but not optimal."
        )


def fit_by(model: BaseEstimator, deadline: Deadline, X: Input, y: Input, **more: Input) -> Stop:
    """Fit any estimator in place, by the deadline and its own `time_limit` if it can be stopped."""
    if isinstance(model, Interruptible):
        own = Deadline.after(getattr(model, "time_limit", None))
        return model.fit_by(min(deadline, own), X, y, **more)
    model.fit(X, y, **more)
    return Stop.CONVERGED
