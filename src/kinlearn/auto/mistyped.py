"""Targets that are lone beside what their columns predict, as one with a zero too many is."""

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.auto.model import ScaledRegressor
from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.data.far import lone_values
from kinlearn.data.rows import as_dense
from kinlearn.linear import RidgeRegression
from kinlearn.ridge import KernelRidge
from kinlearn.stopping import Deadline
from kinlearn.tables.table import Table

# Only targets that are this many times as far out as any other are looked into.
_SUSPECT_RATIO = 2

# A slip of a digit is a factor of 10. A week whose sales double or triple is data.
_SLIP_RATIO = 5

# The rough models learn from at most this many rows, and fewer than the first show too little.
_FEWEST_ROWS, _MOST_ROWS = 30, 600

# Estimates add up, so one row's error moves them all. A move of this share of the usual error adds
# 2% to it.
_HARMLESS = 0.2


def unexplained_targets(X: Data | Table, y: Floats, weights: Floats) -> Flags:
    """Flag one or two outlying targets whose held-out errors dwarf those of all the other rows.

    A target stays if it is within a few times its estimates, if its columns point beyond the other
    targets too or mark it as unlike any other row, or if it does no harm. Text could explain it,
    but takes too long to learn, so then every target stays.
    """
    flags, is_suspect = np.zeros(len(y), bool), lone_values(y, _SUSPECT_RATIO)
    has_text = "text" in (X.kinds or {}).values() if isinstance(X, Table) else X.ndim == 1
    if not is_suspect.any() or len(y) < _FEWEST_ROWS or has_text:
        return flags
    suspects, rest = np.flatnonzero(is_suspect), np.flatnonzero(~is_suspect)
    # Even steps through the sorted targets take in both ends, and so the length of the tail.
    steps = np.linspace(0, len(rest) - 1, min(len(rest), _MOST_ROWS)).astype(np.int64)
    rest = rest[np.argsort(y[rest], kind="stable")[steps]]
    usual, every = _held_out_errors(X, y, rest), np.append(rest, suspects)
    errors = {}
    for row in suspects.tolist():
        estimates = _rough_estimates(X, y, every[every != row], np.array([row]))
        is_borne_out = estimates > y[rest[-1]] if y[row] > y[rest[-1]] else estimates < y[rest[0]]
        is_near = (estimates / _SLIP_RATIO - y[row]) * (estimates * _SLIP_RATIO - y[row]) < 0
        if not (is_borne_out.any() or is_near.any() or _is_marked(X, y, every, row)):
            errors[row] = np.abs(estimates - y[row]).min()
    for row in sorted(errors, key=errors.__getitem__):
        flags[row] = _dwarfs(errors[row], weights[row] / weights.sum(), usual)
        usual = usual if flags[row] else np.append(usual, errors[row])
    return flags


def _is_marked(X: Data | Table, y: Floats, rows: Indices, row: int) -> bool:
    """Tell whether some feature, such as the flag of one holiday, sets this row alone apart."""
    model = _rough_model(X, RidgeRegression(n_jobs=1), log=False)
    model.fit_by(Deadline(), X[rows], y[rows])
    features = model.view_.encoded(X[rows])
    others = features[np.flatnonzero(rows != row)]
    low, high = as_dense(others.min(axis=0)), as_dense(others.max(axis=0))
    return bool(((low == high) & (as_dense(features[np.flatnonzero(rows == row)]) != low)).any())


def _dwarfs(error: float, share: float, others: Floats) -> bool:
    """It must pass the largest other error by a greater ratio than that passes the median.

    So the heavier the tail of the errors, as with insurance claims, the more it takes.
    """
    largest = others.max()
    if not largest:
        return False
    error, others = error / largest, others / largest
    is_harmful = share * error > _HARMLESS * np.sqrt(np.mean(others**2))
    return bool(is_harmful and error * np.median(others) > 1)


def _held_out_errors(X: Data | Table, y: Floats, rows: Indices) -> Floats:
    """Return the errors of the best rough model, when each half of the rows predicts the other."""
    halves = (rows[::2], rows[1::2]), (rows[1::2], rows[::2])
    errors = np.hstack([abs(_rough_estimates(X, y, seen, held) - y[held]) for seen, held in halves])
    return np.asarray(errors[errors.mean(axis=1).argmin()])


def _rough_estimates(X: Data | Table, y: Floats, seen: Indices, held: Indices) -> Floats:
    """Return a line of estimates from each of a few untuned models, straight and curved."""
    straight = RidgeRegression(C=10, n_jobs=1)
    curved = KernelRidge(0.1, kernel="rbf", gamma="scale", fit_intercept=True, n_jobs=1)
    models: list[tuple[BaseEstimator, bool]] = [(straight, False), (curved, False)]
    models += [(straight, True)] * bool(y.min() > 0)
    lines = []
    for estimator, log in models:
        model = _rough_model(X, estimator, log=log)
        model.fit_by(Deadline(), X[seen], y[seen])
        lines.append(model.predict_scaled(model.view_.mapped(model.view_.encoded(X[held]))))
    return np.array(lines)


def _rough_model(X: Data | Table, estimator: BaseEstimator, *, log: bool) -> ScaledRegressor:
    kinds = (X.kinds or {}) if isinstance(X, Table) else None
    return ScaledRegressor(estimator, kinds=kinds, log=log)
