"""Cheap lower bounds on distances, with which a scan rules out most pairs.

Each rests on the identity ½‖a - b‖² = ½‖a‖² + ½‖b‖² - a·b, or on its like for another distance.
A sketch of a row is an offset, a little under the row's own term, and a stand-in whose product
with another is at least the cross term. The slack in the offsets covers every rounding error, so
a screen never loses a neighbour: a poor one only costs time.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import squared_norms
from kinlearn.kernels import blocks
from kinlearn.kernels.blocks import measured_rows
from kinlearn.kernels.rough import ROUNDING, feature_roundings

_CHUNK_VALUES = 2**19
_WIDTHS = np.array([15, 31, 47, 63, 95, 127, 191])
_ROUNDED_WIDTHS = range(32, 4097)

# A pair that passes is checked at this cost for each feature, in units of screening one, and waits
# for that as long as checking this many more would take.
_CHECK_COST, _WAIT_FEATURES = 24, 200

# The screen is cut to suit a search for about this many neighbours.
_TYPICAL_K = 32


@dataclass(frozen=True)
class Sketch:
    rows: _core.Rows32 | _core.Rows64
    offsets: NDArray[Any]


class Sketcher(Protocol):
    """Makes sketches such that offset(a) + offset(b) - value(a, b) <= scale * key(a, b)."""

    scale: float

    def __call__(self, rows: Data, threads: int) -> Sketch: ...


class DenseSketcher:
    """Centred rows in float32, cut down to their main directions where that pays.

    What the cut drops adds at most the product of its lengths to a·b, so that length becomes one
    more coordinate. Where a coarser bound will do, sketches are rounded further, to 16 bits.
    """

    def __init__(self, reference: Floats) -> None:
        sample = reference[:: max(1, len(reference) // 128)]
        self._centre = np.median(sample, axis=0)
        spread = np.median(np.abs(sample - self._centre).max(axis=1))
        self._zoom = 2.0 ** -np.clip(np.frexp(spread)[1], -400, 400)
        self.scale = self._zoom**2 / 2
        self._basis, self._rounds = None, False
        if len(reference) >= 4096:
            drawn = np.random.default_rng(0).choice(len(reference), 3072, replace=False)
            with np.errstate(all="ignore"):
                sample = np.clip((reference[drawn] - self._centre) * self._zoom, -1e6, 1e6)
            self._basis = _choose_basis(sample, len(reference))
            self._rounds = _rounding_pays(sample, self._width(sample))

    def __call__(self, rows: Floats, threads: int) -> Sketch:
        width = self._width(rows)
        values = np.empty((len(rows), width), dtype=np.float32)
        squares = np.empty(len(rows))
        step = max(64, _CHUNK_VALUES // rows.shape[1])
        with np.errstate(all="ignore"):
            for first in range(0, len(rows), step):
                chunk = slice(first, first + step)
                centred = rows[chunk] - self._centre
                squares[chunk] = squared_norms(centred)
                if self._basis is not None:
                    centred = _with_rest(_project(centred, self._basis, threads), squares[chunk])
                np.multiply(centred, self._zoom, out=values[chunk], casting="same_kind")
            squares *= self._zoom**2
        # A row too far out for float32 passes every screen.
        wild = ~(squares < 1e30)
        values[wild], squares[wild] = 0, -np.inf
        slack = (feature_roundings(width) + 16) * ROUNDING + self._rounds * _rounding_error(width)
        offsets = (squares / 2 * (1 - slack) - 1e-30).astype(np.float32)
        if self._rounds:
            return Sketch(_core.rounded_rows(values), offsets)
        return Sketch(_core.dense_rows(values, _core.Measure.dot), offsets)

    def _width(self, rows: Floats) -> int:
        return int(rows.shape[1]) if self._basis is None else len(self._basis) + 1


class SparseSketcher:
    """The rows themselves, compared on the features that they share, which is far less work.

    For the Manhattan distance, ½Σ|a - b| >= ½Σ|a| + ½Σ|b| - Σ min(|a|, |b|).
    """

    scale = 0.5

    def __init__(self, p: float) -> None:
        self._p = p

    def __call__(self, rows: Data, threads: int) -> Sketch:
        squared = self._p == 2
        rows = rows if squared else abs(rows)
        norms = squared_norms(rows) if squared else rows.sum(axis=1)
        if not (norms < 1e300).all():
            raise ValueError("Distances between these rows overflow float64. Scale the features.")
        slack = min(1.0, (rows.shape[1] + 16) * 2.0**-50)
        measure = _core.Measure.dot if squared else _core.Measure.intersection
        return Sketch(measured_rows(rows, measure, dense=False), norms / 2 * (1 - slack) - 1e-300)


def _choose_basis(sample: Floats, n_rows: int) -> Floats | None:
    """Return the main directions that make a trial search cheapest, or None to keep all."""
    n_features = sample.shape[1]
    if n_features < 64:
        return None
    widths = _WIDTHS[n_features >= 2 * _WIDTHS]
    basis = _main_directions(sample[:1024], widths[-1])
    passed = _shares_passed(sample[1024:], basis, widths, _TYPICAL_K / n_rows)
    costs = widths + _CHECK_COST * (n_features + _WAIT_FEATURES) * passed
    return basis[: widths[costs.argmin()]] if costs.min() < n_features else None


def _rounding_error(width: int) -> float:
    """Return how much rounding to 16 bits can change a·b, as a share of ‖a‖ ‖b‖."""
    moved = math.sqrt(width) / 2 / _core.ROUNDED_LENGTH
    return (1 + moved) ** 2 - 1


def _rounding_pays(sample: Floats, width: int) -> bool:
    """Tell whether few pairs are so close, for their lengths, that 16 bits would blur them."""
    if not (_core.ROUNDING_PAYS and width in _ROUNDED_WIDTHS):
        return False
    trials, halves = 64, squared_norms(sample) / 2
    lengths = halves[:trials, None] + halves[trials:]
    gaps = lengths - sample[:trials] @ sample[trials:].T
    blurred = np.mean(gaps < 8 * _rounding_error(width) * lengths)
    return bool(_CHECK_COST * (sample.shape[1] + _WAIT_FEATURES) * blurred < width / 4)


def _project(rows: Floats, basis: Floats, threads: int) -> Floats:
    """Return `rows @ basis.T`, on no more threads than the caller allows."""
    left, right = (_core.dense_rows(side, _core.Measure.dot) for side in (rows, basis))
    return blocks.block(left, right, threads)


def _with_rest(projected: Floats, squares: Floats) -> Floats:
    """Append a little more than the length of what the projection dropped."""
    rest = squares * (1 + 1e-8) - squared_norms(projected)
    return np.column_stack([projected, np.sqrt(np.maximum(rest, 0))])


def _main_directions(sample: Floats, count: int) -> Floats:
    """Return orthonormal rows close to the leading principal axes, by subspace iteration."""
    basis = np.linalg.qr(sample.T @ (sample @ sample[:count].T))[0]
    along = sample @ basis
    axes = np.linalg.eigh(along.T @ along)[1]
    return np.ascontiguousarray((basis @ axes[:, ::-1]).T)


def _shares_passed(sample: Floats, basis: Floats, widths: NDArray[Any], share: float) -> Floats:
    """For each width, the share of rows let through in vain by a search for the nearest `share`."""
    trials = 64
    squares = squared_norms(sample)
    halves = squares[trials:] / 2
    exact = sample[:trials] @ sample[trials:].T - halves
    floors = np.quantile(exact, 1 - share, axis=1, method="higher", keepdims=True)
    projected = sample @ basis.T
    sketches = (_with_rest(projected[:, :width], squares) for width in widths)
    passed = np.array([np.mean(s[:trials] @ s[trials:].T - halves >= floors) for s in sketches])
    return passed - float(np.mean(exact >= floors))
