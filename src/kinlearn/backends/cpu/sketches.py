"""Cheap bounds on distances, with which a scan rules out most pairs.

Each rests on the identity ½‖a - b‖² = ½‖a‖² + ½‖b‖² - a·b, or on its like for another distance.
A sketch of a row is an offset, a little under the row's own term, and a stand-in whose product
with another is at least the cross term. The slack in the offsets covers every rounding error, so
a screen never loses a neighbour: a poor one only costs time.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinlearn.backends.codecs import (
    ROUNDING,
    UNDERFLOW,
    Codec,
    Coder,
    Distances,
    Products,
    sketch_offsets,
    then,
)
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.float64 import dense_rows, sparse_rows
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import sample_of, squared_norms
from kinlearn.formulas import Measure

_SLACK = 2.0**-16  # It covers the roundings of the screen itself.

# The queries of a trial search, and the neighbours of theirs whose distances it compares.
_TRIALS, _NEAR_RANK, _FAR_RANK = 64, 1, 15


class Sketch(NamedTuple):
    """Stand-ins for rows. With L = offsets[a] + offsets[b] - gain * value(a, b), and some scale,

    L <= scale * key(a, b) <= stretch * (L + spans[a] + spans[b]).
    """

    rows: loops.Rows
    offsets: NDArray[Any]
    spans: NDArray[Any]
    gain: float = 1.0
    stretch: float = 1 + _SLACK


@dataclass(frozen=True)
class Leeway:
    """The relative error of a·b that a screen can bear, and about how far a neighbour is."""

    tolerance: float = 0.0
    reach: float = 1.0

    @classmethod
    def of(cls, sample: Floats, share: float, growth: float) -> "Leeway":
        """Allow an error by which the nearest `share` of the rows seem `growth` times as many.

        The rows within a distance grow as some power of it, which a search of the sample shows.
        """
        queries, rows = np.split(sample, [_TRIALS])
        dots = loops.block(dense_rows(queries, "dot"), dense_rows(rows, "dot"), 1)
        squares = squared_norms(queries)[:, None] + squared_norms(rows) - 2 * dots
        ranked = np.partition(squares, (_NEAR_RANK, _FAR_RANK))[:, [_NEAR_RANK, _FAR_RANK]]
        near, far = np.median(ranked, axis=0).clip(UNDERFLOW) ** 0.5
        per_rank = math.log(far / near) / math.log((_FAR_RANK + 1) / (_NEAR_RANK + 1))
        reach = near * (share * len(rows) / (_NEAR_RANK + 1)) ** min(per_rank, 1)
        # Rounding moves a row by a share of its length, and a product by a share of its square.
        closeness = reach / np.median(squared_norms(sample)).clip(UNDERFLOW) ** 0.5
        return cls(float(math.log(growth) * per_rank * min(closeness, closeness**2)), float(reach))


def dense_coder(
    rows: Data, measure: Measure, zoom: float, centre: Floats, leeway: Leeway, codec: Codec
) -> Coder[Sketch] | None:
    """Return a coder of sketches whose scale is zoom² / 2, or `zoom` for the Manhattan distance."""
    tolerance = max(costs.TOLERANCE, leeway.tolerance)
    if measure == "manhattan":
        return then(codec.distances(rows, zoom, measure, tolerance), _from_manhattan)
    if products := codec.products(rows, zoom**2, centre, tolerance):
        return then(products, _from_products)
    coder = codec.distances(rows, zoom**2, measure, tolerance)
    if not (coder and (sample := coder(sample_of(rows)))):
        return None
    slack = float(np.clip(np.median(sample.moved) / leeway.reach, _SLACK, 0.25))
    return then(coder, partial(_from_squares, slack))


def sparse_sketch(rows: Data, *, squared: bool) -> Sketch:
    """Return the rows themselves, compared on the features that they share. The scale is ½.

    For the Manhattan distance, ½Σ|a - b| >= ½Σ|a| + ½Σ|b| - Σ min(|a|, |b|). The two sides differ
    only where the signs do, and so by no more than the negative values.
    """
    held = rows if squared else abs(rows)
    norms = squared_norms(rows) if squared else held.sum(axis=1)
    if not (norms < 1e300).all():
        raise ValueError("Distances between these rows overflow float64. Scale the features.")
    errors = norms / 2 * min(1.0, (rows.shape[1] + 16) * 2.0**-50) + 1e-300
    negative = 0.0 if squared else (norms - rows.sum(axis=1)) / 2
    shared = sparse_rows(held, "dot" if squared else "intersection")
    return Sketch(shared, norms / 2 - errors, 4 * errors + negative)


def _from_products(held: Products) -> Sketch:
    """A span takes back what the offset gave up, and as much again for an error the other way."""
    spans = (1 + _SLACK) * held.error + 20 * ROUNDING * held.norms + UNDERFLOW
    return Sketch(held.rows, sketch_offsets(held), spans.astype(np.float32))


def _from_squares(slack: float, held: Distances) -> Sketch:
    """For any s, (r - m)² >= (1 - s) r² - m² / s, and (r + m)² <= (1 + s) (r² + m² / s).

    Here m² <= 2 (moved[a]² + moved[b]²), and s is twice the slack. It loses least where that is
    `moved` over a neighbour's distance.
    """
    return _between(held, 0.5 - slack, 0.5 + slack, held.moved**2 / (2 * slack))


def _from_manhattan(held: Distances) -> Sketch:
    return _between(held, 1.0, 1.0, held.moved)


def _between(held: Distances, least: float, most: float, losses: Floats | float) -> Sketch:
    """Sketch a scaled key from least D - M to most (D + M / least). M sums both rows' losses."""
    lowered = np.full(len(held.rows), (1 + _SLACK) * (losses + held.error) + UNDERFLOW, np.float32)
    share = least * (1 - held.relative) - _SLACK
    stretch = (most + _SLACK) / (1 - held.relative) / share
    return Sketch(held.rows, -lowered, 2 * lowered, -share, stretch)
