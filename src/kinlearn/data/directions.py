"""Dense rows scaled to length 1, without a scaled copy of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Floats


@dataclass(frozen=True, eq=False)
class Directions:
    """Each row times its scale, and a last column that is 1 only for a row of zeros."""

    values: NDArray[np.floating[Any]]
    scales: Floats

    ndim = 2
    dtype = np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.values.shape[1] + 1

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Directions":
        return Directions(self.values[rows], self.scales[rows])

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Floats:
        return np.column_stack([self.values * self.scales[:, None], self.scales == 0])
