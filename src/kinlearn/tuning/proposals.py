"""Grid search and local search. They propose points, and are told how those scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from kinlearn.tuning.axes import ParameterAxis
from kinlearn.tuning.cross_validation import Result

# An index into each axis.
Point: TypeAlias = tuple[int, ...]

# A smaller gain, relative to the score, is not worth a step towards slower fits.
_WORTH_A_STEP = 2e-4


def params_at(axes: Sequence[ParameterAxis], point: Point) -> dict[str, Any]:
    return {axis.parameter: axis.values[index] for axis, index in zip(axes, point, strict=True)}


class Grid:
    """Every point near the axes' starts. While the best is on an edge, its neighbours are added."""

    def __init__(self, axes: Sequence[ParameterAxis]) -> None:
        self.axes = axes
        self.results: dict[Point, Result] = {}

    def proposals(self) -> list[Point]:
        """Return the points to score next."""
        spans = [(axis.start - axis.reach, axis.start + axis.reach) for axis in self.axes]
        if self.results:
            best = max(sorted(self.results), key=lambda point: self.results[point].score)
            spans = [(at - 1, at + 1) for at in best]
        indices = (
            range(max(low, 0), min(high + 1, len(axis.values)))
            for axis, (low, high) in zip(self.axes, spans, strict=True)
        )
        return [point for point in product(*indices) if point not in self.results]

    def record(self, point: Point, result: Result) -> None:
        self.results[point] = replace(result, held_out=())


@dataclass(eq=False)
class LocalSearch:
    """Moves by one of `steps` to the best neighbouring point, until none is better.

    `result` is that of `point`, the best so far. It counts as late until one is recorded.
    """

    axes: Sequence[ParameterAxis]
    point: Point
    steps: Sequence[Point] = ()
    result: Result = field(default_factory=Result)
    tried: set[Point] = field(default_factory=set)

    def proposals(self) -> list[Point]:
        """Return the points to score next."""
        if self.result.late:
            return [] if self.tried else [self.point]
        sizes = [len(axis.values) for axis in self.axes]
        near = (np.add(self.point, step) for step in self.steps)
        inside = (tuple(at.tolist()) for at in near if ((at >= 0) & (at < sizes)).all())
        return [point for point in inside if point not in self.tried]

    def record(self, point: Point, result: Result) -> None:
        best = self.result.score
        to_beat = best + _WORTH_A_STEP * abs(best) if best > -math.inf else best
        if result.score > to_beat or not self.tried:
            self.point, self.result = point, result
        self.tried.add(point)


def upward_steps(axes: Sequence[ParameterAxis]) -> list[Point]:
    """Return a step up each axis."""
    return [tuple(int(other is axis) for other in axes) for axis in axes]


def all_steps(axes: Sequence[ParameterAxis]) -> list[Point]:
    """Return a step each way on each axis, and along the ridge of C and gamma."""
    steps = upward_steps(axes)
    if [axis.parameter for axis in axes[:2]] == ["C", "gamma"]:
        # Good scores lie along a ridge, on which a larger C makes up for a smaller gamma.
        steps.append((1, -1, *[0] * len(axes[2:])))
    return steps + [tuple(-move for move in step) for step in steps]
