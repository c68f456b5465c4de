"""Kernels on vectors, dense or sparse."""

import math
from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn._core import Measure, Profile
from kinlearn.arrays import Data, Floats
from kinlearn.checks import check_integer, check_number
from kinlearn.kernels import blocks, rough
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.blocks import Encoder
from kinlearn.kernels.gamma import mean_distance, resolve_gamma
from kinlearn.kernels.layout import as_dense, measured_rows, runs_dense, squared_norms, variance
from kinlearn.kernels.rough import RoughEncoder, RoughRows

# From this width on, |a|² + |b|² - 2 a·b is computed sooner than the differences are.
_EXPAND_FROM_WIDTH = 64

# The expanded square cancels. It is used only while gamma |b|² stays below this, which keeps the
# error of a float64 kernel value below 1e-11 whatever the other row is.
_EXPAND_UP_TO_NORM = 100

# What exp adds to the error of a float32 value, and how much of its argument's relative error
# passes through: x exp(-x) is at most 1/e.
_EXP_ROUNDINGS = 6
_EXP_DAMPING = 1 / math.e


def encoder_of(measure: Measure, reference: Data) -> Encoder:
    """Return the encoder of a bare measure."""
    dense = runs_dense(reference)
    return lambda X: measured_rows(X, measure, dense=dense)


def _scale_gamma(gamma: float | str, X: Data, weights: Floats) -> float:
    return resolve_gamma(gamma, X.shape[1], lambda: X.shape[1] * variance(X, weights))


class Linear(Kernel):
    """K(a, b) = a·b.

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    def encoder(self, reference: Data) -> Encoder:
        return encoder_of(Measure.dot, reference)

    def rough_encoder(self, reference: Data) -> RoughEncoder | None:
        return Polynomial(degree=1, gamma=1.0).rough_encoder(reference)


class Polynomial(Kernel):
    """K(a, b) = (gamma a·b + coef0) ^ degree.

    Parameters
    ----------
    degree : int, default=3
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / (features x the variance of X), and "auto" is 1 / features.
    coef0 : float, default=0.0

    Examples
    --------
    >>> Polynomial(degree=2, gamma=1, coef0=1)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    def __init__(self, degree: int = 3, gamma: float | str = "scale", coef0: float = 0.0) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    @property
    def gives_metric(self) -> bool:
        return self.coef0 >= 0 or self.degree <= 1

    def resolved(self, X: Data, weights: Floats) -> Self:
        degree = check_integer("degree", self.degree, at_least=0)
        coef0 = check_number("coef0", self.coef0)
        return type(self)(degree, _scale_gamma(self.gamma, X, weights), coef0)

    def encoder(self, reference: Data) -> Encoder:
        dots, gamma = encoder_of(Measure.dot, reference), float(self.gamma)
        return lambda X: _core.profiled_rows(dots(X), Profile.power, gamma, self.coef0, self.degree)

    def rough_encoder(self, reference: Data) -> RoughEncoder | None:
        roundings = self.degree * (rough.feature_roundings(reference.shape[1]) + 5)

        def encode(X: Data) -> RoughRows:
            scaled = rough.narrowed(as_dense(X), scale=math.sqrt(float(self.gamma)))
            rows = _core.dense_rows(scaled, Measure.dot)
            if (self.degree, self.coef0) != (1, 0):
                rows = _core.profiled_rows(rows, Profile.power, 1.0, self.coef0, self.degree)
            with np.errstate(over="ignore"):
                size = (float(self.gamma) * squared_norms(X) + abs(self.coef0)) ** self.degree
            return RoughRows(rows, rough.relative_error(size, roundings + rough.SUM_ROUNDINGS))

        return encode if runs_dense(reference) else None


class Sigmoid(Kernel):
    """K(a, b) = tanh(gamma a·b + coef0). It is not positive definite, and gives no metric.

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        As for `Polynomial`.
    coef0 : float, default=0.0

    Examples
    --------
    >>> Sigmoid(gamma=1)([[0.5]], [[1.0]]).round(4)
    array([[0.4621]])
    """

    def __init__(self, gamma: float | str = "scale", coef0: float = 0.0) -> None:
        self.gamma = gamma
        self.coef0 = coef0

    @property
    def gives_metric(self) -> bool:
        return False

    def resolved(self, X: Data, weights: Floats) -> Self:
        return type(self)(_scale_gamma(self.gamma, X, weights), check_number("coef0", self.coef0))

    def encoder(self, reference: Data) -> Encoder:
        dots = encoder_of(Measure.dot, reference)
        return lambda X: _core.profiled_rows(dots(X), Profile.tanh, float(self.gamma), self.coef0)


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
        sample = as_dense(reference[:: 1 + reference.shape[0] // 128])
        centre = sample.mean(axis=0)
        terms = rough.feature_roundings(reference.shape[1]) + 8
        shared = (_EXP_DAMPING * terms + _EXP_ROUNDINGS + rough.SUM_ROUNDINGS) / 2
        typical = shared + float(self._rough_distances(sample, centre)[1].mean())

        def encode(X: Data) -> RoughRows:
            distances, own = self._rough_distances(as_dense(X), centre)
            rows = _core.profiled_rows(distances, Profile.exp, -1.0)
            return RoughRows(rows, rough.additive_error(own + shared, typical))

        return encode if math.isfinite(typical) else None

    def _distances(self, reference: Data) -> Encoder:
        return encoder_of(self.measure, reference)

    @abstractmethod
    def _rough_distances(self, X: Floats, centre: Floats) -> tuple[_core.Rows32, Floats]:
        """Return rows whose values are gamma D, and the roundings that each row's size costs K."""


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
            return type(self)(_scale_gamma(self.gamma, X, weights))
        if self.gamma != "scale":
            raise ValueError("Give Gaussian either gamma or sigma, not both.")
        sigma = check_number("sigma", self.sigma, at_least=1e-150, at_most=1e150)
        return type(self)(1 / (2 * sigma**2))

    def _distances(self, reference: Data) -> Encoder:
        if runs_dense(reference) and reference.shape[1] < _EXPAND_FROM_WIDTH:
            return super()._distances(reference)
        if (
            not float(self.gamma) * float(squared_norms(reference).max(initial=0))
            < _EXPAND_UP_TO_NORM
        ):
            return super()._distances(reference)
        dots = encoder_of(Measure.dot, reference)
        if runs_dense(reference):
            return lambda X: _core.distance_rows(dots(X), squared_norms(X))
        # The sparse product adds in another order than SciPy does. Its own diagonal is cheap, and
        # puts equal rows at exactly 0.
        return lambda X: _core.distance_rows(rows := dots(X), blocks.diagonal(rows, 1))

    def _rough_distances(self, X: Floats, centre: Floats) -> tuple[_core.Rows32, Floats]:
        scaled = rough.narrowed(X, centre, math.sqrt(float(self.gamma)))
        norms: NDArray[np.float32] = np.einsum("ij,ij->i", scaled, scaled, dtype=np.float64)
        # Rounding the rows moves their distance r, and the slope of exp(-r²) is below 1.
        moved = np.sqrt(norms, dtype=np.float64)
        if X.shape[1] < _EXPAND_FROM_WIDTH:
            return _core.dense_rows(scaled, self.measure), moved
        with np.errstate(over="ignore"):
            rows = _core.distance_rows(_core.dense_rows(scaled, Measure.dot), norms.astype("f4"))
        return rows, moved + (rough.feature_roundings(X.shape[1]) + 2) * norms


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

    def _rough_distances(self, X: Floats, centre: Floats) -> tuple[_core.Rows32, Floats]:
        scaled = rough.narrowed(X, centre, float(self.gamma))
        return _core.dense_rows(scaled, self.measure), np.abs(scaled).sum(axis=1, dtype=np.float64)
