"""Counting a classifier's votes. They are sparse, since there may be as many classes as rows."""

from dataclasses import dataclass

import numpy as np

from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.search.neighborhoods import Neighborhoods, strictly_closer

# What a tied winner gains in probability, so that it also comes first there.
_EDGE = 1e-12


@dataclass(frozen=True)
class Poll:
    """An entry for each class that got votes in each list, in order of list and then of class."""

    lists: Indices
    classes: Indices
    votes: Floats
    tied: Flags  # with the most votes in its list
    winners: Indices  # one entry for each list

    def shares(self) -> Floats:
        """Return each entry's probability."""
        shares = self.votes / np.bincount(self.lists, self.votes)[self.lists]
        tied_lists = self.lists[self.tied]
        rivals = np.bincount(tied_lists) - 1
        level = np.bincount(tied_lists, shares[self.tied]) / (rivals + 1)
        shares[self.tied] = (level - _EDGE / np.maximum(rivals, 1))[tied_lists]
        shares[self.winners] = level + _EDGE * (rivals > 0)
        return shares


def count_votes(
    voters: Neighborhoods, weights: Floats, tallies: Data, by_class: Floats | None = None
) -> Poll:
    """Elect a class for each list, where `tallies` counts the classes in each group of rows.

    `by_class` multiplies the votes. A tie goes to the class whose voters are nearer on average, and
    then to the first.
    """

    def summed(values: Floats) -> Data:
        return voters.matrix(values, tallies.shape[0]) @ tallies

    table = summed(weights)
    table.sort_indices()
    if by_class is not None:
        table.data *= by_class[table.indices]
    starts = table.indptr[:-1]
    lists = np.repeat(np.arange(len(starts)), np.diff(table.indptr))
    tied = ~strictly_closer(table.data, np.maximum.reduceat(table.data, starts)[lists])
    leaders = np.flatnonzero(tied)
    if len(leaders) > len(starts):
        cells = lists[leaders], table.indices[leaders]
        voting = np.sign(weights)
        means = summed(voting * voters.distances)[cells] / summed(voting)[cells]
        least = np.minimum.reduceat(means, _firsts(cells[0]))
        leaders = leaders[~strictly_closer(least[cells[0]], means)]
        leaders = leaders[_firsts(lists[leaders])]
    return Poll(lists, table.indices, table.data, tied, leaders)


def _firsts(rising: Indices) -> Indices:
    return np.flatnonzero(np.diff(rising, prepend=-1))
