"""What every neighbour estimator does: keep training rows, and list the nearest of them."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from kinlearn.backends import backend_for
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_choice, check_integer
from kinlearn.data.inputs import read_rows
from kinlearn.fitted import derived, forget_derived, forget_fit
from kinlearn.kernels import Kernel
from kinlearn.kernels.names import describe_input
from kinlearn.search.index import NeighborIndex
from kinlearn.search.names import ALGORITHMS, effective_metric, make_metric, rows_taken


class NeighborsBase(BaseEstimator):
    """A subclass's `fit` calls `_read_training`, then `_keep`, and sets `n_neighbors_` last."""

    n_neighbors: Any
    metric: str | Kernel
    p: float
    algorithm: str
    n_jobs: int | None
    n_neighbors_: int

    def kneighbors(
        self, X: Input = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Indices] | Indices:
        """Find exactly k training rows for each query, in order of (distance, index).

        Parameters
        ----------
        X : rows, optional
            The queries. By default the training rows, each left out of its own list.
        n_neighbors : int, optional
            By default, the estimator's own k.
        return_distance : bool, default=True

        Returns
        -------
        distances : ndarray of shape (queries, k)
            Only if `return_distance` is true.
        indices : ndarray of shape (queries, k)
        """
        distances, indices = self._nearest(X, n_neighbors)
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Input = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Data:
        """Return `kneighbors` as a CSR matrix of queries by training rows.

        Its entries are ones, or distances if `mode` is "distance".
        """
        check_choice("mode", mode, ("connectivity", "distance"))
        distances, indices = self._nearest(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(indices.size)
        offsets = np.arange(0, indices.size + 1, indices.shape[1])
        shape = len(indices), self.n_samples_fit_
        return sparse.csr_matrix((values, indices.ravel(), offsets), shape)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_neighbors_")

    def __sklearn_tags__(self) -> Tags:
        tags = describe_input(super().__sklearn_tags__(), self.metric)
        if tags.input_tags.pairwise:
            tags.input_tags.positive_only, tags.input_tags.sparse = True, False
        return tags

    def _read_training(self, X: Input) -> Data:
        """Forget any earlier fit, check the search's parameters, and return a copy of the rows."""
        forget_fit(self)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        self.effective_metric_, self.effective_metric_params_ = effective_metric(
            self.metric, self._asked_order()
        )
        rows = self._read(X, reset=True).copy()
        self.n_samples_fit_: int = rows.shape[0]
        if self._precomputed:
            if rows.shape[0] != rows.shape[1]:
                raise ValueError(f"Precomputed distances must be square, not {rows.shape}.")
            np.fill_diagonal(rows, 0)
        return rows

    def _asked_order(self) -> object:
        return self.p

    def _keep(self, rows: Data, kept: Indices | None = None) -> NeighborIndex:
        """Predict from these rows from now on, or only from those `kept`, which are in order."""
        forget_derived(self)
        self._kept = kept
        self._rows = rows if kept is None else self._against_kept(rows[kept])
        return self._index

    def _read_queries(self, X: Input) -> Data:
        self._require_fitted()
        return self._against_kept(self._read(X, reset=False))

    def _read(self, X: Input, *, reset: bool) -> Data:
        if X is None:
            raise ValueError(f"{type(self).__name__} needs rows here, but X is None.")
        if self._precomputed and sparse.issparse(X):
            raise ValueError("Precomputed distances must be dense: sparse input has gaps.")
        metric = self.effective_metric_
        float32 = isinstance(metric, str) and not self._precomputed
        rows = read_rows(self, X, rows_taken(metric), reset=reset, float32=float32)
        if self._precomputed and rows.min() < 0:
            raise ValueError("Negative values in data passed as precomputed distances.")
        return rows

    def _against_kept(self, rows: Data) -> Data:
        return rows[:, self._kept] if self._precomputed and self._kept is not None else rows

    def _as_given(self, indices: Indices) -> Indices:
        """Turn indices into the kept rows into indices into the rows given to `fit`."""
        if self._kept is None:
            return indices
        given = self._kept[indices]
        require_sound(((given >= 0) & (given < self.n_samples_fit_)).all())
        return given

    def _nearest(self, X: Input, n_neighbors: int | None) -> tuple[Floats, Indices]:
        self._require_fitted()
        k = self._k if n_neighbors is None else n_neighbors
        k = check_neighbor_count(k, self._rows.shape[0], itself=X is not None)
        distances, indices = self._index.nearest(None if X is None else self._read_queries(X), k)
        return distances, self._as_given(indices)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @property
    def _k(self) -> int:
        return self.n_neighbors_

    @property
    def _precomputed(self) -> bool:
        return self.effective_metric_ == "precomputed"

    @derived
    def _index(self) -> NeighborIndex:
        require_sound(self._rows.shape[0] <= self.n_samples_fit_)
        metric = make_metric(self.effective_metric_, self.effective_metric_params_, self._rows)
        return NeighborIndex(self._rows, metric, self.algorithm, backend_for(self.n_jobs))


class PlainBase(NeighborsBase):
    """The estimators that stand in for scikit-learn's, and so honour its further habits."""

    leaf_size: int
    metric_params: dict[str, Any] | None

    def _asked_order(self) -> object:
        check_integer("leaf_size", self.leaf_size, at_least=1)
        given = {} if self.metric_params is None else self.metric_params
        if not isinstance(given, Mapping) or any(
            name != "p" and value is not None for name, value in given.items()
        ):
            raise ValueError(f"metric_params can only give p, not {given!r:.80}.")
        return given.get("p", self.p)

    @property
    def _k(self) -> int:
        """Nothing fitted depends on k, so a new number takes effect without a new fit."""
        if not isinstance(self.n_neighbors, Integral):
            return self.n_neighbors_
        return check_integer("n_neighbors", self.n_neighbors, at_least=1)


def check_neighbor_count(k: object, n_rows: int, *, itself: bool = True) -> int:
    """Return `k` if that many rows exist; without `itself`, besides the row that asks."""
    k = check_integer("n_neighbors", k, at_least=1)
    if k > n_rows - (not itself):
        besides = "" if itself else ", and a row is not its own neighbour"
        raise ValueError(f"n_neighbors is {k:,}, but n_samples = {n_rows:,}{besides}.")
    return k


def require_sound(holds: bool | np.bool_) -> None:
    """Refuse state from an edited model file before it reaches SciPy, which trusts its indices."""
    if not holds:
        raise ValueError("This model is damaged: its arrays do not fit together.")


def require_symmetric(distances: Floats) -> None:
    """Refuse a precomputed matrix in which being mutual would have two meanings."""
    tolerance = 1e-6 * distances.max()
    for top in range(0, len(distances), 64):
        band = slice(top, top + 64)
        if np.abs(distances[band] - distances[:, band].T).max() > tolerance:
            raise ValueError("Precomputed distances must be symmetric for mutual neighbours.")
