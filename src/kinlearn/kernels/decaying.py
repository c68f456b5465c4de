"""Kernels that decay with a distance between vectors."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn._core import Measure, Profile
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_number
from kinlearn.data.rows import as_dense, runs_dense, sample_of, skips_zeros, squared_norms
from kinlearn.kernels import blocks, rough
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.blocks import Encoder, encoder_of
from kinlearn.kernels.gamma import mean_distance, resolve_gamma, variance_gamma
from kinlearn.kernels.levels import Levels
from kinlearn.kernels.rough import LevelEncoder, RoughEncoder, RoughRows

# From this width on, |a|² + |b|² - 2 a·b is computed sooner than the differences are.
_EXPAND_FROM_WIDTH = 64

# The expanded square cancels. It is used only while gamma |b|² stays below this, which keeps the
# error of a float64 kernel value below 1e-11 whatever the other row is.
_EXPAND_UP_TO_NORM = 100

# How far rounding to levels may move a row, for a float64 value and for a float32 one. The value
# moves less, since the slope of exp(-r²) is below 1.
_EXACTLY_LEVEL = 5e-12
_NEARLY_LEVEL = 32 * rough.ROUNDING

# Each of two rows' share of the roundings that exp, and then a weighted sum, add in float32.
_EXP_ROUNDINGS = (6 + rough.SUM_ROUNDINGS) / 2

# Gives float32 rows whose values are gamma D, and the roundings of exp(-gamma D) due to each row.
RoughDistances: TypeAlias = Callable[[Floats], tuple[_core.Rows32, Floats]]


class Decaying(Kernel):
    """K(a, b) = exp(-gamma D(a, b)), where D is the class's `measure`."""

    measure: ClassVar[Measure]

    def __init__(self, gamma: float | str = "scale") -> None:
        self.gamma = gamma

    def resolved(self, X: Data, weights: Floats) -> Self:
        spread = lambda: mean_distance(X, weights, self.measure)  # noqa: E731
        return type(self)(resolve_gamma(self.gamma, X.shape[1], spread))

    def encoder(self, reference: Data) -> Encoder:
        distances = self._distances(reference)
        return lambda X: _core.profiled_rows(distances(X), Profile.exp, -float(self.gamma))

    def rough_encoder(self, reference: Data) -> RoughEncoder | None:
        if not runs_dense(reference):
            return None
        distances = self._rough_distances(reference)
        typical = _EXP_ROUNDINGS + float(distances(sample_of(reference))[1].mean())

        def encode(X: Data) -> RoughRows:
            rows, own = distances(as_dense(X))
            error = rough.additive_error(own + _EXP_ROUNDINGS, typical)
            return RoughRows(_core.profiled_rows(rows, Profile.exp, -1.0), error)

        return encode if math.isfinite(typical) else None

    def _distances(self, reference: Data) -> Encoder:
        return encoder_of(self.measure, reference)

    @abstractmethod
    def _rough_distances(self, reference: Data) -> RoughDistances: ...


def direct_rows(
    X: NDArray[np.float32], measure: Measure, own: Floats
) -> tuple[_core.Rows32, Floats]:
    """Return rows measured by direct differences, and `own` plus their share of its error."""
    # The error of gamma D is relative, and x exp(-x) is at most 1 / e.
    shared = (rough.feature_roundings(X.shape[1]) + 8) / math.e
    return _core.dense_rows(X, measure), own + shared / 2


class Gaussian(Decaying):
    """K(a, b) = exp(-gamma ‖a - b‖²).

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / (features x the variance of X), and "auto" is 1 / features.
    sigma : float, optional
        The width, in place of gamma = 1 / (2 sigma²).

    Examples
    --------
    >>> Gaussian(sigma=1)([[0.0]], [[0.0], [1.0]]).round(4)
    array([[1.    , 0.6065]])
    """

    measure = Measure.squared_euclidean

    def __init__(self, gamma: float | str = "scale", sigma: float | None = None) -> None:
        self.gamma = gamma
        self.sigma = sigma

    def resolved(self, X: Data, weights: Floats) -> Self:
        if self.sigma is None:
            return type(self)(variance_gamma(self.gamma, X, weights))
        if self.gamma != "scale":
            raise ValueError("Give Gaussian either gamma or sigma, not both.")
        sigma = check_number("sigma", self.sigma, at_least=1e-150, at_most=1e150)
        return type(self)(1 / (2 * sigma**2))

    def own_rows(self, X: Data) -> _core.Rows64:
        if levels := Levels.guess(X):
            rows, moved = levels.distances(X, float(self.gamma), _core.level_rows64)
            if (moved < _EXACTLY_LEVEL).all():
                return _core.profiled_rows(rows, Profile.exp, -1.0)
        return super().own_rows(X)

    def level_encoder(self, reference: Data) -> LevelEncoder | None:
        if (levels := Levels.guess(reference)) is None:
            return None

        def encode(X: Data) -> RoughRows | None:
            rows, moved = levels.distances(X, float(self.gamma), _core.level_rows32)
            if not (moved < _NEARLY_LEVEL).all():
                return None
            least = 1 + _EXP_ROUNDINGS
            error = rough.additive_error(least + moved / rough.ROUNDING, least)
            return RoughRows(_core.profiled_rows(rows, Profile.exp, -1.0), error)

        return encode

    def _distances(self, reference: Data) -> Encoder:
        if not (_expansion_pays(reference) and self._largest_norm(reference) < _EXPAND_UP_TO_NORM):
            return super()._distances(reference)
        dots = encoder_of(Measure.dot, reference)
        # Norms from the same loop as the products put equal rows at exactly 0.
        return lambda X: _core.distance_rows(rows := dots(X), blocks.diagonal(rows, 1))

    def _rough_distances(self, reference: Data) -> RoughDistances:
        sample = sample_of(reference)
        # Centring keeps the norms small, but would fill in the zeros.
        skip_zeros = skips_zeros(reference) and self._largest_norm(sample) < _EXPAND_UP_TO_NORM
        centre = None if skip_zeros else sample.mean(axis=0)
        expand = skip_zeros or reference.shape[1] >= _EXPAND_FROM_WIDTH

        def encode(X: Floats) -> tuple[_core.Rows32, Floats]:
            scaled = rough.Narrowed.of(X, float(self.gamma) ** 0.5, centre, skip_zeros=skip_zeros)
            # Rounding the rows moves their distance r, and the slope of exp(-r²) is below 1.
            moved = np.sqrt(scaled.norms)
            if not expand:
                return direct_rows(scaled.values, self.measure, moved)
            with np.errstate(over="ignore"):
                rows = _core.distance_rows(scaled.dots(), scaled.norms.astype(np.float32))
                return rows, moved + scaled.wear + 3 * scaled.norms + 1

        return encode

    def _largest_norm(self, X: Data) -> float:
        return float(self.gamma) * float(squared_norms(X).max(initial=0))


def _expansion_pays(reference: Data) -> bool:
    wide = reference.shape[1] >= _EXPAND_FROM_WIDTH
    return wide or not runs_dense(reference) or skips_zeros(reference)


class Laplacian(Decaying):
    """K(a, b) = exp(-gamma Σ |aᵢ - bᵢ|).

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / the mean of that sum over pairs of rows, and "auto" is 1 / features.

    Examples
    --------
    >>> Laplacian(gamma=0.5)([[0, 0]], [[1, 1]]).round(4)
    array([[0.3679]])
    """

    measure = Measure.manhattan

    def _rough_distances(self, reference: Data) -> RoughDistances:
        centre = sample_of(reference).mean(axis=0)

        def encode(X: Floats) -> tuple[_core.Rows32, Floats]:
            scaled = rough.Narrowed.of(X, float(self.gamma), centre).values
            return direct_rows(scaled, self.measure, np.abs(scaled).sum(axis=1, dtype=np.float64))

        return encode
