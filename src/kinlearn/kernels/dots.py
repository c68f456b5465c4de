"""Kernels that are a function of the dot product."""

from typing import Self

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_integer, check_number
from kinlearn.formulas import Encoder, Profiled, Vectors
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.gamma import variance_gamma


class Linear(Kernel):
    """K(a, b) = a·b.

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    takes_float32 = True

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Vectors(X, "dot")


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

    takes_float32 = True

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
        return type(self)(degree, variance_gamma(self.gamma, X, weights), coef0)

    def encoder(self, reference: Data) -> Encoder:
        gamma = float(self.gamma)
        return lambda X: Profiled(Vectors(X, "dot"), "power", gamma, self.coef0, self.degree)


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

    takes_float32 = True

    def __init__(self, gamma: float | str = "scale", coef0: float = 0.0) -> None:
        self.gamma = gamma
        self.coef0 = coef0

    @property
    def gives_metric(self) -> bool:
        return False

    def resolved(self, X: Data, weights: Floats) -> Self:
        return type(self)(variance_gamma(self.gamma, X, weights), check_number("coef0", self.coef0))

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Profiled(Vectors(X, "dot"), "tanh", float(self.gamma), self.coef0)
