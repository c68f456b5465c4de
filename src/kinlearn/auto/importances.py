"""How much each column matters to a model: the rise in held-out error when it is shuffled."""

from copy import copy

import numpy as np
from sklearn.base import clone, is_classifier

from kinlearn.auto.examples import Examples
from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import as_dense, column_squares
from kinlearn.stopping import Deadline
from kinlearn.tuning.fitting import fit_by
from kinlearn.tuning.folds import Fold

# The model is fitted again on this many rows, and asked this many questions in all.
_TRAINING_ROWS, _QUERIES = 2_000, 15_000
_MOST_QUERIES_PER_COLUMN = 1_000

# Shuffling each of more columns than this would take longer than the search.
_MOST_SHUFFLED = 150


def importances(model: ScaledModel, examples: Examples, fold: Fold, deadline: Deadline) -> Floats:
    """Return a share for each column as it was given. `fold` is of the examples."""
    queries = model.encoded(examples.X[fold.test[:_MOST_QUERIES_PER_COLUMN]])
    if model.schema_ is None:
        origins = np.arange(queries.shape[1] if queries.ndim == 2 else 1)
        n_columns = len(origins)
    else:
        origins, n_columns = model.schema_.origins, len(model.schema_.inputs)
    used = np.unique(origins)
    shares: Floats = np.zeros(n_columns)
    if 1 < len(used) <= _MOST_SHUFFLED and (dense_width(queries) or len(origins) <= _MOST_SHUFFLED):
        probe = _refitted(model, examples, fold.train[:_TRAINING_ROWS], deadline)
        truth = examples.y[fold.test[:_MOST_QUERIES_PER_COLUMN]]
        shares[used] = _rises_in_error(probe, as_dense(queries), truth, origins, used)
    if len(used) > 1 and not shares.any():
        np.add.at(shares, origins, _correlations(model, queries))
    if not shares.any():
        shares[used] = 1
    total: float = shares.sum()
    return shares / total


def _refitted(
    model: ScaledModel, examples: Examples, rows: Indices, deadline: Deadline
) -> ScaledModel:
    """Return the model with an estimator that has seen only these rows."""
    estimator, y = clone(model.estimator_), model.scaled_target(examples.y[rows])
    if getattr(estimator, "n_neighbors", 0) > len(rows):
        return model
    weights = {} if examples.weights is None else {"sample_weight": examples.weights[rows]}
    fit_by(estimator, deadline, model.scaled(examples.X[rows]), y, **weights)
    is_alike = not is_classifier(model) or np.array_equal(estimator.classes_, model.classes_)
    return copy(model).adopt(estimator) if is_alike else model


def _answers(model: ScaledModel, rows: Data) -> Floats:
    scaled = model.transformed(rows)
    return (
        model.probabilities_scaled(scaled)
        if is_classifier(model)
        else model.predict_scaled(scaled)[:, None]
    )


def _rises_in_error(
    model: ScaledModel, rows: Floats, y: Labels, origins: Indices, used: Indices
) -> Floats:
    """The error is the squared error, which for classes is the Brier score."""
    count, random = min(_QUERIES // len(used), _MOST_QUERIES_PER_COLUMN), np.random.default_rng(0)
    asked, donors = np.arange(count) % len(y), random.integers(len(y), size=count)
    truth = (y[:, None] == model.classes_ if is_classifier(model) else y[:, None])[asked]

    def error(shuffled: int) -> float:
        mixed = np.where(origins == shuffled, rows[donors], rows[asked])
        return float(np.mean((_answers(model, mixed) - truth) ** 2))

    unshuffled = error(-1)
    return np.array([max(error(column) - unshuffled, 0) for column in used])


def _correlations(model: ScaledModel, rows: Data) -> Floats:
    """Return the variance of the model's answers that each feature alone accounts for."""
    answers = _answers(model, rows)
    answers, even = answers - answers.mean(axis=0), np.full((1, len(answers)), 1 / len(answers))
    with np.errstate(all="ignore"):
        squares = column_squares(rows, even)[0]
        variances = squares - np.asarray(rows.mean(axis=0)) ** 2
        explained = np.sum((rows.T @ answers / len(answers)) ** 2, axis=1) / variances
    return np.where(variances > 1e-12 * squares, np.nan_to_num(explained, posinf=0), 0)
