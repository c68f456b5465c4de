"""Choosing k, by leaving each row out or by splitting the rows in two."""

from collections.abc import Callable
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.arrays import Data, Floats, Indices
from kinlearn.checks import check_choice
from kinlearn.neighbors.rules import Rule
from kinlearn.neighbors.scoring import Targets, Trial
from kinlearn.resources import require_memory
from kinlearn.search.groups import Groups
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import strictly_closer

_FIRST_MOST, _LAST_MOST = 32, 1024

# The entries of lists that fit in 512 MB.
_BYTES_PER_ENTRY = 16
ROOM = 512 * 2**20 // _BYTES_PER_ENTRY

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


def best_k(errors: Floats) -> int:
    """Return the smallest k whose error no other beats by more than rounding."""
    if len(errors) == 0:
        return 1
    return 1 + int(np.argmin(strictly_closer(errors.min(), errors)))


def leave_one_out_errors(
    index: NeighborIndex, y: Data, rule: Rule, most: int | None, random: np.random.RandomState
) -> Floats:
    """Return, for k = 1, 2, ..., the mean squared error of predicting each row from the others."""
    targets = Targets.of(y, index.groups, y)
    trial, n_groups = Trial(index, targets, rule, None, targets), len(index.groups)
    if most is not None:
        return _score_all(trial, min(most, index.n_rows - 1))
    shuffled = cache(lambda: random.permutation(n_groups))

    def errors_up_to(k: int) -> Floats:
        return trial.mean_errors(k, ROOM, shuffled()[: ROOM // k] if n_groups * k > ROOM else None)

    return _widen(errors_up_to, index.n_rows - 1)


def held_out_errors(
    index: NeighborIndex, y: Data, queries: Data, truth: Data, rule: Rule, most: int | None
) -> Floats:
    """Return, for k = 1, 2, ..., the mean squared error of predicting `truth` at `queries`."""
    truths = Targets.of(truth, Groups.singles(truth.shape[0]), y)
    trial = Trial(index, Targets.of(y, index.groups, y), rule, queries, truths)
    if most is not None:
        return _score_all(trial, min(most, index.n_rows))
    return _widen(lambda k: trial.mean_errors(k, ROOM), index.n_rows)


def _score_all(trial: Trial, most: int) -> Floats:
    n = len(trial.index.groups)
    require_memory(_BYTES_PER_ENTRY * n * most, f"max_neighbors={most:,} on {n:,} rows")
    # Room for the whole table of reverse ranks, whose entries are half the size of a list's.
    return trial.mean_errors(most, max(ROOM, n * most // 2 + 1))


def _widen(errors_up_to: Callable[[int], Floats], cap: int) -> Floats:
    """Double the range of k while the best is in its upper half, and the last doubling helped."""
    cap = min(cap, _LAST_MOST)
    errors, helped = errors_up_to(min(_FIRST_MOST, cap)), True
    while helped and len(errors) < cap and 2 * best_k(errors) > len(errors):
        tried = len(errors)
        errors = errors_up_to(min(2 * tried, cap))
        helped = errors.min() < (1 - _LEAST_GAIN) * errors[:tried].min()
    return errors
