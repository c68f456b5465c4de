"""What "similar" means: kernels on vectors, histograms and strings."""

from kinlearn.kernels.base import Kernel, Product, Scaled, Sum
from kinlearn.kernels.decaying import Exponential, Gaussian, Laplacian
from kinlearn.kernels.dots import Linear, Polynomial, Sigmoid
from kinlearn.kernels.histograms import ChiSquare, ExpChiSquare, Intersection
from kinlearn.kernels.strings import Spectrum, Subsequence, WeightedDegree
from kinlearn.kernels.supplied import Function, Precomputed

__all__ = [
    "ChiSquare",
    "ExpChiSquare",
    "Exponential",
    "Function",
    "Gaussian",
    "Intersection",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Product",
    "Scaled",
    "Sigmoid",
    "Spectrum",
    "Subsequence",
    "Sum",
    "WeightedDegree",
]
