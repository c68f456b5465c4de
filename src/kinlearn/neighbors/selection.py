"""Choosing k, by leaving each row out or by splitting the rows in two."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.arrays import Data, Floats, Indices
from kinlearn.checks import check_choice
from kinlearn.neighbors.rules import Rule
from kinlearn.neighbors.scoring import BYTES_PER_ENTRY, Scorer, Targets, origin_of, scorable
from kinlearn.resources import require_memory
from kinlearn.search.groups import Groups
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import strictly_closer

FIRST_MOST, LAST_MOST = 32, 1024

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
    origin = origin_of(y)
    targets = Targets.of(y, index.groups, origin)
    seed = random.randint(2**31) if most is None and scorable(LAST_MOST) < index.n_rows else 0

    def errors(up_to: int) -> Floats:
        only = None
        if most is None and scorable(up_to) < len(index.groups):
            only = np.random.default_rng(seed).permutation(len(index.groups))[: scorable(up_to)]
        scorer = Scorer(index, targets, rule, up_to, frugal=most is None)
        return scorer.mean_errors(None, targets, only)

    return _widen(errors, most, index.n_rows - 1, len(index.groups))


def held_out_errors(
    index: NeighborIndex, y: Data, queries: Data, truth: Data, rule: Rule, most: int | None
) -> Floats:
    """Return, for k = 1, 2, ..., the mean squared error of predicting `truth` at `queries`."""
    origin = origin_of(y)
    targets = Targets.of(y, index.groups, origin)
    truths = Targets.of(truth, Groups.singles(truth.shape[0]), origin)

    def errors(up_to: int) -> Floats:
        scorer = Scorer(index, targets, rule, up_to, frugal=most is None)
        return scorer.mean_errors(queries, truths, None)

    return _widen(errors, most, index.n_rows, len(index.groups))


def _widen(errors_up_to: Callable[[int], Floats], most: int | None, cap: int, n: int) -> Floats:
    """Score k up to `most`, or else double the range while the best k is in its upper half."""
    if cap == 0:
        return np.empty(0)
    if most is not None:
        most = min(most, cap)
        require_memory(BYTES_PER_ENTRY * n * most, f"max_neighbors={most:,} on {n:,} rows")
        return errors_up_to(most)
    cap = min(cap, LAST_MOST)
    errors = errors_up_to(min(FIRST_MOST, cap))
    helped = True
    while helped and len(errors) < cap and 2 * best_k(errors) > len(errors):
        tried = len(errors)
        errors = errors_up_to(min(2 * tried, cap))
        helped = errors.min() < (1 - _LEAST_GAIN) * errors[:tried].min()
    return errors
