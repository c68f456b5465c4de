"""Tuning one candidate: step to the best neighbouring rung of its ladders, until none is better."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from kinlearn.auto.families import Candidate
from kinlearn.auto.trials import OUT_OF_TIME, Outcome

# An index into each of a candidate's ladders.
Position: TypeAlias = tuple[int, ...]

# A smaller gain, relative to the score, is not worth a step towards slower fits.
_WORTH_A_STEP = 2e-4


@dataclass(frozen=True)
class Result:
    """How one position did over the folds. The times are those of one fold."""

    score: float = math.nan
    std: float = math.nan
    fit_seconds: float = math.nan
    seconds: float = math.nan
    failure: str = ""

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> "Result":
        failure = next((outcome.failure for outcome in outcomes if outcome.failure), "")
        scores = [outcome.score for outcome in outcomes if math.isfinite(outcome.score)]
        if failure or not scores:
            return cls(
                failure=failure
                or "its score is defined on no fold: each has too few rows or classes"
            )
        times = np.mean([(outcome.fit_seconds, outcome.seconds) for outcome in outcomes], axis=0)
        return cls(float(np.mean(scores)), float(np.std(scores)), float(times[0]), float(times[1]))


@dataclass(eq=False)
class Climb:
    """The search over one candidate's ladders, with `n_rows` training rows in each fold.

    `steps` are the moves that it may make. It ends after a round that gains under `least_gain`.
    """

    candidate: Candidate
    n_rows: int
    position: Position
    steps: list[Position]
    results: dict[Position, Result] = field(default_factory=dict)
    least_gain: float = 0.0
    resigned: bool = False

    @classmethod
    def from_start(cls, candidate: Candidate, n_rows: int) -> "Climb":
        axes = np.eye(len(candidate.ladders), dtype=int)
        steps = [*axes, *-axes]
        if [ladder.parameter for ladder in candidate.ladders[:2]] == ["C", "gamma"]:
            # Good scores lie along a ridge, on which a larger C makes up for a smaller gamma.
            steps += [axes[0] - axes[1], axes[1] - axes[0]]
        start = tuple(ladder.start for ladder in candidate.ladders)
        return cls(candidate, n_rows, start, [tuple(step.tolist()) for step in steps])

    def upward_steps(self) -> list[Position]:
        """Return the moves that more rows may call for."""
        return [tuple(step) for step in np.eye(len(self.position), dtype=int).tolist()]

    @property
    def result(self) -> Result:
        return self.results.get(self.position, Result(failure=OUT_OF_TIME.failure))

    @property
    def merit(self) -> float:
        return -math.inf if self.result.failure else self.result.score

    def params(self, position: Position) -> dict[str, Any]:
        rungs = zip(self.candidate.ladders, position, strict=True)
        return {ladder.parameter: ladder.values[rung] for ladder, rung in rungs}

    def seconds_to_fit(self, n_rows: int) -> float:
        ratio = (n_rows + self.candidate.overhead) / (self.n_rows + self.candidate.overhead)
        return float(self.result.fit_seconds * ratio**self.candidate.growth)

    def proposals(self) -> list[Position]:
        """Return the positions to score next."""
        if self.resigned:
            return []
        if not self.results:
            return [self.position]
        if self.result.failure == OUT_OF_TIME.failure:
            return []
        wanted = [tuple(np.add(self.position, step).tolist()) for step in self.steps]
        return [place for place in wanted if place not in self.results and self._holds(place)]

    def record(self, position: Position, result: Result) -> None:
        self.results[position] = result
        if self.result.failure:
            better = not result.failure
        else:
            better = result.score > self.merit + _WORTH_A_STEP * abs(self.merit)
        if better:
            self.position = position

    def _holds(self, position: Position) -> bool:
        rungs = zip(self.candidate.ladders, position, strict=True)
        return all(0 <= rung < len(ladder.values) for ladder, rung in rungs)
