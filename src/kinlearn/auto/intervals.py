"""Conformal prediction intervals, from out-of-fold errors and a model of where those are large."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import as_dense

_KNOTS = 7
_PENALTY = 10.0

# The columns have a say in the width if there are this many errors for each of them.
_ERRORS_PER_COLUMN, _MOST_COLUMNS = 40, 300


@dataclass(frozen=True, eq=False)
class Intervals:
    """The expected size of an error is exp(weights · terms), within `limits` on the exponent.

    `ratios` are the sorted out-of-fold errors, each over its expected size. Their quantiles make
    the intervals, so coverage does not depend on the sizes being right (Lei and others, 2018).
    """

    knots: Floats
    centre: Floats | None
    spread: Floats | None
    weights: Floats
    limits: tuple[float, float]
    ratios: Floats

    @classmethod
    def learn(cls, rows: Data, predictions: Floats, errors: Floats) -> Self:
        knots = np.unique(np.quantile(predictions, np.linspace(0.02, 0.98, _KNOTS)))
        centre = spread = None
        if 0 < dense_width(rows) <= min(_MOST_COLUMNS, len(errors) / _ERRORS_PER_COLUMN):
            centre, spread = rows.mean(axis=0), np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
        terms, sizes = _terms(rows, predictions, knots, centre, spread), np.abs(errors)
        weights, unseen = _gamma_regression(terms, sizes + 0.02 * sizes.mean() + 1e-300)
        low, high = np.quantile(terms @ weights, [0.001, 0.999]).tolist()
        ratios = np.sort(sizes / np.exp(unseen.clip(low, high)))
        return cls(knots, centre, spread, weights, (low, high), ratios)

    def half_widths(self, rows: Data, predictions: Floats, coverage: float) -> Floats:
        """Return how far the truth may lie from each prediction: too few errors give infinity."""
        rank = math.ceil((len(self.ratios) + 1) * coverage - 1e-9)
        ratio = self.ratios[max(rank, 1) - 1] if rank <= len(self.ratios) else math.inf
        terms = _terms(rows, predictions, self.knots, self.centre, self.spread)
        widths: Floats = ratio * np.exp((terms @ self.weights).clip(*self.limits))
        return widths


def _terms(
    rows: Data, predictions: Floats, knots: Floats, centre: Floats | None, spread: Floats | None
) -> Floats:
    """Return a constant, a broken line of the prediction, and a bent line of each column."""
    hats = [np.interp(predictions, knots, peak) for peak in np.eye(len(knots))]
    terms = [np.ones(len(predictions)), *hats]
    if centre is not None and spread is not None:
        standard = ((as_dense(rows) - centre) / spread).clip(-3, 3) / 2
        terms += [standard, np.abs(standard)]
    return np.column_stack(terms)


def _gamma_regression(terms: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Fit log(mean size) by Fisher scoring. Return the weights, and leave-one-out fitted values."""
    penalty = np.append(0, np.full(terms.shape[1] - 1, _PENALTY))
    inverse = np.linalg.inv(terms.T @ terms + np.diag(penalty))
    weights = np.append(np.log(sizes.mean()), np.zeros(terms.shape[1] - 1))
    for _ in range(25):
        slopes = (sizes / np.exp(terms @ weights) - 1).clip(max=8)
        weights += 0.7 * inverse @ (terms.T @ slopes - penalty * weights)
    leverage = np.einsum("ij,ij->i", terms @ inverse, terms).clip(max=0.5)
    return weights, terms @ weights - leverage / (1 - leverage) * slopes
