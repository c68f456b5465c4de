"""The names of scikit-learn's `pairwise_kernels`, and those of its kernels that only they give."""

from typing import Self

from sklearn.preprocessing import normalize

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_number
from kinlearn.data.inputs import Takes
from kinlearn.data.rows import as_dense
from kinlearn.formulas import Encoder, Profiled, Vectors
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.gamma import variance_gamma
from kinlearn.kernels.names import as_kernel
from kinlearn.kernels.supplied import Function

_SYNONYMS = {"polynomial": "poly", "chi2": "exp_chi_square"}


class Cosine(Kernel):
    """K(a, b) = a·b / (‖a‖ ‖b‖), or 0 for a row of zeros."""

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Vectors(normalize(X), "dot")


class AdditiveChiSquare(Kernel):
    """K(a, b) = -Σ (aᵢ - bᵢ)² / (aᵢ + bᵢ)."""

    @property
    def takes(self) -> Takes:
        return "histograms"

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Profiled(Vectors(X, "chi_square"), "power", -1.0)


class FractionalPolynomial(Kernel):
    """K(a, b) = (gamma a·b + coef0) ^ degree, for a degree that is no whole number."""

    calls_python = True

    def __init__(self, degree: float, gamma: float | str, coef0: float) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    def resolved(self, X: Data, weights: Floats) -> Self:
        coef0 = check_number("coef0", self.coef0)
        return type(self)(self.degree, variance_gamma(self.gamma, X, weights), coef0)

    def encoder(self, reference: Data) -> Encoder:
        return Function(self._values).encoder(reference)

    def _values(self, A: Data, B: Data) -> Floats:
        bases = float(self.gamma) * as_dense(A @ B.T) + self.coef0
        if (bases < 0).any():
            raise ValueError(
                f"degree={self.degree} is no whole number, so gamma a·b + coef0 must not be "
                "negative. Raise coef0, or round the degree."
            )
        values: Floats = bases**self.degree
        return values


def pairwise_kernel(
    name: str, *, gamma: float | str = "scale", degree: float = 3, coef0: float = 0.0
) -> Kernel:
    """Return the kernel that a name of scikit-learn's, or of kinlearn's, stands for."""
    degree = check_number("degree", degree, at_least=0)
    if name == "cosine":
        return Cosine()
    if name == "additive_chi2":
        return AdditiveChiSquare()
    name = _SYNONYMS.get(name, name) if isinstance(name, str) else name
    if name == "poly" and degree % 1:
        return FractionalPolynomial(degree, gamma, coef0)
    return as_kernel(name, gamma=gamma, degree=int(degree), coef0=coef0)
