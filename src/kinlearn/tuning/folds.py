"""The folds that every family is scored on, and thinner copies of them for large data."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.checks import check_integer
from kinlearn.data.ragged import places_in_lists

# However rare a class is, thinning keeps this many of its rows.
_KEPT_OF_EACH_CLASS = 5


@dataclass(frozen=True)
class Fold:
    """Training rows and held-out rows, each in an order whose every start is a fair sample."""

    train: Indices
    test: Indices


def make_folds(
    cv: Any, X: Data, y: Labels, strata: Indices, groups: Labels | None, rng: np.random.RandomState
) -> list[Fold]:
    """Return the folds that can be learnt from. Tiny data may have none.

    `strata` are the class codes, or all zeros for regression.
    """
    if cv is None or isinstance(cv, Integral):
        count = check_integer("cv", 5 if cv is None else cv, at_least=2)
        places = _deal(count, strata, np.arange(len(y)) if groups is None else groups, rng)
        splits = [(places != place, places == place) for place in np.unique(places)]
    else:
        splits = check_cv(cv).split(X, y, groups)
    ids, urgency = np.arange(len(y)), sampling_order(strata, rng).argsort()
    folds = [
        Fold(*(part[urgency[part].argsort()] for part in (ids[train], ids[test])))
        for train, test in splits
    ]
    folds = [fold for fold in folds if len(fold.train) and len(fold.test)]
    if strata.any():
        return [fold for fold in folds if np.ptp(strata[fold.train]) > 0]
    return folds if len(y) >= 4 else []


def sampling_order(strata: Indices, rng: np.random.RandomState) -> Indices:
    """Shuffle the rows so that every start of the order holds each class in its proportion."""
    sizes = np.bincount(strata)
    by_class = np.lexsort((rng.random(len(strata)), strata))
    ranks = places_in_lists(sizes)
    depths: Floats = (ranks - _KEPT_OF_EACH_CLASS) / np.repeat(sizes, sizes)
    return by_class[
        np.where(depths < 0, ranks - _KEPT_OF_EACH_CLASS, depths).argsort(kind="stable")
    ]


def _deal(count: int, strata: Indices, groups: Labels, rng: np.random.RandomState) -> Indices:
    """Deal whole groups round the folds, class by class and largest first. Return each row's fold.

    scikit-learn's `StratifiedGroupKFold` takes a Python step for each group, and here nearly every
    row may be a group. A group of several classes goes with the rarest of them.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarest_first = np.bincount(strata)[strata].argsort(kind="stable")
    kinds = strata[rarest_first[np.unique(members[rarest_first], return_index=True)[1]]]
    order = np.lexsort((rng.random(len(sizes)), -sizes, kinds))
    # A score needs two classes, or two targets, in each fold.
    groups_with_class = np.bincount(np.unique(strata * len(sizes) + members) // len(sizes))
    supply = np.sort(groups_with_class)[-2] if strata.any() else len(groups) // 2
    places: Indices = order.argsort() % min(count, max(2, supply))
    return places[members]
