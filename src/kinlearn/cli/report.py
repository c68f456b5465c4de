"""The page that `compare --report` writes. The template escapes every text that it is given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import jinja2
import numpy as np

from kinlearn.cli.terminal import MOST_CLASSES_SHOWN, figure, inert
from kinlearn.data.arrays import Floats
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.ranking import Entry
from kinlearn.evaluation.training import TrainingSet
from kinlearn.tables.columns.target import Classes

_MOST_POINTS = 1_500


@dataclass(frozen=True)
class ChartAxis:
    """A range of values, with a margin at each end."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float] | Floats) -> Self:
        finite = [value for value in values if math.isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        margin = max(high - low, 1e-6 * abs(high)) / 30 or 1
        return cls(low - margin, high + margin)

    @property
    def ticks(self) -> list[float]:
        """A few round numbers within the range."""
        spacing = (self.high - self.low) / 5
        power = 10.0 ** math.floor(math.log10(spacing))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= spacing)
        return [
            n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]

    def percent(self, value: float) -> float:
        """Return how far along the axis a value lies."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * float(np.clip(np.nan_to_num(share), 0, 1)), 2)


def render(title: str, everything: TrainingSet, entries: list[Entry], said: list[str]) -> str:
    """Return the page, which refers to no other file."""
    experiment = everything.experiment
    scores = [entry.score for entry in entries if entry.score and entry.name != "baseline"]
    best = next((e for e in entries if e.score and e.is_ours), entries[0])
    answers = next(e.score.answers for e in (best, *entries) if e.score)
    target = experiment.target
    errors = (
        _confusion(answers, target.labels) if isinstance(target, Classes) else _scatter(answers)
    )
    pictures = None
    if find_spec("matplotlib"):
        from kinlearn.cli.report_pictures import draw_pictures

        pictures = draw_pictures(everything)

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kinlearn.cli", "."),
        autoescape=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "tick": "{:,.10g}".format}
    return environment.get_template("report.html").render(
        title=title,
        experiment=experiment,
        entries=entries,
        best=best,
        axis=ChartAxis.around([s.value + sign * s.error for s in scores for sign in (-1, 0, 1)]),
        longest=max(entry.seconds for entry in entries),
        errors=errors,
        pictures=pictures,
        said=said,
    )


def _confusion(answers: Answers, labels: list[str]) -> dict[str, Any]:
    matrix = answers.confusion()
    totals = matrix.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    return {
        "labels": [labels[place] for place in shown],
        "counts": matrix[np.ix_(shown, shown)].tolist(),
        "totals": totals[shown].tolist(),
        "n_classes": len(labels),
    }


def _scatter(answers: Answers) -> dict[str, Any]:
    shown = np.random.default_rng(0).permutation(len(answers.y))[:_MOST_POINTS]
    pairs = np.column_stack([answers.y, answers.predicted])[shown]
    return {"axis": ChartAxis.around(pairs.ravel()), "points": pairs.tolist()}
