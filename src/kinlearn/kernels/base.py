"""What every kernel is, and the sums, products and multiples of kernels."""

import copy
from abc import ABC, abstractmethod
from numbers import Real
from typing import ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.checks import check_number
from kinlearn.data.inputs import Takes, check_rows
from kinlearn.formulas import Combined, Encoder, times
from kinlearn.matrices import values_of
from kinlearn.resources import require_memory


class Kernel(BaseEstimator, ABC):
    """A similarity between rows. A subclass must define only `encoder`.

    Kernels follow scikit-learn's parameter protocol, and combine with `+` and `*`.
    """

    @property
    def takes(self) -> Takes:
        """The kind of row that this kernel compares."""
        return "vectors"

    @property
    def gives_metric(self) -> bool:
        """Whether sqrt(K(a, a) + K(b, b) - 2 K(a, b)) is a distance."""
        return True

    @property
    def takes_float32(self) -> bool:
        """Whether it only puts rows in a formula, so that they need not be widened for it."""
        return False

    @property
    def calls_python(self) -> bool:
        """Whether its values come from a function, which only one thread may call."""
        return False

    @abstractmethod
    def encoder(self, reference: Data) -> Encoder:
        """Return what turns `reference`, and any rows to be compared with it, into a formula.

        It is called on a resolved kernel. What it learns comes from `reference` alone, so that no
        query can affect another.
        """

    def resolved(self, X: Data, weights: Floats) -> Self:
        """Check the parameters, and return a copy with those that follow the data made numbers."""
        return copy.copy(self)

    def definite(self) -> "Kernel":
        """Return the positive definite form of a kernel that is only conditionally so."""
        return self

    def __call__(self, A: Input, B: Input = None, *, n_jobs: int | None = None) -> Floats:
        """Return the matrix of K(a, b), or of `A` against itself.

        `gamma="scale"` follows `B` where it is given.
        """
        left = check_rows(A, self.takes)
        right = left if B is None else check_rows(B, self.takes)
        if left.shape[1:] != right.shape[1:]:
            raise ValueError(f"A has shape {left.shape} and B {right.shape}: the widths differ.")
        shape = left.shape[0], right.shape[0]
        require_memory(8 * shape[0] * shape[1], f"A {shape[0]:,} x {shape[1]:,} kernel matrix")
        encode = self.resolved(right, np.ones(shape[1])).encoder(right)
        return values_of(encode(right), None if B is None else encode(left), n_jobs)

    def __add__(self, other: object) -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            return Product(self, other)
        return Scaled(self, other) if isinstance(other, Real) else NotImplemented

    __rmul__ = __mul__


class Scaled(Kernel):
    """K(a, b) = factor * kernel(a, b). Written `factor * kernel`.

    Parameters
    ----------
    kernel : Kernel
    factor : float
        Positive.

    Examples
    --------
    >>> from kinlearn.kernels import Linear
    >>> (3 * Linear())([[2.0]])
    array([[12.]])
    """

    def __init__(self, kernel: Kernel, factor: float) -> None:
        self.kernel = kernel
        self.factor = factor

    @property
    def takes(self) -> Takes:
        return _checked(self.kernel).takes

    @property
    def gives_metric(self) -> bool:
        return self.kernel.gives_metric

    @property
    def takes_float32(self) -> bool:
        return self.kernel.takes_float32

    @property
    def calls_python(self) -> bool:
        return self.kernel.calls_python

    def resolved(self, X: Data, weights: Floats) -> Self:
        factor = check_number("A kernel's factor", self.factor, above=0)
        return type(self)(self.kernel.resolved(X, weights), factor)

    def definite(self) -> Kernel:
        return Scaled(self.kernel.definite(), self.factor)

    def encoder(self, reference: Data) -> Encoder:
        encode = self.kernel.encoder(reference)
        return lambda X: times(self.factor, encode(X))


class _Pair(Kernel):
    _combination: ClassVar[Literal["sum", "product"]]

    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left = left
        self.right = right

    @property
    def takes(self) -> Takes:
        kinds = {_checked(self.left).takes, _checked(self.right).takes}
        if len(kinds) > 1:
            kinds.discard("anything")
        if kinds == {"vectors", "histograms"}:
            return "histograms"
        if len(kinds) > 1:
            raise ValueError(f"Kernels on {' and on '.join(sorted(kinds))} cannot be combined.")
        return kinds.pop()

    @property
    def gives_metric(self) -> bool:
        return self.left.gives_metric and self.right.gives_metric

    @property
    def takes_float32(self) -> bool:
        return self.left.takes_float32 and self.right.takes_float32

    @property
    def calls_python(self) -> bool:
        return self.left.calls_python or self.right.calls_python

    def resolved(self, X: Data, weights: Floats) -> Self:
        return type(self)(self.left.resolved(X, weights), self.right.resolved(X, weights))

    def definite(self) -> "_Pair":
        return type(self)(self.left.definite(), self.right.definite())

    def encoder(self, reference: Data) -> Encoder:
        left, right = self.left.encoder(reference), self.right.encoder(reference)
        return lambda X: Combined(left(X), right(X), self._combination)


class Sum(_Pair):
    """K(a, b) = left(a, b) + right(a, b). Written `left + right`.

    Examples
    --------
    >>> from kinlearn.kernels import Gaussian, Linear
    >>> (Gaussian(gamma=1) + 0.5 * Linear())([[2.0]])
    array([[3.]])
    """

    _combination = "sum"


class Product(_Pair):
    """K(a, b) = left(a, b) * right(a, b), each in its definite form. Written `left * right`.

    Examples
    --------
    >>> from kinlearn.kernels import Linear
    >>> (Linear() * Linear())([[2.0]])
    array([[16.]])
    """

    _combination = "product"

    def encoder(self, reference: Data) -> Encoder:
        return _Pair.encoder(self.definite(), reference)


def _checked(part: object) -> Kernel:
    if not isinstance(part, Kernel) or part.takes == "matrix":
        raise ValueError(f"Only kernel objects can be combined, not {part!r}.")
    return part
