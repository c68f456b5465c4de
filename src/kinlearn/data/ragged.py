"""Lists of different sizes, stored end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Flags, Indices


def offsets_of(sizes: Indices | Flags) -> Indices:
    """Return where lists of these sizes start when stored end to end, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def places_in_lists(sizes: Indices) -> Indices:
    """Return each entry's place in its own list, counting from 0."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)


@dataclass(frozen=True)
class RowLists:
    """Lists of rows, handled all at once. List p is `ids[offsets[p] : offsets[p + 1]]`."""

    offsets: Indices
    ids: Indices

    @classmethod
    def single(cls, ids: Indices) -> "RowLists":
        return cls(np.array([0, len(ids)]), ids)

    @classmethod
    def joined(cls, parts: Sequence["RowLists"]) -> "RowLists":
        sizes, ids = zip(*((part.sizes, part.ids) for part in parts), strict=True)
        return cls(offsets_of(np.concatenate(sizes)), np.concatenate(ids))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def between(self, first: int, end: int) -> tuple["RowLists", slice]:
        """Return the lists from `first` up to `end`, and where their entries lie."""
        offsets = self.offsets[first : end + 1]
        entries = slice(offsets[0], offsets[-1])
        return RowLists(offsets - offsets[0], self.ids[entries]), entries

    def merged(self, count: int) -> Self:
        """Make one list of every `count` in a row."""
        return self if count == 1 else replace(self, offsets=self.offsets[::count].copy())

    @cached_property
    def sizes(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def span(self, p: int) -> slice:
        """Return where list `p` lies."""
        return slice(self.offsets[p], self.offsets[p + 1])

    def take(self, places: Indices) -> Self:
        """Keep the entries at these rising places, each in its own list."""
        return type(self)(places.searchsorted(self.offsets), self.ids[places])

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat one value for each list over that list's entries."""
        return values if len(values) == 1 else values.repeat(self.sizes)

    def owners(self) -> Indices:
        """Return the list that each entry is in."""
        return np.arange(len(self)).repeat(self.sizes)

    def count(self, flags: Flags) -> Indices:
        """Count each list's entries that are flagged."""
        if len(self) == 1:
            return np.array([np.count_nonzero(flags)])
        return np.diff(flags.nonzero()[0].searchsorted(self.offsets))

    def reduce(self, operation: np.ufunc, values: NDArray[Any], empty: float) -> NDArray[Any]:
        """Reduce one value for each entry to one for each list."""
        if len(self) == 1:
            return np.array([operation.reduce(values, initial=empty)])
        filled = self.sizes > 0
        out = np.full(len(self), empty)
        out[filled] = operation.reduceat(values, self.offsets[:-1][filled], dtype=out.dtype)
        return out
