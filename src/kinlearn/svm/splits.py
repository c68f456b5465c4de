"""The folds of a grid search, and those that probabilities are scaled on."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_integer
from kinlearn.svm.training import Task

_CALIBRATION_FOLDS = 5


def make_splits(
    cv: Any, X: Data, y: Labels, weights: Floats, groups: Input, *, classifying: bool
) -> list[tuple[Indices, Indices]]:
    """Return the folds that `GridSearchCV` would make, less any that cannot be learnt or scored.

    A count of folds shrinks to fit small data, and keeps `groups` together. Data too small to
    split at all is scored on itself.
    """
    ids = np.arange(len(y))
    if cv is None or isinstance(cv, Integral):
        count = check_integer("cv", 5 if cv is None else cv, at_least=2)
        splits = _counted_splits(count, y, groups, classifying)
        if not splits and groups is None:
            splits = [(ids, ids)]
    else:
        splits = list(check_cv(cv).split(X, y, groups))
    folds = [(ids[train], ids[test][weights[test] > 0]) for train, test in splits]
    needed = 2 if classifying else 1
    usable = [
        (train, test)
        for train, test in folds
        if len(test) and len(np.unique(y[train][weights[train] > 0])) >= needed
    ]
    if not usable:
        raise ValueError(
            "cv gives no fold with rows to score and, for a classifier, two classes to learn from. "
            "Check cv and groups."
        )
    return usable


def _counted_splits(
    count: int, y: Labels, groups: Input, classifying: bool
) -> list[tuple[Indices, Indices]]:
    # A score needs two classes, or two targets.
    supply = np.sort(np.unique(y, return_counts=True)[1])[-2] if classifying else len(y) // 2
    if groups is not None and len(np.unique(groups)) < 2:
        raise ValueError("groups has a single value, so no group can be held out.")
    count = int(min(count, supply, count if groups is None else len(np.unique(groups))))
    if count < 2:
        return []
    if groups is None:
        splitter = check_cv(count, y, classifier=classifying)
    else:
        splitter = (StratifiedGroupKFold if classifying else GroupKFold)(count)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter.split(y, y, groups))


def calibration_splits(task: Task, rng: np.random.RandomState) -> list[tuple[Task, Task]]:
    """Deal the rows into folds, class by class. A class's only row is never held out."""
    spare = np.bincount(task.targets)[task.targets] > 1
    if len(np.unique(task.targets[spare])) < 2:
        return []
    order = np.lexsort((rng.random(len(spare)), task.targets))
    order = order[spare[order]]
    folds = np.full(len(spare), -1)
    folds[order] = np.arange(len(order)) % _CALIBRATION_FOLDS
    held = (folds == fold for fold in range(folds.max() + 1))
    return [(task.take(np.flatnonzero(~out)), task.take(np.flatnonzero(out))) for out in held]
