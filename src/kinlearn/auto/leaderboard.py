"""What a search found, and why its winner won."""

import html
import math
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator, clone

from kinlearn.auto.search import Contender, Contest
from kinlearn.tuning.cross_validation import Candidate, Result
from kinlearn.tuning.proposals import params_at


@dataclass(frozen=True)
class Standing:
    """One family's line on a leaderboard.

    Attributes
    ----------
    family : str
    score, std : float
        The mean and standard deviation over the folds. NaN for a family that was not scored. One
        that the note says was dropped after the first fold has that fold's score, and no `std`.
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

    @property
    def settings(self) -> str:
        """`params`, as text."""
        return ", ".join(
            name.replace("_", " ")
            if value is True
            else f"{name}={value:{'.3g' * isinstance(value, float)}}"
            for name, value in self.params.items()
        )


class Leaderboard(list[Standing]):
    """A list of standings that prints as a table. `pandas.DataFrame` takes it too."""

    def __repr__(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            cells = (f'<{tag} style="text-align: left">{html.escape(c)}</{tag}>' for c in row)
            return f"<tr>{''.join(cells)}</tr>"

        head, *body = self._cells()
        return f"<table>{line('th', head)}{''.join(line('td', row) for row in body)}</table>"

    def _cells(self) -> list[list[str]]:
        def shown(value: float, form: str) -> str:
            return "-" if math.isnan(value) else format(value, form)

        return [["family", "score", "std", "rows", "params", "note"]] + [
            [
                *(str(line.family), shown(line.score, ".4f"), shown(line.std, ".4f")),
                *(shown(line.n_rows or math.nan, ",.0f"), line.settings, line.note),
            ]
            for line in self
        ]


def standing_of(
    contender: Contender, contest: Contest, winner: Contender, wrapper: BaseEstimator
) -> Standing:
    """Describe how a contender ended. Its estimator is put in a copy of `wrapper`."""
    family, result = contender.family, contender.result
    if not contender.scored and contender is not winner:
        return Standing(family, note=f"left out: {failure_of(result)}")
    tuned = params_at(contender.axes, contender.point)
    estimator = clone(wrapper).set_params(
        estimator=Candidate(contender.entrant.estimator, tuned).build()
    )
    params = {
        name: value if isinstance(value, int | float | str) else repr(value)
        for name, value in tuned.items()
    }
    if getattr(wrapper, "log", False):
        params["log_target"] = True
    if wrapper.metric is not None:
        params["learned_metric"] = True
    score, std = result.score if contender.scored else math.nan, result.std
    note = _verdict(contender, contest, winner)
    if len(contest.data.folds) == 1:
        std = math.nan
    if len(result.scores) == 1 < len(contest.data.folds):
        std, note = math.nan, f"dropped after the first fold, {note}"
    return Standing(
        family, score, std, contender.n_rows, result.fit_seconds, params, note, estimator
    )


def failure_of(result: Result) -> str:
    """Say why a result has no score."""
    if result.error is not None:
        return str(result.error).strip().partition("\n")[0] or type(result.error).__name__
    if result.late:
        return "there was no time to score it"
    return "its score is defined on no fold: each has too few rows or classes"


def _verdict(contender: Contender, contest: Contest, winner: Contender) -> str:
    if not contest.data.folds:
        return "chosen untuned: too few rows or groups to hold any out"
    if not contender.scored:
        return f"chosen untuned: {failure_of(contender.result)}"
    if contender is winner:
        if math.isinf(contest.deadline.at):
            return "chosen: the best score"
        return "chosen: the best score that there is time to refit"
    if (gap := winner.result.score - contender.result.score) < 0:
        if (seconds := contest.refit_seconds(contender)) <= contest.deadline.seconds_left():
            return f"within noise of {winner.family}, and no better by log loss"
        return f"passed over: fitting every row would take about {seconds:.2g} s, past the limit"
    handicap = ", which was scored on more rows" if winner.n_rows > contender.n_rows else ""
    return f"{gap:.2g} behind {winner.family}{handicap}"
