"""Choosing k, by leaving each row out, by splitting the rows in two, or on a search's folds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.checks import check_choice
from kinlearn.neighbors.ranks import forward_ranks
from kinlearn.neighbors.rules import Rule
from kinlearn.neighbors.scoring import Trial
from kinlearn.resources import require_memory
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods, strictly_closer

_FIRST_MOST, _LAST_MOST = 32, 1024
_PILOT_FROM_ROWS = 2000

# The neighbours that fit in 512 MB. Each has an index, a distance, a rank and a radius.
ROOM = 512 * 2**20 // 32

# A doubling that lowers the least error by a smaller share than this is the last.
_LEAST_GAIN = 1e-3


class DataSplit(BaseEstimator):
    """Choose k as Guyader and Hengartner do: learn on half the rows, and score on the rest.

    Give it as `n_neighbors`. The first floor(n / 2) rows predict the others, and the smallest k
    with the least squared error is kept.

    Parameters
    ----------
    shuffle : bool, default=True
        Shuffle the rows first, by the estimator's `random_state`.
    refit : bool, default=True
        Once k is chosen, predict from all the rows rather than from the first half.

    Examples
    --------
    >>> from kinlearn import MutualNeighborsRegressor
    >>> X, y = [[0], [2], [4], [1], [3], [5]], [0, 2, 4, 1, 3, 5]
    >>> MutualNeighborsRegressor(DataSplit(shuffle=False)).fit(X, y).n_neighbors_
    1
    """

    def __init__(self, shuffle: bool = True, refit: bool = True) -> None:
        self.shuffle = shuffle
        self.refit = refit

    def split(self, n_rows: int, random: np.random.RandomState) -> tuple[Indices, Indices]:
        """Return the rows to learn on and the rows to score on, each in order."""
        check_choice("shuffle", self.shuffle, (True, False))
        check_choice("refit", self.refit, (True, False))
        if n_rows < 2:
            raise ValueError(f"DataSplit needs at least 2 rows, but n_samples = {n_rows}.")
        order = random.permutation(n_rows) if self.shuffle else np.arange(n_rows)
        return np.sort(order[: n_rows // 2]), np.sort(order[n_rows // 2 :])


class SharedSearch:
    """Stands in for an index, and answers every k up to `most` from one search of one query set."""

    def __init__(self, index: NeighborIndex, most: int) -> None:
        self.metric, self.groups, self.n_rows = index.metric, index.groups, index.n_rows
        self._index, self._most = index, min(most, index.n_rows)
        self._lists: list[Neighborhoods] = []

    def neighborhoods(self, queries: Data, k: int) -> Iterator[Neighborhoods]:
        self._lists = self._lists or list(self._index.neighborhoods(queries, self._most))
        for lists in self._lists:
            yield lists.keep_entries(forward_ranks(lists, self.groups.counts[lists.groups]) <= k)

    def radii(self, k: int) -> Floats:
        return self._nearest[:, k] if k < self.n_rows else np.full(len(self.groups), np.inf)

    @cached_property
    def _nearest(self) -> Floats:
        """Each group's distances to its nearest rows, starting with itself."""
        depth = min(self._most + 1, self.n_rows)
        distances = np.empty((len(self.groups), depth))
        for lists in self._index.neighborhoods(None, depth, ties=False):
            distances[lists.queries] = self._index.first_distances(lists, depth)
        return distances


def best_k(errors: Floats) -> int:
    """Return the smallest k whose error no other beats by more than rounding."""
    if len(errors) == 0:
        return 1
    return 1 + int(np.argmin(strictly_closer(errors.min(), errors)))


def errors_by_k(trial: Trial, most: int | None, random: np.random.RandomState) -> Floats:
    """Return the mean squared error of k = 1, 2, ..., up to `most` or as far as seems useful."""
    n_groups, n_queries = len(trial.index.groups), len(trial.truths.counts)
    if most is not None:
        most = min(most, trial.largest_k)
        require_memory(16 * n_groups * most, f"max_neighbors={most:,} on {n_groups:,} rows")
        return trial.mean_errors(most, ROOM, n_groups)
    shuffled = cache(lambda: random.permutation(n_queries))

    def errors_up_to(k: int) -> Floats:
        fitting = ROOM // max(k, 1)
        sample = shuffled()[:fitting] if n_queries > fitting else None
        return trial.mean_errors(k, ROOM, fitting, sample)

    first = _first_most(trial, shuffled()) if n_queries >= _PILOT_FROM_ROWS else _FIRST_MOST
    return _widen(errors_up_to, first, trial.largest_k)


def _first_most(trial: Trial, shuffled: Indices) -> int:
    """Judge by a sample how far k will go, since each doubling repeats the whole search.

    The mutual rule would need every row searched, so the plain one stands in. Its k is smaller.
    """
    plain = replace(trial, rule=Rule(trial.rule.weights))
    sample = shuffled[: np.clip(len(shuffled) // 16, 250, 2000)]
    errors = _widen(
        lambda k: plain.mean_errors(k, ROOM, 1, sample), 2 * _FIRST_MOST, trial.largest_k
    )
    enough = 1 + np.argmax(errors <= (1 + 5 * _LEAST_GAIN) * errors.min())
    return max(_FIRST_MOST, 1 << int((9 if trial.rule.mutual else 3) * enough).bit_length())


def _widen(errors_up_to: Callable[[int], Floats], first: int, cap: int) -> Floats:
    """Double the range of k while the best is in its upper half, and the last doubling helped."""
    cap = min(cap, _LAST_MOST)
    errors, helped = errors_up_to(min(first, cap)), True
    while helped and len(errors) < cap and 2 * best_k(errors) > len(errors):
        tried = len(errors)
        errors = errors_up_to(min(2 * tried, cap))
        helped = errors.min() < (1 - _LEAST_GAIN) * errors[:tried].min()
    return errors
