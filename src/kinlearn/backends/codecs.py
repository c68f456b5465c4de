"""A codec is a faster way than float64 to hold dense rows, with a proved bound on its error."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import sample_of
from kinlearn.formulas import Measure

# Rows as some back end holds them. They have a length, and the name of their values' `dtype`.
Rows: TypeAlias = Any

T = TypeVar("T")
U = TypeVar("U")

# The relative error of one rounding in float32, and a bound on all that underflow can add.
ROUNDING, UNDERFLOW = 2.0**-24, 1e-30


@dataclass(frozen=True)
class Products:
    """Rows whose values are a·b, to within sqrt(error[a] error[b]).

    `norms` are their squared lengths, to within three roundings.
    """

    rows: Rows
    norms: Floats
    error: Floats


@dataclass(frozen=True)
class Distances:
    """Rows whose values are D (1 ± relative) ± (error[a] + error[b]), and never negative.

    D is the measure of rows that have each been moved by at most `moved`, which changes the
    Euclidean distance, or any other measure itself, by at most moved[a] + moved[b].
    """

    rows: Rows
    moved: Floats | float
    error: Floats | float
    relative: float


# A coder gives None for rows that it cannot hold. In place of a coder, None declines altogether.
Coder: TypeAlias = Callable[[Any], T | None]


def then(coder: Coder[T] | None, step: Callable[[T], U]) -> Coder[U] | None:
    """Return a coder that applies `step` to whatever `coder` gives."""
    if coder is None:
        return None
    return lambda X: None if (held := coder(X)) is None else step(held)


def rounding_of(rows: Rows) -> float:
    """Return the relative error of one rounding of the rows' values."""
    return ROUNDING if rows.dtype == "float32" else 2.0**-53


class Codec(ABC):
    """One way to hold rows. It declines where it would not pay, or its error passes `tolerance`."""

    def products(
        self, reference: Data, scale: float, centre: Floats | None, tolerance: float
    ) -> Coder[Products] | None:
        """Return a coder of scale (a - centre)·(b - centre)."""
        return None

    def distances(
        self, reference: Data, scale: float, measure: Measure, tolerance: float
    ) -> Coder[Distances] | None:
        """Return a coder of scale measure(a, b). By default it expands a square into products."""
        if measure != "squared_euclidean":
            return None
        coder = self.products(reference, scale, self.centre_of(reference, scale), tolerance)
        return then(coder, self._expanded)

    def centre_of(self, reference: Data, scale: float) -> Floats | None:
        """Return an origin that keeps the norms small."""
        centre: Floats = sample_of(reference).mean(axis=0)
        return centre

    @abstractmethod
    def profiled(
        self, rows: Rows, profile: str, scale: float, shift: float = 0.0, degree: int = 1
    ) -> Rows:
        """Return rows whose values are those of a `Profiled` formula."""

    @abstractmethod
    def combined(self, left: Rows, right: Rows, combination: str) -> Rows:
        """Return rows whose values are those of a `Combined` formula."""

    @abstractmethod
    def squared_distances(self, dots: Rows, norms: Floats) -> Rows:
        """Return rows whose values are norms[a] + norms[b] - 2 dots(a, b), or else 0."""

    def _expanded(self, dots: Products) -> Distances:
        """Use |a|² + |b|² - 2 a·b, in which 2 sqrt(error[a] error[b]) is at most their sum."""
        rows = self.squared_distances(dots.rows, dots.norms)
        return Distances(rows, 0.0, dots.error + 6 * ROUNDING * dots.norms, 2 * ROUNDING)


def sketch_offsets(held: Products) -> NDArray[np.float32]:
    """Return offsets with offset[a] + offset[b] - a·b <= ½‖a - b‖², whatever the errors in a·b.

    The extra roundings cover the norms and a screen's own arithmetic.
    """
    offsets = (held.norms * (1 - 14 * ROUNDING) - held.error) / 2
    return np.where(held.norms < np.inf, offsets, -np.inf).astype(np.float32)


class Codings(Generic[T]):
    """Reference rows in each codec that takes them. Each is made when it is first needed."""

    def __init__(
        self, reference: Any, coder_of: Callable[[Codec], Coder[T] | None], codecs: Sequence[Codec]
    ) -> None:
        self._reference, self._coder_of, self._codecs = reference, coder_of, codecs
        self._held: dict[int, tuple[Coder[T], T] | None] = {}

    def first(self, queries: Any = None) -> tuple[T, T] | None:
        """Return the reference rows and the queries, in the first codec that takes both."""
        for place, codec in enumerate(self._codecs):
            with np.errstate(over="ignore", invalid="ignore"):
                if place not in self._held:
                    coder = self._coder_of(codec)
                    own = coder(self._reference) if coder else None
                    self._held[place] = (coder, own) if coder and own else None
                held = self._held[place]
                if held and (other := held[1] if queries is None else held[0](queries)):
                    return held[1], other
        return None
