"""Formulas as data: what to compute for a pair of rows, with the rows at the leaves.

A formula says nothing of precision or device. Two formulas can be compared with each other if they
differ only in their rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from kinlearn.data.arrays import Data, Floats

Measure: TypeAlias = Literal[
    "dot",  # Σ a b
    "squared_euclidean",  # Σ (a - b)²
    "manhattan",  # Σ |a - b|
    "chebyshev",  # max |a - b|
    "minkowski",  # Σ |a - b|^p
    "chi_square",  # Σ (a - b)² / (a + b)
    "harmonic",  # Σ a b / (a + b)
    "intersection",  # Σ min(a, b)
    "mismatches",  # the number of features where a != b
    "known_squares",  # Σ (a - b)², where neither is NaN
]


@dataclass(frozen=True)
class Vectors:
    """A measure of two dense or sparse rows."""

    values: Data
    measure: Measure
    p: float = 2.0


@dataclass(frozen=True)
class Counts:
    """The dot product of sparse rows that are far too wide ever to be made dense."""

    values: Data


@dataclass(frozen=True)
class Strings:
    """The sum that defines `Subsequence` (given a `decay`) or `WeightedDegree`, to this length."""

    values: Data
    normalize: bool
    length: int
    decay: float | None = None


@dataclass(frozen=True)
class Called:
    """What a Python function gives for two blocks of rows."""

    values: Data
    function: Callable[[Data, Data], Floats]


@dataclass(frozen=True)
class Stored:
    """Rows that hold their own values against the reference rows."""

    values: Floats
    symmetric: bool = False


@dataclass(frozen=True)
class Profiled:
    """exp(x), tanh(x) or x ^ degree, where x = scale * inner + shift; or a root, inner ^ scale."""

    inner: "Formula"
    profile: Literal["exp", "tanh", "power", "root"]
    scale: float
    shift: float = 0.0
    degree: int = 1


@dataclass(frozen=True)
class Combined:
    """The sum, the product or the quotient of two formulas."""

    left: "Formula"
    right: "Formula"
    combination: Literal["sum", "product", "quotient"]


@dataclass(frozen=True)
class InducedDistance:
    """K(a, a) + K(b, b) - 2 K(a, b), where K is `inner`."""

    inner: "Formula"


Formula: TypeAlias = (
    Vectors | Counts | Strings | Called | Stored | Profiled | Combined | InducedDistance
)

# Turns checked rows into a formula.
Encoder: TypeAlias = Callable[[Data], Formula]


def times(factor: float, formula: Formula) -> Formula:
    """Return a multiple of a formula. An exponential absorbs a moderate factor at no cost."""
    if isinstance(formula, Profiled) and formula.profile == "exp":
        shift = formula.shift + math.log(factor)
        if abs(shift) < 10:
            return replace(formula, shift=shift)
    return Profiled(formula, "power", factor)
