"""Conformal prediction intervals, from out-of-fold errors and a model of where those are large."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.conformal.horizon import Horizon
from kinlearn.conformal.sizes import fit_sizes
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import as_dense

_KNOTS = 7
_PARTS = 5

# The columns have a say in the width if there are this many independent errors for each of them.
_ERRORS_PER_COLUMN, _MOST_COLUMNS = 40, 300


@dataclass(frozen=True, eq=False)
class Intervals:
    """The expected size of an error is exp(weights · terms), within `limits` on the exponent.

    `ratios` are the sorted out-of-fold errors, each over its expected size, and `levels` the share
    of new rows that each one covers. So coverage does not depend on the sizes being right (Lei and
    others, 2018). With a `horizon`, all of this is for errors just after the training rows.
    """

    knots: Floats
    centre: Floats | None
    spread: Floats | None
    weights: Floats
    limits: tuple[float, float]
    ratios: Floats
    levels: Floats
    horizon: Horizon | None = None

    @classmethod
    def learn(
        cls, rows: Data, predictions: Floats, errors: Floats, counts: Floats, groups: Indices
    ) -> Self:
        """`counts` weight the rows. Errors within one of `groups` are not independent."""
        groups = np.unique(groups, return_inverse=True)[1]
        shares = counts / counts.sum()
        n_independent = 1 / np.sum(np.bincount(groups, shares) ** 2)
        knots = np.unique(np.quantile(predictions, np.linspace(0.02, 0.98, _KNOTS)))
        centre = spread = None
        if 0 < dense_width(rows) <= min(_MOST_COLUMNS, n_independent / _ERRORS_PER_COLUMN):
            inner = rows.clip(*np.quantile(rows, [0.01, 0.99], axis=0))
            centre, spread = inner.mean(axis=0), np.where(np.ptp(inner, 0) > 0, inner.std(0), 1)
        terms, sizes = _terms(rows, predictions, knots, centre, spread), np.abs(errors)
        weights, unseen = fit_sizes(terms, sizes, n_independent * shares), np.empty(len(sizes))
        for part in range(_PARTS):
            held = groups % _PARTS == part
            unseen[held] = terms[held] @ fit_sizes(terms, sizes, n_independent * shares * ~held)
        low, high = np.quantile(terms @ weights, [0.001, 0.999]).tolist()
        ratios = sizes / np.exp(unseen.clip(low, high))
        order = ratios.argsort()
        # A new group may err more than any seen. Even of a few, the worst row is a wide bound.
        levels = shares[order].cumsum() * n_independent / (n_independent + 1)
        levels[-1] = len(sizes) / (len(sizes) + 1)
        return cls(knots, centre, spread, weights, (low, high), ratios[order], levels)

    def half_widths(self, rows: Data, predictions: Floats, coverage: float) -> Floats:
        """Return how far the truth may lie from each prediction: too few errors give infinity."""
        rank = np.searchsorted(self.levels, coverage - 1e-10)
        ratio = self.ratios[rank] if rank < len(self.ratios) else math.inf
        terms = _terms(rows, predictions, self.knots, self.centre, self.spread)
        widths: Floats = ratio * np.exp((terms @ self.weights).clip(*self.limits))
        return widths if self.horizon is None else self.horizon.widened(widths, rows, coverage)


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
