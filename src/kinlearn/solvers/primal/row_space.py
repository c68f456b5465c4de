"""Rows with more columns than there are rows, in as few columns as their span needs."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from kinlearn.data.arrays import Floats
from kinlearn.solvers.primal.design import Design
from kinlearn.stopping import Deadline


class RowSpace:
    """Wide rows in an orthonormal basis of their own span, which is where the optimum lies."""

    def __init__(self, design: Design, products: Floats | None = None) -> None:
        products = design.row_products(Deadline()) if products is None else products
        factor, pivots, rank, _ = lapack.dpstrf(products, lower=True)
        coordinates = np.tril(factor)[:, :rank]
        self.wide = design
        self.spanning = pivots[:rank] - 1
        self.triangle = coordinates[:rank]
        self.reduced = replace(design, rows=coordinates[np.argsort(pivots)])

    @staticmethod
    def pays(design: Design) -> bool:
        n_rows, n_columns = design.rows.shape
        smaller = n_rows <= 500 or n_rows**2 < design.rows.size
        return bool(n_rows < min(n_columns, 3000) and smaller)

    def widen(self, weights: Floats) -> Floats:
        factors = np.zeros((len(weights), self.wide.rows.shape[0]))
        if len(self.spanning):
            factors[:, self.spanning] = solve_triangular(self.triangle.T, weights[:, :-1].T).T
        return np.column_stack([self.wide.combine(factors)[:, :-1], weights[:, -1]])
