"""Cheap lower bounds on distances, with which a scan rules out most pairs.

Each rests on the identity ½‖a - b‖² = ½‖a‖² + ½‖b‖² - a·b, or on its like for another distance.
A sketch of a row is an offset, a little under the row's own term, and a stand-in whose product
with another is at least the cross term. The slack in the offsets covers every rounding error, so
a screen never loses a neighbour: a poor one only costs time.
"""

from functools import partial
from threading import Lock
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.backends.codecs import (
    UNDERFLOW,
    Codec,
    Coder,
    Codings,
    Distances,
    Products,
    sketch_offsets,
    then,
)
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.codecs import cpu_codecs
from kinlearn.backends.cpu.float64 import dense_rows, sparse_rows
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_contiguous, sample_of, squared_norms
from kinlearn.kernels.formulas import Measure

_SLACK = 2.0**-16  # It covers the roundings of the screen itself.
_CHUNK_VALUES = 2**19
_WIDTHS = np.array([15, 31, 47, 63, 95, 127, 191])

# The screen is cut to suit a search for about this many neighbours.
_TYPICAL_K = 32

# Stand-ins and offsets, with offset(a) + offset(b) - value(a, b) <= scale * key(a, b).
Sketch: TypeAlias = tuple[loops.Rows, NDArray[Any]]

# The sketch of the rows, that of the queries, and the scale.
Screen: TypeAlias = tuple[loops.Rows, NDArray[Any], loops.Rows, NDArray[Any], float]


class Sketcher(Protocol):
    def screen(self, queries: Data | None, k: int) -> Screen | None:
        """Return a screen for these queries, or for the rows themselves, if one pays."""


class DenseSketcher:
    """Centred rows in a fast codec, projected on their main directions where that pays.

    What the projection drops adds at most the product of its lengths to a·b, so that length becomes
    one more coordinate.
    """

    def __init__(self, reference: Data, measure: Measure, threads: int) -> None:
        self._reference, self._measure, self._threads = reference, measure, threads
        sample = sample_of(reference)
        self._centre = np.sort(sample, axis=0)[len(sample) // 2]
        spread = np.median(np.abs(sample - self._centre).max(axis=1))
        self._zoom = float(2.0 ** -np.clip(np.frexp(spread)[1], -400, 400))
        self._work, self._lock = 0.0, Lock()
        self.basis: Floats | None = None
        self._codings: Codings[Sketch] | None = None

    def screen(self, queries: Data | None, k: int) -> Screen | None:
        n_rows, width = self._reference.shape
        if 8 * k >= n_rows or k * costs.SCREEN_OVERHEAD >= n_rows * width:
            return None
        with self._lock:
            codings, basis = self._plan(n_rows if queries is None else queries.shape[0])
        both = codings.first(None if queries is None else self._projected(queries, basis))
        scale = self._zoom if self._measure == "manhattan" else self._zoom**2 / 2
        return both and (*both[0], *both[1], scale)

    def _plan(self, n_queries: int) -> tuple[Codings[Sketch], Floats | None]:
        """Look for main directions once the searches so far have cost more than that would."""
        (n_rows, width), before = self._reference.shape, self._work
        self._work += max(n_queries, 32) * n_rows * width / _core.LEVELS_PER_WORD
        is_due = before < costs.PROJECT_FROM <= self._work and self._measure != "manhattan"
        if is_due and n_rows >= 4096:
            self.basis = _choose_basis(self._sample(3072), n_rows)
            self._codings = self._codings if self.basis is None else None
        self._codings = self._codings or self._coded()
        return self._codings, self.basis

    def _coded(self) -> Codings[Sketch]:
        rows = self._projected(self._reference, self.basis)
        tolerance, reach = costs.TOLERANCE, 1.0
        if rows.shape[0] >= 4096:
            harmless, reach = _harmless_error(self._sample(768), rows.shape[1])
            tolerance = max(tolerance, harmless)
        centre = self._centre if self.basis is None else np.zeros(rows.shape[1])
        coder = partial(_coder, rows, self._measure, self._zoom, centre, tolerance, reach)
        return Codings(rows, coder, cpu_codecs(self._threads))

    def _sample(self, count: int) -> Floats:
        drawn = np.random.default_rng(0).choice(self._reference.shape[0], count, replace=False)
        sample = as_contiguous(self._reference[drawn])
        with np.errstate(all="ignore"):
            sample -= self._centre
            sample *= self._zoom
        return sample.clip(-1e6, 1e6, out=sample)

    def _projected(self, rows: Data, basis: Floats | None) -> Data:
        if basis is None:
            return rows
        out, axes = np.empty((len(rows), len(basis) + 1)), dense_rows(basis, "dot")
        step = max(64, _CHUNK_VALUES // rows.shape[1])
        with np.errstate(all="ignore"):
            for first in range(0, len(rows), step):
                centred = as_contiguous(rows[first : first + step]) - self._centre
                along = loops.block(dense_rows(centred, "dot"), axes, self._threads)
                out[first : first + step] = _with_rest(along, squared_norms(centred))
        return out


class SparseSketcher:
    """The rows themselves, compared on the features that they share, which is far less work.

    For the Manhattan distance, ½Σ|a - b| >= ½Σ|a| + ½Σ|b| - Σ min(|a|, |b|).
    """

    def __init__(self, reference: Data, p: float) -> None:
        self._squared = p == 2
        self._own = self._sketch(reference)

    def screen(self, queries: Data | None, k: int) -> Screen:
        return (*self._own, *(self._own if queries is None else self._sketch(queries)), 0.5)

    def _sketch(self, rows: Data) -> Sketch:
        rows = rows if self._squared else abs(rows)
        norms = squared_norms(rows) if self._squared else rows.sum(axis=1)
        if not (norms < 1e300).all():
            raise ValueError("Distances between these rows overflow float64. Scale the features.")
        offsets = norms / 2 * (1 - min(1.0, (rows.shape[1] + 16) * 2.0**-50)) - 1e-300
        return sparse_rows(rows, "dot" if self._squared else "intersection"), offsets


def _coder(
    rows: Data,
    measure: Measure,
    zoom: float,
    centre: Floats,
    tolerance: float,
    reach: float,
    codec: Codec,
) -> Coder[Sketch] | None:
    if measure == "manhattan":
        return then(codec.distances(rows, zoom, measure, tolerance), _from_manhattan)
    if products := codec.products(rows, zoom**2, centre, tolerance):
        return then(products, _from_products)
    coder = codec.distances(rows, zoom**2, measure, tolerance)
    if not (coder and (sample := coder(sample_of(rows)))):
        return None
    slack = float(np.clip(np.median(sample.moved) / reach, _SLACK, 0.25))
    return then(coder, partial(_from_squares, slack))


def _from_products(held: Products) -> Sketch:
    return held.rows, sketch_offsets(held)


def _from_squares(slack: float, held: Distances) -> Sketch:
    """For any s, (r - m)² >= (1 - s) r² - m² / s, and m² <= 2 (moved[a]² + moved[b]²).

    Here s is twice the slack. It loses least where that is `moved` over a neighbour's distance.
    """
    rows = _core.profiled_rows(
        held.rows, _core.Profile.power, slack + _SLACK + (held.relative - 1) / 2
    )
    return rows, _lowered(held.moved**2 / (2 * slack) + held.error, len(rows))


def _from_manhattan(held: Distances) -> Sketch:
    rows = _core.profiled_rows(held.rows, _core.Profile.power, _SLACK + held.relative - 1)
    return rows, _lowered(held.moved + held.error, len(rows))


def _lowered(losses: Floats | float, count: int) -> NDArray[np.float32]:
    return np.full(count, -(1 + _SLACK) * losses - UNDERFLOW, np.float32)


def _harmless_error(sample: Floats, width: int) -> tuple[float, float]:
    """Return the relative error of a·b that would blur too few pairs to outweigh a faster codec.

    Also return about how far a neighbour is.
    """
    trials, halves = 64, squared_norms(sample) / 2
    lengths = halves[:trials, None] + halves[trials:] + UNDERFLOW
    queries, rows = (dense_rows(part, "dot") for part in np.split(sample, [trials]))
    gaps = 1 - loops.block(queries, rows, 1) / lengths
    few = int(gaps.size * width / 4 / (costs.CHECK_COST * (sample.shape[1] + costs.CHECK_WAIT)))
    reach = 0.8 * np.sqrt(2 * np.median((gaps * lengths).min(axis=1)).clip(UNDERFLOW))
    return float(np.partition(gaps.ravel(), few)[few]) / 8, float(reach)


def _choose_basis(sample: Floats, n_rows: int) -> Floats | None:
    """Return the main directions that make a trial search cheapest, or None to keep all."""
    n_features = sample.shape[1]
    if n_features < 64:
        return None
    widths = _WIDTHS[n_features >= 2 * _WIDTHS]
    basis = _main_directions(sample[:1024], widths[-1])
    passed = _shares_passed(sample[1024:], basis, widths, _TYPICAL_K / n_rows)
    work = widths + costs.CHECK_COST * (n_features + costs.CHECK_WAIT) * passed
    # Whole rows can be bytes, but a few long directions need 16 bits.
    whole = 2 * n_features / _core.LEVELS_PER_WORD
    return basis[: widths[work.argmin()]] if work.min() < whole else None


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
