"""Kernels that decay with a distance between vectors."""

from typing import ClassVar, Self

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_number
from kinlearn.formulas import Encoder, Formula, Measure, Profiled, Vectors
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.gamma import mean_distance, resolve_gamma, variance_gamma


class Decaying(Kernel):
    """K(a, b) = exp(-gamma D(a, b)), where D is the class's `measure`."""

    takes_float32 = True

    measure: ClassVar[Measure]

    def __init__(self, gamma: float | str = "scale") -> None:
        self.gamma = gamma

    def resolved(self, X: Data, weights: Floats) -> Self:
        spread = lambda: mean_distance(X, weights, self.measure)  # noqa: E731
        return type(self)(resolve_gamma(self.gamma, X.shape[1], spread))

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Profiled(Vectors(X, self.measure), "exp", -float(self.gamma))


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

    measure = "squared_euclidean"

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


class Exponential(Kernel):
    """K(a, b) = exp(-gamma ‖a - b‖ ^ power), with the Euclidean distance.

    A lower power allows a rougher function, which often suits tables. A power of 2 is `Gaussian`.

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        "scale" and "auto" are those of `Gaussian`, raised to power / 2.
    power : float, default=1.0
        Above 0, and at most 2.

    Examples
    --------
    >>> Exponential(gamma=0.2)([[0, 0]], [[3, 4]]).round(4)
    array([[0.3679]])
    """

    takes_float32 = True

    def __init__(self, gamma: float | str = "scale", power: float = 1.0) -> None:
        self.gamma = gamma
        self.power = power

    def resolved(self, X: Data, weights: Floats) -> Self:
        power = check_number("power", self.power, above=0, at_most=2)
        gamma = variance_gamma(self.gamma, X, weights)
        return type(self)(gamma ** (power / 2) if isinstance(self.gamma, str) else gamma, power)

    def encoder(self, reference: Data) -> Encoder:
        def formula(X: Data) -> Formula:
            squares = Vectors(X, "squared_euclidean")
            powers = squares if self.power == 2 else Profiled(squares, "root", self.power / 2)
            return Profiled(powers, "exp", -float(self.gamma))

        return formula


class Laplacian(Decaying):
    """K(a, b) = exp(-gamma Σ abs(aᵢ - bᵢ)).

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / the mean of that sum over pairs of rows, and "auto" is 1 / features.

    Examples
    --------
    >>> Laplacian(gamma=0.5)([[0, 0]], [[1, 1]]).round(4)
    array([[0.3679]])
    """

    measure = "manhattan"
