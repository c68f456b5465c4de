"""What the linear models share: their rows, their scores, and starting from the last fit."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.checks import check_choice
from kinlearn.data.forms import dense_width
from kinlearn.data.inputs import check_rows, read_rows
from kinlearn.data.rows import as_dense, widened
from kinlearn.formulas import Vectors
from kinlearn.linear.training import PrimalModel
from kinlearn.solvers.primal import Design

_FLOAT32_FROM_SIZE = 2**21


class LinearModel(PrimalModel):
    coef_: Data

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix, which saves room if most of it has been set to 0."""
        check_is_fitted(self, "coef_")
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Undo `sparsify`."""
        check_is_fitted(self, "coef_")
        self.coef_ = as_dense(self.coef_)
        return self

    def _warm_weights(self) -> Floats | None:
        check_choice("warm_start", self.warm_start, (True, False))
        if not (self.warm_start and "coef_" in vars(self)):
            return None
        coef = np.atleast_2d(as_dense(self.coef_))
        weights = np.column_stack([coef, np.broadcast_to(self.intercept_, len(coef))])
        return weights if np.isfinite(weights).all() else None

    def _design(self, X: Input) -> Design:
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        rows = read_rows(self, X, "vectors", reset=True, float32=True)
        return Design(
            rows if self._suits_float32(rows) else widened(rows), bool(self.fit_intercept)
        )

    def _suits_float32(self, rows: Data) -> bool:
        """Large float32 rows are used as they are, unless `tol` or their range needs more."""
        is_large = (
            rows.dtype == np.float32 and dense_width(rows) and rows.size >= _FLOAT32_FROM_SIZE
        )
        return bool(is_large and self.tol >= 1e-5 and 1e-6 < max(rows.max(), -rows.min()) < 1e6)

    def _scores(self, X: Input) -> Floats:
        if "coef_" not in vars(self):
            check_is_fitted(self, "coef_")
        if "n_features_in_" in vars(self):
            rows = read_rows(self, X, "vectors", reset=False, float32=True)
        else:
            rows = check_rows(X, "vectors")  # The coefficients were set by hand.
        with np.errstate(over="ignore", invalid="ignore"):
            products = self._products(rows)
        if not np.isfinite(products).all():
            raise ValueError("X holds values so large that the model's scores overflow float64.")
        products += self.intercept_
        return products

    def _products(self, rows: Data) -> Floats:
        coef = self.coef_
        if not sparse.issparse(coef):
            coef = np.atleast_2d(np.asarray(coef, np.float64))
        if coef.shape[1] != rows.shape[1]:
            raise ValueError(f"X has {rows.shape[1]} features, but coef_ has {coef.shape[1]}.")
        if rows.dtype != np.float32:
            return as_dense(rows @ coef.T)
        # The back end computes in float64 without a wide copy of the rows.
        held = backend_for(self.n_jobs).hold(Vectors(np.ascontiguousarray(as_dense(coef)), "dot"))
        return held.sums(Terms.identity(np.zeros(coef.shape[0]))).exact(Vectors(rows, "dot")).T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
