"""The features whose dot product is a linear or a polynomial kernel."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import BLOCK, as_contiguous, widened
from kinlearn.kernels.base import Kernel, Scaled
from kinlearn.kernels.dots import Linear, Polynomial


@dataclass(frozen=True)
class Monomials:
    """The expansion of (scale a·b + shift) ^ degree into products of a row's columns."""

    scale: float = 1.0
    shift: float = 0.0
    degree: int = 1

    @classmethod
    def of(cls, kernel: Kernel) -> "Monomials | None":
        """Return the features of a resolved kernel, if it has finitely many."""
        if type(kernel) is Linear:
            return cls()
        if type(kernel) is Polynomial and kernel.degree and kernel.coef0 >= 0:
            return cls(float(kernel.gamma), kernel.coef0, kernel.degree)
        if type(kernel) is Scaled and (inner := cls.of(kernel.kernel)):
            root = kernel.factor ** (1 / inner.degree)
            return cls(root * inner.scale, root * inner.shift, inner.degree)
        return None

    @property
    def are_columns(self) -> bool:
        """Whether the features are the columns themselves, but for one factor."""
        return self.degree == 1 and not self.shift

    def count(self, n_columns: int) -> int:
        return math.comb(n_columns + bool(self.shift) + self.degree - 1, self.degree)

    def kernel_value(self, dots: Floats) -> Floats:
        values: Floats = (self.scale * dots + self.shift) ** self.degree
        return values

    def __call__(self, X: Data) -> Data:
        """Return each row's features."""
        if self.are_columns:
            return widened(X) if self.scale == 1 else math.sqrt(self.scale) * widened(X)
        columns, factors = self.terms(X.shape[1])
        padded = np.column_stack([as_contiguous(X), np.ones(X.shape[0])])
        features = factors * padded[:, columns[0]]
        for more in columns[1:]:
            features *= padded[:, more]
        return features

    def times(self, X: Data, coef: Floats) -> Floats:
        """Return features @ coef, making the features of a few rows at a time."""
        step = X.shape[0] if self.are_columns else 1 + BLOCK // len(coef)
        return np.vstack([self(X[band]) @ coef for band in gen_batches(X.shape[0], step)])

    def terms(self, n_columns: int) -> tuple[Indices, Floats]:
        """Return the columns that each feature multiplies, as degree by features, and its factor.

        The column after the last stands for 1.
        """
        columns, counts = _multisets(n_columns + bool(self.shift), self.degree)
        squares = np.where(columns < n_columns, self.scale, self.shift).prod(axis=0)
        return columns, np.sqrt(counts * squares)


@lru_cache(maxsize=4)
def _multisets(n: int, size: int) -> tuple[Indices, Floats]:
    """Return each multiset of this size as a column, and the number of its orderings."""
    sets = list(combinations_with_replacement(range(n), size))
    repeats = (math.prod(map(math.factorial, Counter(each).values())) for each in sets)
    return np.array(sets).T, np.array([math.factorial(size) / each for each in repeats])
