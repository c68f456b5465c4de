"""Sorted lists of neighbours: what a search yields, and what every rule reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.data.ragged import offsets_of


def strictly_closer(a: Floats, b: Floats) -> Flags:
    """Tell where distance `a` is less than `b` by more than rounding explains."""
    return a < b * loops.STRICTLY


@dataclass(frozen=True)
class Neighborhoods:
    """One list for each of some queries, stored end to end, each in order of (distance, group)."""

    queries: Indices
    reaches: Floats  # for each query, the distance of its k-th nearest row
    offsets: Indices
    groups: Indices  # of identical training rows
    distances: Floats

    @property
    def sizes(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn a value for each list into a value for each entry."""
        return np.repeat(values, self.sizes)

    def any(self, entries: Flags) -> Flags:
        """Tell which lists hold one of these entries."""
        return np.diff(offsets_of(entries)[self.offsets]) > 0

    def keep_entries(self, entries: Flags) -> Self:
        return replace(
            self,
            offsets=offsets_of(entries)[self.offsets],
            groups=self.groups[entries],
            distances=self.distances[entries],
        )

    def without_own(self) -> Self:
        """Take each query out of its own list, where the groups themselves are the queries."""
        return self.keep_entries(self.groups != self.spread(self.queries))

    def keep_lists(self, lists: Flags) -> Self:
        kept = self.keep_entries(self.spread(lists))
        return replace(
            kept,
            queries=self.queries[lists],
            reaches=self.reaches[lists],
            offsets=offsets_of(self.sizes[lists]),
        )

    def matrix(self, values: Floats, n_groups: int) -> Data:
        """Return a value for each entry as a sparse matrix of lists by groups."""
        return csr_array((values, self.groups, self.offsets), shape=(len(self.queries), n_groups))
