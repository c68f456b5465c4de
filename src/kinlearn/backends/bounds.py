"""From a codec's error in a measure to the error in a whole kernel formula.

Every bound has the form sqrt(x[a] x[b]). By the Cauchy-Schwarz inequality, the sum of two such
bounds is at most that of the sum of their x, and their product is that of the product.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kinlearn.backends.codecs import (
    UNDERFLOW,
    Codec,
    Coder,
    Codings,
    Distances,
    Rows,
    rounding_of,
    then,
)
from kinlearn.data.arrays import Floats
from kinlearn.data.rows import runs_dense, sample_of
from kinlearn.formulas import Combined, Formula, Profiled, Vectors

# The most additions that a value meets before its sum is carried on in float64.
SUM_ROUNDINGS = 12


@dataclass(frozen=True)
class Bounded:
    """Rows whose values are bounded by `size`, and whose errors are bounded by `error`."""

    rows: Rows
    size: Floats
    error: Floats

    @classmethod
    def rounded(cls, rows: Rows, size: Floats, error: Floats, roundings: float) -> "Bounded":
        """Add some roundings to the error. Where float32 could overflow, promise nothing."""
        error = error + roundings * rounding_of(rows) * size + UNDERFLOW
        return cls(rows, size, np.where(size < 1e24, error, np.inf))

    @cached_property
    def error_in_sums(self) -> Floats:
        """In a weighted sum, K(a, b) is wrong by at most the product of this for a and for b."""
        # A sum rounds each weight, and adds up a few values in their own precision.
        return np.sqrt(self.error + (SUM_ROUNDINGS + 2) * rounding_of(self.rows) * self.size)


def approximations(
    reference: Formula, tolerance: float, codecs: Sequence[Codec]
) -> Codings[Bounded]:
    """Return the formula's rows in each codec that can compute all of it."""
    return Codings(reference, lambda codec: _coder(reference, codec, tolerance), codecs)


def _coder(formula: Formula, codec: Codec, tolerance: float) -> Coder[Bounded] | None:
    """Return a coder of any formula that differs from this one only in its rows."""
    match formula:
        case Vectors(_, "dot"):
            return _products(formula, 1.0, codec, tolerance)
        case Profiled(Vectors(_, "dot") as inner, "power", scale) if scale > 0:
            # The rows are scaled before they are rounded, which keeps them in float32's range.
            coder = then(
                _products(inner, scale, codec, tolerance), partial(_power, codec, formula, 1.0)
            )
        case Profiled(Vectors() as inner, "exp"):
            coder = _exponential(inner, formula, codec, tolerance)
        case Profiled(Profiled(Vectors(_, "squared_euclidean") as inner, "root", root), "exp"):
            if not (root > 0.1 and 1e-12 < -formula.scale < 1e12):
                return None
            rooted = _exponential(inner, formula, codec, tolerance, root)
            return rooted and (lambda f: rooted(f.inner.inner))
        case Profiled(inner, "power", scale) if 1e-12 < abs(scale) < 1e12:
            coder = then(_coder(inner, codec, tolerance), partial(_power, codec, formula, scale))
        case Combined(_, _, "sum" | "product"):
            left, right = (_coder(f, codec, tolerance) for f in (formula.left, formula.right))
            return left and right and (lambda f: _combine(codec, f, left(f.left), right(f.right)))
        case _:
            return None
    return coder and (lambda f: coder(f.inner))


def _products(of: Vectors, scale: float, codec: Codec, tolerance: float) -> Coder[Bounded] | None:
    dots = codec.products(of.values, scale, None, tolerance) if runs_dense(of.values) else None
    coder = then(dots, lambda held: Bounded.rounded(held.rows, held.norms, held.error, 0))
    return coder and (lambda f: coder(f.values))


def _power(codec: Codec, f: Profiled, scale: float, inner: Bounded) -> Bounded:
    """A change in x changes x^d by at most d max(|x|)^(d - 1) times as much."""
    if (scale, f.shift, f.degree) == (1, 0, 1):
        return inner
    size = abs(scale) * inner.size + abs(f.shift)
    error = abs(scale) * inner.error + 3 * rounding_of(inner.rows) * size
    rows = codec.profiled(inner.rows, "power", scale, f.shift, f.degree)
    slope = f.degree * (size + error) ** max(f.degree - 1, 0)
    return Bounded.rounded(rows, size**f.degree, slope * error, f.degree)


def _combine(codec: Codec, f: Combined, a: Bounded | None, b: Bounded | None) -> Bounded | None:
    if a is None or b is None:
        return None
    rows = codec.combined(a.rows, b.rows, f.combination)
    if f.combination == "sum":
        return Bounded.rounded(rows, a.size + b.size, a.error + b.error, 1)
    error = a.error * (b.size + b.error) + b.error * a.size
    return Bounded.rounded(rows, a.size * b.size, error, 1)


def _exponential(
    of: Vectors, f: Profiled, codec: Codec, tolerance: float, root: float = 1.0
) -> Coder[Bounded] | None:
    """Code exp(-D^root + shift), where D is the measure times a rate."""
    rate = (-f.scale) ** (1 / root)
    coder = runs_dense(of.values) and codec.distances(of.values, rate, of.measure, tolerance)
    if not (coder and (sample := coder(sample_of(of.values)))):
        return None

    def own_error(held: Distances) -> Floats:
        # The slopes of exp(-D) and exp(-r²) are below 1, and D exp(-D) is at most 1 / e.
        shared = held.relative / math.e + (6 + 2 * abs(f.shift)) * rounding_of(held.rows)
        # Under a root, |x^q - y^q| is at most |x - y|^q, and taking it costs a few roundings.
        shared += 12 * rounding_of(held.rows) * (root < 1)
        moved, error = held.moved ** min(2 * root, 1), held.error**root
        return np.full(len(held.rows), shared / 2 + moved + error)

    def bounded(held: Distances) -> Bounded:
        # This restates own[a] + own[b] as a product, with no loss where both are typical.
        error, size = typical + own_error(held) ** 2 / typical, math.exp(f.shift)
        rows = codec.profiled(held.rows, "root", root) if root < 1 else held.rows
        rows = codec.profiled(rows, "exp", -1.0, f.shift)
        return Bounded(rows, np.full(len(rows), size), size * error)

    typical = float(own_error(sample).mean())
    values = then(coder, bounded) if math.isfinite(typical) else None
    return values and (lambda vectors: values(vectors.values))
