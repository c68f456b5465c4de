"""How errors grow with the time beyond the last training row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from kinlearn.conformal.sizes import fit_sizes
from kinlearn.data.arrays import Floats

# Even a steady series may change, so errors are taken to grow a little. A random walk's grow as the
# root of the horizon, and those of a wrong slope in step with it.
_POWERS = 0.1, 1.0


@dataclass(frozen=True)
class Horizon:
    """An error's size goes as (1 + (time - `end`) / `unit`) ** `power`, for a time after `end`.

    The time is the feature `column`. A few folds may miss by luck how far a random walk strays, so
    errors that move as one does also gain at least `walk_rate` of variance in a unit of time.
    """

    column: int
    end: float
    unit: float
    power: float
    walk_rate: float = 0.0

    @classmethod
    def learn(cls, column: int, end: float, ahead: Floats, errors: Floats, rate: float) -> Self:
        """`ahead` is how far each error lay beyond the rows that its own model was fitted on."""
        unit = float(ahead.max()) / 10 or 1.0
        terms = np.column_stack([np.ones(len(ahead)), np.log1p(ahead / unit)])
        power = np.clip(fit_sizes(terms, errors, np.ones(len(ahead)))[1], *_POWERS)
        return cls(column, end, unit, float(power), rate)

    def growth(self, ahead: Floats) -> Floats:
        return np.asarray((1 + ahead.clip(min=0) / self.unit) ** self.power)

    def widened(self, widths: Floats, features: Floats, coverage: float) -> Floats:
        ahead = (features[:, self.column] - self.end).clip(min=0)
        walked = ndtri((1 + coverage) / 2) * np.sqrt(self.walk_rate * ahead)
        return np.asarray(np.maximum(widths * self.growth(ahead), walked))
