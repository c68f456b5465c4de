"""The points that a grid search scores, which grow in number while the best is on an edge."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from kinlearn.tuning.axes import ParameterAxis, Point
from kinlearn.tuning.cross_validation import Result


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
        self.results[point] = replace(result, answers=(), models=())
