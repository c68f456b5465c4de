"""The matrix of a linear model. Dense and sparse rows differ here, and nowhere in the solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import BLOCK, as_dense, column_squares, row_blocks
from kinlearn.data.scaling import far_origin
from kinlearn.stopping import Deadline

# From this share of stored entries, dense rows are quicker, and at most twice the size.
DENSE_FROM = 1 / 3


@dataclass(frozen=True)
class Design:
    """Rows of numbers, followed by a column that is implied: ones, or zeros for no intercept.

    Weights have a row for each output, with the intercept last. Scores have a row for each output
    and a column for each row of the design. Dense rows may be float32; results are float64.
    """

    rows: Data
    intercept: bool = True

    @property
    def width(self) -> int:
        return int(self.rows.shape[1]) + 1

    @property
    def penalty(self) -> Floats:
        """One for each weight that is penalised, and zero for the intercept."""
        return np.append(np.ones(self.width - 1), 0.0 if self.intercept else 1.0)

    @cached_property
    def magnitudes(self) -> Floats:
        """The root mean square of each column, in a sample of the rows."""
        sample = self._sample()
        even = np.full((1, sample.shape[0]), 1 / sample.shape[0])
        return np.sqrt(Design(sample).diagonal(even)).ravel()

    @property
    def pass_cost(self) -> float:
        """About how many nanoseconds one product with a vector takes."""
        return float(self.rows.size) * (1.5 if self.is_sparse else 0.5)

    def origin(self) -> Floats:
        """Return the shift of the columns that the intercept can make up for."""
        return self._cast(self.intercept * far_origin(self.rows))

    def part(self, ids: Indices) -> tuple[Self, Indices | slice]:
        """Return a design of some rows, and the weights that it has: those that the rows touch."""
        rows = self.rows[ids]
        if not self.is_sparse:
            return replace(self, rows=rows), slice(None)
        touched = np.zeros(self.width, bool)
        # The first column stands in if the rows are empty.
        touched[rows.indices] = touched[0] = touched[-1] = True
        columns = np.flatnonzero(touched)
        return replace(self, rows=rows[:, columns[:-1]]), columns

    def part_pays(self, n_rows: int) -> bool:
        """Tell whether a few products with this many rows are worth a copy of them."""
        return bool((2 if self._short_columns else 6) * n_rows <= self.rows.shape[0])

    def tidied(self) -> tuple[Self, Indices | slice]:
        """Return the form with the quickest products, and the weights that it has."""
        if self.is_sparse and self.rows.size >= DENSE_FROM * np.prod(self.rows.shape):
            return replace(self, rows=self.rows.toarray()), slice(None)
        if self._short_columns:
            return self.part(np.arange(self.rows.shape[0]))
        return self, slice(None)

    def scores(self, weights: Floats) -> Floats:
        coef = self._cast(weights[:, :-1])
        scores = (self.rows @ coef.T).T if self.is_sparse else coef @ self.rows.T
        return np.ascontiguousarray(scores + self.intercept * weights[:, -1:])

    def combine(self, factors: Floats) -> Floats:
        """Return the sum of the rows, each times its factor: the transpose of `scores`."""
        if self.is_sparse:
            sums = (self._columns @ factors.T).T
        elif self.rows.dtype == np.float64:
            sums = factors @ self.rows
        else:
            # Float32 cannot carry a sum over all the rows.
            sums = np.zeros((len(factors), self.width - 1))
            for block in row_blocks(self.rows):
                sums += self._cast(factors[:, block]) @ self.rows[block]
        return np.column_stack([sums, self.intercept * factors.sum(axis=1)])

    def diagonal(self, weights: Floats) -> Floats:
        """Return the diagonal of `gram`, once for each row of weights."""
        squares = column_squares(self.rows, weights)
        return np.column_stack([squares, self.intercept * weights.sum(axis=1)])

    def gram(self, ids: Indices, weights: Floats, deadline: Deadline) -> Floats | None:
        """Return the weighted sum of some rows' outer products, or None if time runs out."""
        gram = np.zeros((self.width, self.width))
        length = max(1024, BLOCK // self.width)
        for start in range(0, len(ids), length):
            if start and deadline.passed():
                return None
            roots = np.sqrt(weights[start : start + length, None])
            block = np.empty((len(roots), self.width))
            np.multiply(as_dense(self.rows[ids[start : start + length]]), roots, out=block[:, :-1])
            block[:, -1:] = self.intercept * roots
            gram += block.T @ block
        return gram

    def row_products(self, deadline: Deadline) -> Floats | None:
        """Return the dot product of every two rows as given, or None if time runs out."""
        n_rows, n_columns = self.rows.shape
        products = np.zeros((n_rows, n_rows))
        for block in gen_batches(
            n_columns, max(1024, 4 * BLOCK * n_columns // (self.rows.size + 1))
        ):
            if block.start and deadline.passed():
                return None
            columns = self.rows[:, block]
            products += safe_sparse_dot(columns, columns.T, dense_output=True)
        return products

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.rows, np.ndarray)

    @property
    def _short_columns(self) -> bool:
        """As in text, where sums of weights take longer than products with the rows."""
        return self.is_sparse and bool(20 * self.width > self.rows.size)

    @cached_property
    def _columns(self) -> Data:
        """SciPy would transpose for every product, which takes longer than a small product."""
        return self.rows.T

    def _sample(self) -> Data:
        n_rows = self.rows.shape[0]
        return self.rows[:: 1 + min(n_rows // 1000, self.rows.size // BLOCK)]

    def _cast(self, values: Floats) -> Floats:
        return values.astype(self.rows.dtype, copy=False)
