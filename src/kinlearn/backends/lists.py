"""The passes that the dual solver makes over all its variables, on the CPU.

A back end with memory of its own overrides these. Its arrays of one value for each entry then stay
there, and must index and do arithmetic as NumPy's do. Values for each list are always NumPy's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.data.ragged import RowLists


@dataclass(frozen=True)
class Lists(RowLists):
    def put(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return a copy, in the memory of these lists."""
        return values.copy()

    def get(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return values as a NumPy array."""
        return values

    def zeros(self, dtype: str = "float64") -> NDArray[Any]:
        return np.zeros(len(self.ids), dtype)

    def places(self, flags: Flags) -> Indices:
        return flags.nonzero()[0]

    def slopes(
        self, score: Floats, coef: Floats, lower: Floats, upper: Floats, epsilon: float
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return each variable's rise and fall, and each list's highest rise and lowest fall."""
        (rise, fall), (top, bottom) = np.empty((2, len(coef))), np.empty((2, len(self)))
        loops.find_slopes(self.offsets, score, coef, lower, upper, epsilon, rise, fall, top, bottom)
        return rise, fall, top, bottom

    def mark_extremes(
        self, values: Floats, sign: int, limits: Floats, quotas: Indices, marked: Flags
    ) -> None:
        """Mark up to `quotas` more entries, those where sign x value most exceeds sign x limit."""
        loops.mark_extremes(self.offsets, values, sign, limits, quotas, marked)
