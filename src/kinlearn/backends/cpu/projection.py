"""Rows seen along their main directions, where a few coordinates tell most pairs apart.

What a projection drops adds at most the product of its lengths to a·b, so that length becomes one
more coordinate. Distances between such rows are at most the true ones.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from kinlearn import _core
from kinlearn.backends.blas import blas_threads_for
from kinlearn.backends.codecs import ROUNDING, UNDERFLOW
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.float64 import dense_rows
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import as_contiguous, squared_norms
from kinlearn.teams import share_of

# Products of longer rows could overflow float32. Nothing is ruled out for those.
_LONGEST_SQUARED = 1e30

# With the length of the rest, each of these fills whole words.
_WIDTHS = (7, 15, 31, 63, 127, 191)

# Directions are fitted to this many rows for each, and tried in a search of some others.
_ROWS_PER_AXIS = 6
_TRIAL_QUERIES, _TRIAL_ROWS = 64, 576


@dataclass(frozen=True)
class Projected:
    """Rows p with ½‖p[a] - p[b]‖² - blur[a] - blur[b] <= ½‖a - b‖², whatever the rounding."""

    values: NDArray[np.float32]
    blur: Floats

    def order(self, leaf: int, threads: int) -> Indices:
        """Return an order of the rows in which each run of `leaf` lies close together."""
        order = np.empty(len(self.values), np.int64)
        _core.order_by_halves(self.values, leaf, order, share_of(threads))
        return order


class Projection:
    """Takes (row - centre) * zoom along orthonormal axes, in float32."""

    def __init__(self, axes: Floats, centre: Floats, zoom: float, threads: int) -> None:
        self._centre, self._zoom, self._threads = centre, zoom, threads
        # The last axis only keeps a place for the length of the rest.
        self._axes = np.vstack([axes, np.zeros(len(centre))]).astype(np.float32)
        # The coordinates together err by this share of a row's length, and so does the sum of their
        # squares. Each meets the roundings of a run of features, and those that join the runs.
        roundings = _core.FEATURE_RUN + len(centre) / _core.FEATURE_RUN + 8
        self._error = (math.sqrt(len(axes)) * roundings + len(self._axes)) * ROUNDING

    def __call__(self, rows: Data) -> Projected:
        values, norms = np.empty((len(rows), len(self._axes)), np.float32), np.empty(len(rows))
        source, threads = loops.source(rows), share_of(self._threads)
        _core.project(source, self._centre, self._zoom, self._axes, values, norms, threads)
        if (wild := ~(norms < _LONGEST_SQUARED)).any():
            values[wild], norms[wild] = 0, np.inf
        # The rest is overstated, by at most 6 errors in its square. Half of that enters the blur,
        # with one more error for the product of two rows' coordinates, and one to spare.
        errors = self._error * norms + UNDERFLOW
        values[:, -1] = np.sqrt((norms - np.vecdot(values, values)).clip(0) + 3 * errors)
        return Projected(values, 5 * errors)


@dataclass(frozen=True)
class Searches:
    """The searches that a projection is to speed up."""

    n_queries: int
    n_rows: int
    n_columns: int
    k: int
    fine_cost: float  # the work of screening one pair on all its columns

    def can_afford(self, width: int) -> bool:
        """Tell whether finding this many directions is little work, should they prove useless."""
        work = self.n_queries * self.n_rows * self.fine_cost
        return costs.AXES_COST * width**2 * self.n_columns <= costs.AXES_UP_TO_SHARE * work

    def cost(self, width: int, passed: float) -> float:
        """Return the work for each pair, if a coarse screen lets this share of them through."""
        per_row = (width + costs.PROJECT_WAIT) * self.n_columns + costs.ORDER_COST
        projecting = per_row * (1 / self.n_queries + 1 / self.n_rows)
        is_float = width < costs.INTEGERS_FROM_WIDTH
        coarse = width if is_float else width * (1 / 2 + 1 / _core.LEVELS_PER_WORD) / 2
        fine = (self.fine_cost + costs.SIFT_COST) * math.pow(passed, costs.BAND_EXPONENT)
        return projecting + coarse + costs.SIFT_COST + fine


def choose_axes(sample: Callable[[int], Floats], searches: Searches, threads: int) -> Floats | None:
    """Return axes of the main directions that make the searches cheapest, or None if none pay.

    `sample(count)` gives centred rows.
    """
    widths = [w for w in _WIDTHS if 2 * w < searches.n_columns and searches.can_afford(w)]
    if not widths:
        return None
    n_tried = _TRIAL_QUERIES + _TRIAL_ROWS
    tried, fitted = np.split(sample(n_tried + _ROWS_PER_AXIS * widths[-1]), [n_tried])
    axes = _main_directions(fitted, widths[-1], threads)
    squares, along = squared_norms(tried), _dots(tried, axes, threads)
    place = _TRIAL_ROWS * searches.k // searches.n_rows
    reaches = np.partition(_trial_distances(tried, squares, threads), place)[:, [place]]
    # A projection blurs distances that are this much shorter than the rows.
    reaches += costs.TOLERANCE * squares[:_TRIAL_QUERIES, None]

    def cost(width: int) -> float:
        kept = along[:, :width]
        rest = np.sqrt((squares - squared_norms(kept)).clip(0))
        bounds = _trial_distances(np.column_stack([kept, rest]), squares, threads)
        return searches.cost(width + 1, float(np.mean(bounds <= reaches)))

    least, width = min((cost(width), width) for width in widths)
    pays = least < costs.COARSE_UP_TO_SHARE * (searches.fine_cost + costs.SIFT_COST)
    # Bytes give all columns one step, so a rotation shares the first axes' range among them all.
    return dct(axes[:width], type=4, axis=0, norm="ortho") if pays else None


def _trial_distances(rows: Floats, squares: Floats, threads: int) -> Floats:
    """Return the squared distances from the trial queries to the rows after them."""
    dots = _dots(rows[:_TRIAL_QUERIES], rows[_TRIAL_QUERIES:], threads)
    return squares[:_TRIAL_QUERIES, None] + squares[_TRIAL_QUERIES:] - 2 * dots


def _main_directions(sample: Floats, count: int, threads: int) -> Floats:
    """Return orthonormal rows close to the leading principal axes, by subspace iteration."""
    columns, axes = as_contiguous(sample.T), sample[:count]
    for _ in range(2):
        axes = _dots(_dots(axes, sample, threads), columns, threads)
    with blas_threads_for(0):
        return as_contiguous(np.linalg.qr(axes.T)[0].T)


def _dots(left: Floats, right: Floats, threads: int) -> Floats:
    """BLAS's threads would go on spinning, and take cores from the search that follows."""
    return loops.block(dense_rows(left, "dot"), dense_rows(right, "dot"), threads)
