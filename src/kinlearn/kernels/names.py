"""From an estimator's `kernel=` argument to a kernel object."""

from collections.abc import Callable
from typing import TypeAlias

from sklearn.utils import Tags

from kinlearn import kernels
from kinlearn.data.arrays import Data, Input
from kinlearn.data.checks import check_integer, check_number
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.gamma import resolve_gamma

KernelLike: TypeAlias = str | Kernel | Callable[[Data, Data], Input]

# Each name's class, and which of the estimator's parameters it takes.
NAMED: dict[str, tuple[type[Kernel], tuple[str, ...]]] = {
    "linear": (kernels.Linear, ()),
    "rbf": (kernels.Gaussian, ("gamma",)),
    "poly": (kernels.Polynomial, ("degree", "gamma", "coef0")),
    "sigmoid": (kernels.Sigmoid, ("gamma", "coef0")),
    "laplacian": (kernels.Laplacian, ("gamma",)),
    "exponential": (kernels.Exponential, ("gamma",)),
    "chi_square": (kernels.ChiSquare, ()),
    "exp_chi_square": (kernels.ExpChiSquare, ("gamma",)),
    "intersection": (kernels.Intersection, ()),
    "spectrum": (kernels.Spectrum, ()),
    "subsequence": (kernels.Subsequence, ()),
    "weighted_degree": (kernels.WeightedDegree, ()),
    "precomputed": (kernels.Precomputed, ()),
}


def as_kernel(
    kernel: KernelLike, *, gamma: float | str = "scale", degree: int = 3, coef0: float = 0.0
) -> Kernel:
    """Return the kernel that a name, an object or a function stands for.

    The other arguments are always checked, but only a name takes them up.
    """
    check_integer("degree", degree, at_least=0)
    check_number("coef0", coef0)
    resolve_gamma(gamma, width=1, spread=lambda: 1.0)
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel) and not isinstance(kernel, type):
        return kernels.Function(kernel)
    if not isinstance(kernel, str) or kernel not in NAMED:
        raise ValueError(
            f"kernel must be a kernel object, a function or one of {', '.join(map(repr, NAMED))}, "
            f"not {kernel!r}."
        )
    kind, parameters = NAMED[kernel]
    given = {"gamma": gamma, "degree": degree, "coef0": coef0}
    return kind(**{name: given[name] for name in parameters})


def describe_input(tags: Tags, kernel: KernelLike) -> Tags:
    """Tell scikit-learn what rows an estimator with this kernel takes."""
    try:
        takes = as_kernel(kernel).takes
    except ValueError:  # Tags are read before `fit`, which is where a bad kernel is reported.
        takes = "vectors"
    tags.input_tags.pairwise = takes == "matrix"
    tags.input_tags.positive_only = takes == "histograms"
    tags.input_tags.string = takes == "strings"
    tags.input_tags.sparse = takes != "strings"
    return tags
