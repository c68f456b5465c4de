"""Sampled Shapley values (Štrumbelj and Kononenko, 2014), from walks that are fixed in advance.

A *walk* goes from a background row to a query, and takes the query's columns one at a time. Each
column is credited with the change in the answer at its step. The mean of that, over all orders and
all background rows, is its Shapley value.

A query can afford only a few walks, so they leave from a few evenly spread rows. The way from the
whole background to those few is the same for every query, and is walked once. So where a model is a
sum of one term for each column, the values are exact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.stats import qmc
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Data, Floats, Indices

# Gives a model's answers for dense rows of features, with a column for each output.
Answer: TypeAlias = Callable[[Data], Floats]

_FEWEST_WALKS, _MOST_WALKS = 8, 256

# A query may cost this many comparisons with training rows, which take about 10 ms. Whatever the
# model, a prediction costs as much as the second.
_COMPARISONS, _OVERHEAD = 2_000_000, 1_000

# Among few columns each counts for much, and so do the ways in which they act together. So this
# many columns get this many walks whatever they cost, and more columns get fewer by the square.
_FEW_COLUMNS, _WALKS_FOR_FEW = 6, 128

# The background has about this many cells, and at most this many rows.
_BACKGROUND_CELLS, _MOST_BACKGROUND_ROWS = 8_000, 512

# The model is asked about this many numbers at a time, in at most this many rows.
_NUMBERS_AT_ONCE, _ROWS_AT_ONCE = 2_000_000, 16_384


@dataclass(frozen=True, eq=False)
class Walks:
    """A walk leaves each row of `starts`, for which the model answers `at_starts`.

    `turns` has the step at which each walk takes each column, and `columns` the column of each
    feature.
    """

    starts: Data
    at_starts: Floats
    turns: Indices
    columns: Indices

    @classmethod
    def of(cls, answer: Answer, quantiles: Data, columns: Indices, count: int) -> Self:
        """`quantiles` has evenly spaced values of each column, in order, as rows of features."""
        n_columns = columns.max() + 1
        points, keys = np.hsplit(_even_points(count // 2, 2 * n_columns, seed=0), 2)
        turns = keys.argsort(axis=1, kind="stable").argsort(axis=1)
        # An order and its reverse together are exact for columns that act in pairs.
        starts = _drawn(quantiles, columns, np.vstack([points, points]))
        return cls(starts, answer(starts), np.vstack([turns, n_columns - 1 - turns]), columns)

    def credits(self, answer: Answer, ends: Data, at_ends: Floats) -> Floats:
        """Walk from every start to every end. Return the mean for each end, column and output."""
        end, walk = np.divmod(np.arange(len(ends) * len(self.starts)), len(self.starts))
        credits = self.taken(answer, walk, ends[end], at_ends[end])
        return np.asarray(credits.reshape(len(ends), -1, *credits.shape[1:]).mean(axis=1))

    def taken(self, answer: Answer, walks: Indices, ends: Data, at_ends: Floats) -> Floats:
        """Take each of `walks` to its own end. Return a credit for each, column and output."""
        n_columns, turns = self.turns.shape[1], self.turns[walks]
        path = np.empty((len(walks), n_columns + 1, at_ends.shape[1]))
        path[:, 0], path[:, -1] = self.at_starts[walks], at_ends
        between, size = len(walks) * (n_columns - 1), rows_at_once(len(self.columns))
        for first in range(0, between, size):
            own, step = np.divmod(np.arange(first, min(first + size, between)), n_columns - 1)
            is_taken = turns[own][:, self.columns] <= step[:, None]
            path[own, step + 1] = answer(np.where(is_taken, ends[own], self.starts[walks[own]]))
        return np.take_along_axis(np.diff(path, axis=1), turns[:, :, None], axis=1)


@dataclass(frozen=True, eq=False)
class Background:
    """Synthetic rows of independent columns, whose mean answer is `base`.

    `approach` is each column's credit for the way from those to the starts of `walks`.
    """

    walks: Walks
    base: Floats
    approach: Floats

    @classmethod
    def of(cls, answer: Answer, quantiles: Data, columns: Indices, n_walks: int) -> Self:
        walks = Walks.of(answer, quantiles, columns, n_walks)
        rows = background_rows(quantiles, columns, n_walks)
        answers = answer(rows)
        credits = np.zeros((columns.max() + 1, answers.shape[1]))
        for part in gen_batches(len(rows), rows_at_once(credits.size)):
            own = np.arange(len(rows))[part] % n_walks
            credits += walks.taken(answer, own, rows[part], answers[part]).sum(axis=0)
        return cls(walks, answers.mean(axis=0), -credits / len(rows))

    def values(self, answer: Answer, rows: Data, answers: Floats, outputs: Indices) -> Floats:
        """Return the Shapley value of each row and column, for that row's one of `outputs`."""
        values = np.empty((len(rows), len(self.approach)))
        numbers = len(self.walks.starts) * max(self.approach.size, rows.shape[1])
        for part in gen_batches(len(rows), rows_at_once(numbers)):
            credits = self.approach + self.walks.credits(answer, rows[part], answers[part])
            values[part] = credits[np.arange(len(credits)), :, outputs[part]]
        return values


def rows_at_once(width: int) -> int:
    return int(np.clip(_NUMBERS_AT_ONCE // width, 1, _ROWS_AT_ONCE))


def walk_count(n_columns: int, n_kept: int) -> int:
    """Return how many walks to give a query, if the model compares it with `n_kept` rows."""
    affordable = _COMPARISONS / (n_columns * (n_kept + _OVERHEAD))
    for_few = _WALKS_FOR_FEW * (_FEW_COLUMNS / n_columns) ** 2
    return _power_of_two(max(affordable, for_few), _FEWEST_WALKS, _MOST_WALKS)


def background_rows(quantiles: Data, columns: Indices, n_walks: int) -> Data:
    """Return rows in which each column takes all its quantiles equally often."""
    n_columns, fewest = columns.max() + 1, max(n_walks, len(quantiles))
    count = _power_of_two(_BACKGROUND_CELLS / n_columns, fewest, _MOST_BACKGROUND_ROWS)
    return _drawn(quantiles, columns, _even_points(count, n_columns, seed=1))


def _drawn(quantiles: Data, columns: Indices, points: Floats) -> Data:
    """Return a row for each point, in which all the features of a column are of one quantile."""
    levels = (points * len(quantiles)).astype(np.int64)
    return quantiles[levels[:, columns], np.arange(len(columns))]


def _even_points(count: int, width: int, seed: int) -> Floats:
    """Return Sobol' points. Along every axis, one lies in the middle of each of `count` strata."""
    points: Floats = qmc.Sobol(min(width, qmc.Sobol.MAXDIM), rng=seed).random(count)
    return (np.floor(points[:, np.arange(width) % points.shape[1]] * count) + 0.5) / count


def _power_of_two(wanted: float, least: int, most: int) -> int:
    return 1 << int(np.log2(np.clip(wanted, least, most)))
