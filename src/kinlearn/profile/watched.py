"""Whether one column of a batch has plainly moved from where it was in training."""

import math
from dataclasses import dataclass

import numpy as np

from kinlearn.data.arrays import Floats, Indices
from kinlearn.profile.figures import rounded
from kinlearn.tables.cells import DATE, spelt
from kinlearn.tables.notes import quoted
from kinlearn.tables.quantities import Scale

# A column has plainly moved if its cumulative shares differ from those of training by this much, as
# a bell curve's do after a shift of 0.8 deviations. The second allows for the noise of two samples.
_PLAIN_DISTANCE, _NOISE = 0.3, 1.5

# A column is stuck if it has one value throughout, and that has less than this chance.
_STUCK_CHANCE = 1e-6

# A value is far if it lies outside the training range by more than this many times its length.
_FAR = 1.0

# Fewer far values than this may be typing mistakes.
_FEWEST_FAR = 10


@dataclass(frozen=True)
class Alarm:
    """`is_far` says that most of the column lies where the model has seen nothing like it."""

    text: str
    is_far: bool = False


@dataclass(frozen=True, eq=False)
class Watched:
    """A column, its `features`, and their `quantiles` among `n_rows` training rows."""

    name: str
    features: Indices
    quantiles: Floats
    n_rows: int

    def has_moved(self, values: Floats) -> bool:
        """Compare by Kolmogorov and Smirnov's distance, which for a 0/1 feature is of shares."""
        old, new = _coarse(self.quantiles), _coarse(values)
        noise = _NOISE * math.sqrt(1 / len(new) + 1 / self.n_rows)
        if max(map(_distance, old.T, new.T)) > _PLAIN_DISTANCE + noise:
            return True
        # A share is known only to within one quantile.
        share = min(1, (np.sum((old == new[0]).all(axis=1)) + 1) / len(old))
        return bool((new == new[0]).all() and share ** len(new) < _STUCK_CHANCE)


@dataclass(frozen=True, eq=False)
class WatchedNumber(Watched):
    """A number or a date, with its unit and range in `scale`. Its gaps hold `fill`."""

    scale: Scale
    fill: float

    def alarm(self, values: Floats) -> Alarm | None:
        name, median = quoted(self.name), self._shown(np.median(values))
        medians = f"its median is {median} here, and was {self._shown(self.fill)} in training"
        # A change of unit leaves the zeros of a mostly empty column where they were.
        n_others = np.sum(_coarse(values) != _coarse(np.array(self.fill)))
        n_far = self.scale.beyond(values, _FAR).sum()
        if n_far >= _FEWEST_FAR and n_far > n_others / 2:
            which = name if n_far > len(values) / 2 else f"{name}, its usual value aside,"
            limits = f"{self._shown(self.scale.low)} to {self._shown(self.scale.high)}"
            text = f"Most of {which} lies far outside its training range of {limits}: {medians}."
            return Alarm(text, is_far=True)
        if not self.has_moved(values):
            return None
        return Alarm(f"{name} has moved: {medians}.{self._commonest(values)}")

    def _commonest(self, values: Floats) -> str:
        """Say what became of a value that most rows have or had, since medians may hide that."""
        old, new, fill = _coarse(self.quantiles), _coarse(values), _coarse(np.array(self.fill))
        for value in (np.median(new), fill):
            before, now = np.mean(old == value), np.mean(new == value)
            if max(before, now) >= 0.5:
                what = self._shown(float(value)) + " or a gap" * bool(value == fill)
                return f" It is {what} in {now:.0%} of the rows, against {before:.0%}."
        return ""

    def _shown(self, value: float) -> str:
        if (unit := self.scale.unit) == DATE:
            return spelt(np.floor(value), DATE)
        return (
            f"{rounded(100 * value, 4)}%" if unit == "%" else f"{rounded(value, 4)} {unit}".strip()
        )


@dataclass(frozen=True, eq=False)
class WatchedCategory(Watched):
    """A category, whose features are 0/1 for the values in `labels`."""

    labels: list[str]

    def alarm(self, values: Floats) -> Alarm | None:
        if not self.has_moved(values):
            return None
        before, now = self.quantiles.mean(axis=0), values.mean(axis=0)
        most = np.abs(now - before).argmax()
        return Alarm(
            f"{quoted(self.name)} has moved: it is {quoted(self.labels[most])} in {now[most]:.0%} "
            f"of these rows, and was in {before[most]:.0%} in training."
        )


def _coarse(values: Floats) -> Floats:
    """A common value must count as the same after it has been through float32."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def _distance(old: Floats, new: Floats) -> float:
    old, new = np.sort(old), np.sort(new)
    differences = [
        np.searchsorted(new, old, side) / len(new) - np.searchsorted(old, old, side) / len(old)
        for side in ("left", "right")
    ]
    return float(np.abs(differences).max())
