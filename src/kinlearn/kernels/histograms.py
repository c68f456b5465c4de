"""Kernels on histograms: rows of counts or frequencies, dense or sparse."""

from kinlearn.data.arrays import Data
from kinlearn.data.inputs import Takes
from kinlearn.formulas import Encoder, Profiled, Vectors
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.decaying import Decaying


class _OnHistograms(Kernel):
    @property
    def takes(self) -> Takes:
        return "histograms"


class ChiSquare(_OnHistograms):
    """K(a, b) = 1 - Σ (aᵢ - bᵢ)² / (½ (aᵢ + bᵢ)), where a bin empty in both adds 0.

    It is only conditionally positive definite, which is enough for `SVC`, `SVR` and distances.
    `OneClassSVM`, whitened `Landmarks` and products use its definite form, 8 Σ aᵢ bᵢ / (aᵢ + bᵢ).

    Examples
    --------
    >>> ChiSquare()([[0.5, 0.5, 0]], [[0.5, 0.5, 0], [0, 0.5, 0.5]])
    array([[ 1., -1.]])
    """

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Profiled(Vectors(X, "chi_square"), "power", -2.0, 1.0)

    def definite(self) -> Kernel:
        return _DefiniteChiSquare()


class _DefiniteChiSquare(_OnHistograms):
    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Profiled(Vectors(X, "harmonic"), "power", 8.0)


class ExpChiSquare(_OnHistograms, Decaying):
    """K(a, b) = exp(-gamma Σ (aᵢ - bᵢ)² / (aᵢ + bᵢ)), scikit-learn's `chi2_kernel`.

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / the mean of that sum over pairs of rows, and "auto" is 1 / features.

    Examples
    --------
    >>> ExpChiSquare(gamma=0.5)([[1, 0]], [[0, 1]]).round(4)
    array([[0.3679]])
    """

    measure = "chi_square"


class Intersection(_OnHistograms):
    """K(a, b) = Σ min(aᵢ, bᵢ).

    Examples
    --------
    >>> Intersection()([[3, 0, 1]], [[2, 5, 1]])
    array([[3.]])
    """

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Vectors(X, "intersection")
