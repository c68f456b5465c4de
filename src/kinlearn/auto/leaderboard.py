"""What a search found, and why its winner won."""

import html
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.auto.judging import Contender
from kinlearn.auto.race import Race
from kinlearn.tuning.axes import params_at
from kinlearn.tuning.cross_validation import Candidate, Result


@dataclass(frozen=True)
class Standing:
    """One family's line on a leaderboard.

    Attributes
    ----------
    family : str
    score, std : float
        The mean and standard deviation over the folds, at the last rung of the race that the family
        reached. NaN for one that was not scored, and `std` is NaN for a single fold.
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
        return ", ".join(_setting(name, value) for name, value in self.params.items())


def _setting(name: str, value: object) -> str:
    if value is True:
        return name.replace("_", " ")
    return f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"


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


def standings(
    race: Race, winner: Contender | None, entrants: list[Contender], absent: dict[str, str]
) -> tuple[Contender, list[Standing]]:
    """Return the winner, or else the simplest that did not fail, and a line for each family."""
    ended = {one.family.name: one for one in reversed(entrants)} | race.latest
    absent = {name: _failure(one) for name, one in ended.items() if one.loss == math.inf} | absent
    if winner is None:
        untried = (one for one in entrants if not _has_failed(ended[one.family.name].result))
        if (winner := next(untried, None)) is None:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in absent.items())
            raise ValueError(f"No family could be fitted. {reasons}")
        why = absent[winner.family.name] if race.rungs else "too few rows or groups to hold any out"
        return winner, [_standing(winner, f"chosen untuned: {why}"), *_left_out(absent, winner)]

    ranked = [one for one in ended.values() if one.loss < math.inf]
    ranked.sort(key=lambda one: (-one.rung, one.loss))
    notes = ["chosen: the least loss"]
    if ranked[0].family is not winner.family:
        notes = [f"chosen: within noise of {ranked[0].family.name}, and simpler or quicker"]
    notes += ["scored on later rows"] * (race.dataset.times is not None)
    notes += ["the time limit cut the search short"] * race.cut_short
    others = [one for one in ranked if one.family is not winner.family]
    board = [_standing(one, _verdict(one, ranked[0], winner)) for one in others]
    return winner, [_standing(winner, "; ".join(notes)), *board, *_left_out(absent, winner)]


def _standing(contender: Contender, note: str) -> Standing:
    tuned, model = params_at(contender.axes, contender.point), contender.model
    params = {name: _shown(value) for name, value in tuned.items()}
    form = {
        "log_target": model.log,
        "capped_target": model.cap,
        "learned_metric": model.metric,
        "trend": model.trend,
    }
    params |= {label: True for label, part in form.items() if part}
    scores = list(filter(math.isfinite, contender.result.scores))
    return Standing(
        contender.family.name,
        contender.result.score if scores else math.nan,
        float(np.std(scores)) if len(scores) > 1 else math.nan,
        contender.n_rows,
        contender.result.fit_seconds,
        params,
        note,
        model.having(estimator=Candidate(model.estimator, tuned).build()),
    )


def _shown(value: object) -> object:
    return value if isinstance(value, int | float | str) else repr(value)


def _verdict(contender: Contender, leader: Contender, winner: Contender) -> str:
    if contender.rung < winner.rung:
        return f"dropped in round {contender.rung + 1}"
    if contender.rung == leader.rung and leader.beats(contender):
        return f"beaten by {leader.family.name}"
    return f"within noise of {winner.family.name}"


def _left_out(reasons: dict[str, str], winner: Contender) -> list[Standing]:
    names = [name for name in reasons if name != winner.family.name]
    return [Standing(name, note=f"left out: {reasons[name]}") for name in names]


def _has_failed(result: Result) -> bool:
    return bool(result.error or result.scores)


def _failure(contender: Contender) -> str:
    if (error := contender.result.error) is not None:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    if contender.result.scores:
        return "its score is defined on no fold: each has too few rows or classes"
    return "there was no time to score it"
