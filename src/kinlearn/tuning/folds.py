"""The folds of every search and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d

from kinlearn.data.arrays import Data, Flags, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_integer, check_one_kind
from kinlearn.data.ragged import places_in_lists

# However rare a class is, thinning keeps this many of its rows.
_KEPT_OF_EACH_CLASS = 5

# Two folds of a regression need two targets each.
_FEWEST_TARGETS = 4

# Groups that span the time are held out in this many turns, so that most are trained on.
_TURNS = 3


@dataclass(frozen=True)
class Fold:
    """Training rows and held-out rows. If shuffled, the first n of either are a fair sample."""

    train: Indices
    test: Indices


def make_folds(
    cv: Any,
    X: Data,
    y: Labels,
    strata: Indices,
    groups: Input,
    rng: np.random.RandomState | None,
    weights: Floats | None = None,
) -> list[Fold]:
    """Return the folds that can be learnt from and scored. Tiny data may have none.

    `strata` are the class codes, or all zeros for regression. A count of folds shrinks to fit small
    data, and keeps `groups` whole. Without `rng` and `groups`, it gives `GridSearchCV`'s folds.
    """
    if groups is not None:
        groups = column_or_1d(groups)
        check_consistent_length(y, groups)
        check_one_kind("groups", groups)
    if is_count(cv):
        splits = _counted_splits(fold_count(cv), strata, groups, rng)
    else:
        splits = check_cv(cv).split(X, y, groups)
    ids, folds = np.arange(len(y)), []
    ranks = ids if rng is None else sampling_order(strata, rng).argsort()
    counts = np.ones(len(y), bool) if weights is None else weights > 0
    classes_needed = 2 if strata.any() else 1
    for train, test in ((ids[train], ids[test]) for train, test in splits):
        if rng is not None:
            train, test = train[ranks[train].argsort()], test[ranks[test].argsort()]
        if counts[test].any() and len(np.unique(strata[train[counts[train]]])) >= classes_needed:
            folds.append(Fold(train, test[counts[test]]))
    return folds


def is_count(cv: Any) -> bool:
    """Tell whether `cv` only says how many folds to make, and leaves the rest to kinlearn."""
    return cv is None or isinstance(cv, Integral)


def fold_count(cv: Any) -> int:
    return check_integer("cv", 5 if cv is None else cv, at_least=2)


def splits_in_time(
    times: Floats, groups: Labels | None, starts: Sequence[float], *, every_turn: bool = False
) -> list[tuple[Indices, Indices]]:
    """Return splits that train on earlier rows than they hold out, the latest first.

    Each begins to hold out at a share of the rows in `starts`, which fall. Rows of one time stay
    together, those of no time count as earliest, and no group that is held out is trained on.
    Groups that span the time, as shops do, would then leave little, so they take turns: one
    for each start or, with `every_turn`, all of them, so that every later row is held out once.
    """
    times, splits, end = np.nan_to_num(times, nan=-np.inf), [], np.inf
    for number, start in enumerate(np.sort(times)[(np.array(starts) * len(times)).astype(int)]):
        earlier, later = times < start, (start <= times) & (times < end)
        tests = [later]
        if groups is not None and 2 * np.isin(groups[earlier], groups[later]).sum() > earlier.sum():
            held, turns = np.unique(groups[later]), range(_TURNS)
            tests = [later & np.isin(groups, held[turn::_TURNS]) for turn in turns]
        for test in tests if every_turn else [tests[number % len(tests)]]:
            train = earlier if groups is None else earlier & ~np.isin(groups, groups[test])
            if train.any() and test.any():
                splits.append((np.flatnonzero(train), np.flatnonzero(test)))
        end = start
    return splits


def sampling_order(strata: Indices, rng: np.random.RandomState) -> Indices:
    """Shuffle the rows so that the first n, for any n, hold each class in its proportion."""
    sizes = np.bincount(strata)
    by_class = np.lexsort((rng.random(len(strata)), strata))
    # The first few rows of each class get negative ranks, and so go before all the others.
    ranks = places_in_lists(sizes) - _KEPT_OF_EACH_CLASS
    depths = np.where(ranks < 0, ranks, ranks / np.repeat(sizes, sizes))
    return by_class[depths.argsort(kind="stable")]


def _counted_splits(
    count: int, strata: Indices, groups: Labels | None, rng: np.random.RandomState | None
) -> list[tuple[Flags, Flags]]:
    if not strata.any() and len(strata) < _FEWEST_TARGETS:
        return []
    units = np.arange(len(strata)) if groups is None else groups
    places = _deal(count, strata, units, rng or np.random.RandomState(0))
    if rng is None and groups is None:
        places = _cut(int(places.max()) + 1, strata)
    return [(places != place, places == place) for place in np.unique(places)]


def _cut(count: int, strata: Indices) -> Indices:
    """Return each row's fold as `StratifiedKFold` does, which would warn of a rare class.

    Dealing the rows class by class fixes how many of each class a fold gets. Within a class, the
    first rows then go to the first fold.
    """
    _, firsts, codes = np.unique(strata, return_index=True, return_inverse=True)
    by_class = firsts[codes].argsort(kind="stable")
    dealt = np.arange(len(strata)) % count
    places = np.empty(len(strata), np.int64)
    places[by_class] = dealt[np.lexsort((dealt, firsts[codes][by_class]))]
    return places


def _deal(count: int, strata: Indices, groups: Labels, rng: np.random.RandomState) -> Indices:
    """Deal whole groups round the folds, class by class and largest first. Return each row's fold.

    scikit-learn's `StratifiedGroupKFold` takes a Python step for each group, and here nearly every
    row may be a group. A group of several classes goes with the rarest of them.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarest_first = np.bincount(strata)[strata].argsort(kind="stable")
    firsts = np.unique(members[rarest_first], return_index=True)[1]
    order = np.lexsort((rng.random(len(sizes)), -sizes, strata[rarest_first[firsts]]))
    # A score needs two classes, or two targets, in each fold.
    groups_with_class = np.bincount(np.unique(strata * len(sizes) + members) // len(sizes))
    most_folds = np.sort(groups_with_class)[-2] if strata.any() else len(groups) // 2
    places: Indices = order.argsort() % min(count, max(2, most_folds))
    return places[members]
