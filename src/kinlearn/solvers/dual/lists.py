"""One list of rows for each problem, stored end to end so that NumPy handles all at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Flags, Indices


@dataclass(frozen=True)
class RowLists:
    """List p is `ids[offsets[p] : offsets[p + 1]]`. It may be empty."""

    offsets: Indices
    ids: Indices

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def span(self, p: int) -> slice:
        """Return where list `p` lies."""
        return slice(self.offsets[p], self.offsets[p + 1])

    def take(self, places: Indices) -> "RowLists":
        """Keep the entries at these rising places, each in its own list."""
        return RowLists(places.searchsorted(self.offsets), self.ids[places])

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat one value for each list over that list's entries."""
        return values if len(values) == 1 else values.repeat(self.sizes)

    def count(self, flags: Flags) -> Indices:
        """Count each list's entries that are flagged."""
        return np.diff(flags.nonzero()[0].searchsorted(self.offsets))

    def reduce(self, operation: np.ufunc, values: NDArray[Any], empty: float) -> NDArray[Any]:
        """Reduce one value for each entry to one for each list."""
        filled = self.sizes > 0
        out = np.full(len(self), empty)
        out[filled] = operation.reduceat(values, self.offsets[:-1][filled], dtype=out.dtype)
        return out
