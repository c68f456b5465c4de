"""The folds of an automatic fit, and how many of their rows each rung of the race gets."""

from typing import Any

import numpy as np

from kinlearn.auto.dataset import Dataset
from kinlearn.data.arrays import Data, Indices
from kinlearn.tuning.folds import Fold, fold_count, is_count, make_folds, splits_in_time

# Each rung has this many times the training rows of the one before, and keeps that part of the
# field.
FACTOR = 3

# The first rung trains on at least this many rows of each fold, if there are so many.
_FEWEST_ROWS = 500

# The last trains on rows that hold this many numbers or characters, within these limits.
_MOST_ENTRIES, _LAST_ROWS = 8_000_000, (1_000, 100_000)

# Any contender is quick on this many rows. A rung of more is only for those that could win.
QUICK_ROWS = 20_000

# Folds are scored until they hold this many independent rows, and each until it has this many.
_ENOUGH_GROUPS, _ENOUGH_ROWS = 1_200, 2_000

# Two folds are scored before the last rung, since they can share one metric.
SHARING = 2


def folds_of(cv: Any, dataset: Dataset, rng: np.random.RandomState) -> list[Fold]:
    """Return the folds to score: all of a splitter's, or as many of a count's as are needed."""
    splits = cv
    if dataset.times is not None and is_count(cv):
        starts = np.linspace(1, 0.5, fold_count(cv) + 1)[1:].tolist()
        splits = splits_in_time(dataset.times, dataset.groups, starts)
    folds = make_folds(splits, None, dataset.y, dataset.strata, dataset.groups, rng)
    if not is_count(cv):
        return folds
    scored = np.cumsum([len(np.unique(dataset.groups[fold.test])) for fold in folds])
    folds = folds[: 1 + np.searchsorted(scored, _ENOUGH_GROUPS)]
    if dataset.times is not None:
        return folds
    # The first folds thin the field, and only far targets can show who predicts far targets.
    return sorted(folds, key=lambda fold: -dataset.far_targets[fold.test].sum())


def rungs_of(folds: list[Fold], sample: Data) -> list[list[Fold]]:
    """Return each rung's folds. A `sample` of the rows shows how wide they are."""
    if not folds:
        return []
    entries = sum(map(len, sample)) if sample.ndim == 1 else sample.size
    affordable = np.clip(_MOST_ENTRIES * sample.shape[0] // max(1, entries), *_LAST_ROWS)
    sizes = [int(min(affordable, max(len(fold.train) for fold in folds)))]
    if sizes[0] > 1.5 * QUICK_ROWS:
        sizes.insert(0, QUICK_ROWS)
    while sizes[0] >= FACTOR * _FEWEST_ROWS:
        sizes.insert(0, sizes[0] // FACTOR)
    if len(sizes) == 1 and len(folds) > SHARING:
        sizes *= 2

    def rung(size: int, folds: list[Fold]) -> list[Fold]:
        n_scored = min(max(size, _ENOUGH_ROWS), QUICK_ROWS)
        return [Fold(fold.train[:size], fold.test[:n_scored]) for fold in folds]

    return [rung(size, folds[:SHARING]) for size in sizes[:-1]] + [rung(sizes[-1], folds)]


def metric_rows(folds: list[Fold], number: int) -> tuple[int, Indices]:
    """Return the rows that a fold's metric learns from, and the first fold that has the same.

    No score may come from a row that the metric saw. So two folds share a metric only if most of
    their training rows are in common.
    """
    first = number - number % SHARING
    pair = folds[first : first + SHARING]
    common = pair[0].train[np.isin(pair[0].train, pair[-1].train)]
    is_enough = 2 * len(common) > len(pair[0].train)
    return (first, common) if is_enough else (number, folds[number].train)
