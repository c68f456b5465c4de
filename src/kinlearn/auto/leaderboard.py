"""What a search found, and why its winner won."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.base import BaseEstimator

from kinlearn.auto.climb import Climb
from kinlearn.auto.search import Search


@dataclass(frozen=True)
class Standing:
    """One family's line on a leaderboard. `pandas.DataFrame(leaderboard_)` makes a table of them.

    Attributes
    ----------
    family : str
    score, std : float
        The mean and standard deviation over the folds. NaN for a family that was not scored.
    n_rows : int
        The training rows of each fold.
    fit_seconds : float
        The mean time to fit one fold.
    params : dict
        The tuned parameters, which apply to the scaled rows.
    note : str
        Why it was chosen, passed over or left out.
    estimator : ScaledClassifier, ScaledRegressor or None
        The tuned model, unfitted.
    """

    family: str
    score: float = math.nan
    std: float = math.nan
    n_rows: int = 0
    fit_seconds: float = math.nan
    params: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    estimator: BaseEstimator | None = field(default=None, repr=False)


def standing_of(climb: Climb, search: Search, winner: Climb) -> Standing:
    """Describe how a climb ended."""
    family, result = climb.candidate.family, climb.result
    if result.failure and climb is not winner:
        return Standing(family, note=f"left out: {result.failure}")
    params = {
        name: value if isinstance(value, int | float | str) else repr(value)
        for name, value in climb.params(climb.position).items()
    }
    estimator = search.estimator(climb, climb.position)
    line = Standing(family, result.score, result.std, climb.n_rows, result.fit_seconds, params)
    return replace(line, note=_verdict(climb, search, winner), estimator=estimator)


def _verdict(climb: Climb, search: Search, winner: Climb) -> str:
    if climb is winner:
        no_folds = "too few rows or groups to hold any out"
        failure = climb.result.failure if search.problem.folds else no_folds
        return f"chosen untuned: {failure}" if failure else "chosen: the best score that fits"
    if climb.merit > winner.merit:
        seconds = search.refit_seconds(climb)
        return f"passed over: fitting every row would take about {seconds:.2g} s, past the limit"
    handicap = ", which was scored on more rows" if winner.n_rows > climb.n_rows else ""
    return f"{winner.merit - climb.merit:.2g} behind {winner.candidate.family}{handicap}"
