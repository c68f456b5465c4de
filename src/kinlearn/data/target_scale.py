"""The scale on which a regression sees its target, and the way back to the target's own unit."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats
from kinlearn.data.far import far_values

# A positive target's estimates are at least this share of its least value: in effect, above 0.
_LEAST_SHARE = 1e-12

# A tail is long if the first share of the rows holds the second of the variance.
_TAIL_ROWS, _TAIL_SHARE = 0.02, 0.5


@dataclass(frozen=True)
class TargetScale:
    """The target, or its logarithm, with mean 0 and variance 1. `limits` bound an estimate."""

    log: bool
    centre: float = 0.0
    spread: float = 1.0
    limits: tuple[float, float] = (-math.inf, math.inf)

    @classmethod
    def learn(cls, y: Floats, *, log: bool, growth: float = math.inf) -> Self:
        """From a log scale, no estimate will exceed `growth` times the largest target."""
        if log and y.min() <= 0:
            raise ValueError(f"A log scale needs a positive target, but y reaches {y.min():g}.")
        floor = _LEAST_SHARE * float(y.min()) if y.min() >= 0 else -math.inf
        ceiling = growth * float(y.max()) if log else math.inf
        unscaled = cls(log, limits=(floor, ceiling))
        modelled = unscaled.scaled(y)
        return replace(unscaled, centre=float(modelled.mean()), spread=float(modelled.std()) or 1.0)

    def scaled(self, y: Floats) -> Floats:
        return ((np.log(y) if self.log else y) - self.centre) / self.spread

    def restored(self, values: Floats) -> Floats:
        """Undo `scaled`."""
        modelled = values * self.spread + self.centre
        with np.errstate(over="ignore"):
            return np.exp(modelled) if self.log else modelled

    def corrected(self, estimates: Floats, factor: float, shift: float) -> Floats:
        return (factor * estimates + shift).clip(*self.limits)

    def correction(self, estimates: Floats, shares: Floats, mean: float) -> tuple[float, float]:
        """Return the factor, or else the shift, at which `shares @ estimates` is this mean.

        One step would do, but for the limits.
        """
        factor, shift = 1.0, 0.0
        for _ in range(5):
            found = float(shares @ self.corrected(estimates, factor, shift))
            if not self.log:
                shift += mean - found
            elif 0 < found < math.inf:
                factor *= mean / found
        return factor, shift


def start_of_long_tail(y: Floats) -> float | None:
    """Return where a positive target's tail starts, if it is long even without its far values."""
    if y.min() <= 0 or not is_skewed_upward(y := np.sort(y[~far_values(y)])):
        return None
    squares, first = ((y - y.mean()) / np.ptp(y)) ** 2, int((1 - _TAIL_ROWS) * len(y))
    return float(y[first - 1]) if squares[first:].sum() > _TAIL_SHARE * squares.sum() else None


def is_skewed_upward(y: Floats) -> bool:
    """Tell whether a target is positive and has a long upper tail, as prices have."""
    if y.min() <= 0 or y.min() == y.max():
        return False
    deviations = (y - y.mean()) / np.ptp(y)
    return bool(np.mean(deviations**3) > 0.75 * np.mean(deviations**2) ** 1.5)
