"""The report's charts of held-out predictions, as numbers for the template to draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import roc_curve

from kinlearn.data.arrays import Floats
from kinlearn.tables.notes import quoted
from kinlearn.tuning.answers import Answers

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


@dataclass(frozen=True)
class Chart:
    """Points, perhaps joined, beside a straight `guide` from one point to another."""

    caption: str
    labels: tuple[str, str]
    axes: tuple[ChartAxis, ChartAxis]
    points: list[list[float]]
    guide: list[list[float]]
    joined: bool = False


def regression_charts(answers: Answers) -> list[Chart]:
    shown = answers.take(np.random.default_rng(0).permutation(len(answers.y))[:_MOST_POINTS])
    both = ChartAxis.around(np.append(shown.y, shown.predicted))
    residuals = shown.y - shown.predicted
    across = ChartAxis.around(shown.predicted)
    return [
        Chart(
            f"{len(shown.y):,} rows. A perfect prediction lies on the line.",
            ("true", "predicted"),
            (both, both),
            np.column_stack([shown.y, shown.predicted]).tolist(),
            [[both.low] * 2, [both.high] * 2],
        ),
        Chart(
            "Residuals. A curve or a funnel shows where the model is biased, or less sure.",
            ("predicted", "true - predicted"),
            (across, ChartAxis.around(np.append(residuals, 0))),
            np.column_stack([shown.predicted, residuals]).tolist(),
            [[across.low, 0], [across.high, 0]],
        ),
    ]


def class_charts(answers: Answers, labels: list[str]) -> list[Chart]:
    """Of two classes, chart the second. Of more, chart every row's probability of every class."""
    first = int(len(labels) == 2)
    shares = np.asarray(answers.probabilities)[:, first:].ravel()
    truths = (answers.y[:, None] == np.arange(first, len(labels))).ravel()
    if truths.all() or not truths.any():
        return []
    subject = quoted(labels[1]) if first else "each class against the rest"
    unit, diagonal = ChartAxis(-0.02, 1.02), [[0.0, 0.0], [1.0, 1.0]]
    curve = np.column_stack(roc_curve(truths, shares)[:2])
    bins = np.unique(np.minimum(10 * shares, 9).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins)
    means = np.column_stack([np.bincount(bins, shares), np.bincount(bins, truths)]) / sizes[:, None]
    return [
        Chart(
            f"The ROC curve for {subject}. Guessing lies on the line.",
            ("false positive rate", "recall"),
            (unit, unit),
            [*curve[:: 1 + len(curve) // _MOST_POINTS].tolist(), [1.0, 1.0]],
            diagonal,
            joined=True,
        ),
        Chart(
            f"Calibration for {subject}. Probabilities that match frequencies lie on the line.",
            ("predicted probability", "observed share"),
            (unit, unit),
            means[sizes >= min(5, sizes.max())].tolist(),
            diagonal,
            joined=True,
        ),
    ]
