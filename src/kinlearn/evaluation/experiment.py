"""Which rows are held out of the whole automatic fit, so that its score is that of new rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.auto.base import AutoModel
from kinlearn.auto.dataset import Dataset
from kinlearn.data.arrays import Floats
from kinlearn.tables.notes import counted, quoted
from kinlearn.tuning.folds import Fold, make_folds, splits_in_time

FOLDS = 5

# One period of a short series can be predicted well by luck, so this many are held out in turn.
_PERIODS = 3

# With so few rows, or groups, a fifth is too small a sample, so every fifth is held out in turn.
SMALL_TABLE, FEW_GROUPS = 2_000, 100


@dataclass(frozen=True)
class Experiment:
    """A table, an unfitted `Auto*`, and the folds on which to score it."""

    dataset: Dataset
    auto: AutoModel
    folds: list[Fold]

    @classmethod
    def of(cls, dataset: Dataset, auto: AutoModel) -> Self:
        is_small, seed = len(dataset) <= SMALL_TABLE, auto.random_state
        if dataset.times is not None:
            if folds := later_rows(dataset, seed, _PERIODS if is_small else 1):
                return cls(dataset, auto, folds)
            raise ValueError(
                "The earlier rows are too few, or of one class, to learn from and score on later "
                "ones. Give --split random."
            )
        strata, rest = dataset.strata, "to hold some out and learn from the rest."
        folds = make_folds(FOLDS, None, strata, strata, dataset.groups, np.random.RandomState(seed))
        if sum(len(fold.test) for fold in folds) < 2 or min(len(f.train) for f in folds) < 2:
            raise ValueError(f"There are too few different rows {rest}")
        if strata.any() and np.ptp(np.concatenate([strata[fold.test] for fold in folds])) == 0:
            raise ValueError(f"Only one class has rows enough {rest}")
        in_turn = is_small or dataset.groups.max() < FEW_GROUPS
        return cls(dataset, auto, folds if in_turn else folds[:1])

    @property
    def scoring(self) -> str:
        if self.auto.scoring or not self.dataset.classifying:
            return self.auto.scoring or "r2"
        return "balanced_accuracy" if self.auto.class_weight == "balanced" else "accuracy"

    @property
    def weights(self) -> Floats | None:
        """What each row counts for in the score, if classes were given weights by label."""
        by_label = self.auto.get_params().get("class_weight")
        if not isinstance(by_label, dict) or self.auto.scoring:
            return None
        return np.array([by_label[label] for label in sorted(by_label)])[self.dataset.strata]

    @property
    def measure(self) -> str:
        """The name of the score."""
        return self.scoring if self.weights is None else f"weighted_{self.scoring}"

    def describe_split(self) -> str:
        """Return where a held-out score comes from."""
        rows, count = counted(sum(len(fold.test) for fold in self.folds), "row"), len(self.folds)
        if time := self.dataset.time:
            periods = f", as the mean of {count} periods" if count > 1 else ""
            return f"the latest {rows} by {quoted(time)}, trained on earlier ones{periods}"
        if count == 1:
            return f"{rows} that played no part in tuning or fitting"
        return f"{rows}, held out in {count} folds, each tuned and fitted afresh"


def later_rows(dataset: Dataset, seed: int, count: int) -> list[Fold]:
    """Return splits that hold out the latest fifth of the rows, and then the fifths before it."""
    assert dataset.times is not None
    starts = [1 - fifths / FOLDS for fifths in range(1, count + 1)]
    splits = splits_in_time(dataset.times, dataset.groups, starts)
    folds = make_folds(splits, None, dataset.y, dataset.strata, None, np.random.RandomState(seed))
    return [fold for fold in folds if len(fold.test) > 1]
