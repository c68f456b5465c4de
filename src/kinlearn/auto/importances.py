"""How much each column matters to a model: the rise in held-out error when it is shuffled."""

from contextlib import suppress

import numpy as np
from sklearn.base import is_classifier

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import as_dense, column_squares
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.folds import Fold

# The model is fitted again on this many rows, and asked this many questions in all.
_TRAINING_ROWS, _QUERIES = 1_500, 12_000
_MOST_QUERIES_PER_COLUMN, _QUERIES_WHEN_LATE = 1_000, 100

# Shuffling each of more columns than this would take longer than the search.
_MOST_SHUFFLED = 150


def importances(model: ScaledModel, dataset: Dataset, fold: Fold, deadline: Deadline) -> Floats:
    """Return a share for each column as it was given.

    With too many columns or too little time to shuffle them, correlations stand in.
    """
    test = fold.test[:_MOST_QUERIES_PER_COLUMN]
    queries = model.view_.encoded(dataset.X[test])
    origins, n_columns = model.view_.origins(queries.shape[1] if queries.ndim == 2 else 1)
    used, shares = np.unique(origins), np.zeros(n_columns)
    can_be_dense = dense_width(queries) or len(origins) <= _MOST_SHUFFLED
    if 1 < len(used) <= _MOST_SHUFFLED and can_be_dense and not deadline.passed():
        probe = _refitted(model, dataset, fold.train[:_TRAINING_ROWS], deadline)
        shares[used] = _rises(probe, as_dense(queries), dataset.y[test], origins, deadline)
    if len(used) > 1 and not shares.any():
        queries = queries[:_QUERIES_WHEN_LATE] if deadline.passed() else queries
        np.add.at(shares, origins, _correlations(model, queries))
    if not shares.any():
        shares[used] = 1
    return np.asarray(shares / shares.sum())


def _refitted(
    model: ScaledModel, dataset: Dataset, rows: Indices, deadline: Deadline
) -> ScaledModel:
    """Return the model with an estimator that has seen only these rows, if they can give one."""
    probe, part = model.having(), dataset.take(rows)
    if len(np.unique(part.strata)) == len(np.unique(dataset.strata)):
        with suppress(ValueError):
            stop = probe.fit_in(model.view_, deadline, part.X, part.y, part.weights)
            if stop is not Stop.DEADLINE:
                return probe
    return model


def _rises(
    model: ScaledModel, rows: Floats, y: Labels, origins: Indices, deadline: Deadline
) -> Floats:
    """Return each column's rise in the squared error, or all zeros if time runs out."""
    used = np.unique(origins)
    count = min(_QUERIES // len(used), _MOST_QUERIES_PER_COLUMN, 4 * len(y))
    asked, donors = np.arange(count) % len(y), np.random.default_rng(0).integers(len(y), size=count)
    truth = (y[:, None] == model.classes_ if is_classifier(model) else y[:, None])[asked]
    errors = []
    for shuffled in (-1, *used):
        if deadline.passed():
            return np.zeros(len(used))
        mixed = np.where(origins == shuffled, rows[donors], rows[asked])
        errors.append(np.mean((model.answers(mixed) - truth) ** 2))
    return np.asarray(np.maximum(np.array(errors[1:]) - errors[0], 0))


def _correlations(model: ScaledModel, rows: Data) -> Floats:
    """Return the variance of the model's answers that each feature alone accounts for."""
    answers = model.answers(rows)
    answers, even = answers - answers.mean(axis=0), np.full((1, len(answers)), 1 / len(answers))
    with np.errstate(all="ignore"):
        squares = column_squares(rows, even)[0]
        variances = squares - np.asarray(rows.mean(axis=0)) ** 2
        explained = np.sum((rows.T @ answers / len(answers)) ** 2, axis=1) / variances
    return np.where(variances > 1e-12 * squares, np.nan_to_num(explained, posinf=0), 0)
