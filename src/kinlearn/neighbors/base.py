"""What every neighbour estimator does: keep training rows, and list those near a query."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils import Tags

from kinlearn.backends import backend_for, predicting_backend
from kinlearn.data.arrays import Data, Indices, Input
from kinlearn.data.checks import check_choice, check_integer
from kinlearn.data.inputs import read_rows
from kinlearn.fitted import derived, forget_derived, forget_fit
from kinlearn.kernels import Kernel
from kinlearn.kernels.names import describe_input
from kinlearn.search.index import NeighborIndex
from kinlearn.search.names import ALGORITHMS, MetricLike, effective_metric, make_metric, rows_taken


class NeighborsBase(BaseEstimator):
    """A subclass's `fit` calls `_read_training`, then `_keep`, and sets its `_fitted_mark` last."""

    metric: MetricLike
    p: float
    metric_params: dict[str, Any] | None
    algorithm: str
    n_jobs: int | None
    device: str

    _fitted_mark = "n_neighbors_"

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_mark in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = describe_input(
            super().__sklearn_tags__(), self.metric if isinstance(self.metric, Kernel) else "rbf"
        )
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        if self.metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags

    def _read_training(self, X: Input) -> Data:
        """Forget any earlier fit, check the search's parameters, and return a copy of the rows."""
        X = _rows_of(X)
        forget_fit(self)
        backend_for(self.n_jobs, self.device)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_integer("leaf_size", getattr(self, "leaf_size", 1), at_least=1)
        self.effective_metric_, self.effective_metric_params_ = effective_metric(
            self.metric, self.p, self.metric_params
        )
        rows = self._read(X, reset=True).copy()
        self.n_samples_fit_: int = rows.shape[0]
        return _with_zero_diagonal(rows) if self._precomputed else rows

    def _keep(self, rows: Data, kept: Indices | None = None) -> NeighborIndex:
        """Predict from these rows from now on, or only from those `kept`, which are in order."""
        forget_derived(self)
        self._kept = kept
        self._rows = rows if kept is None else self._against_kept(rows[kept])
        if self.device != "cpu":
            self._index.prepare()  # What the device cannot search is refused now.
        return self._index

    def _read_queries(self, X: Input) -> Data:
        self._require_fitted()
        return self._against_kept(self._read(X, reset=False))

    def _queries_or_own(self, X: Input) -> tuple[Data | None, int]:
        """Return the queries, or None for the training rows themselves, and their number."""
        if X is None:
            return None, self._all_rows().shape[0]
        queries = self._read_queries(X)
        return queries, queries.shape[0]

    def _all_rows(self) -> Data:
        self._require_fitted()
        if self._kept is not None:
            raise ValueError(
                "This needs every training row, but the model left some out, for their weight of 0 "
                "or by DataSplit(refit=False). Pass the rows themselves."
            )
        return self._rows

    def _read(self, X: Input, *, reset: bool) -> Data:
        if X is None:
            raise ValueError(f"{type(self).__name__} needs rows here, but X is None.")
        metric = self.effective_metric_
        float32 = isinstance(metric, str) and not self._precomputed
        return read_rows(self, X, rows_taken(metric), reset=reset, float32=float32)

    def _against_kept(self, rows: Data) -> Data:
        return rows[:, self._kept] if self._precomputed and self._kept is not None else rows

    def _as_given(self, indices: Indices) -> Indices:
        """Turn indices into the kept rows into indices into the rows given to `fit`."""
        if self._kept is None:
            return indices
        given = self._kept[indices]
        require_sound(((given >= 0) & (given < self.n_samples_fit_)).all())
        return given

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @property
    def _precomputed(self) -> bool:
        return self.effective_metric_ == "precomputed"

    @derived
    def _index(self) -> NeighborIndex:
        require_sound(self._rows.shape[0] <= self.n_samples_fit_)
        metric = make_metric(self.effective_metric_, self.effective_metric_params_, self._rows)
        backend = predicting_backend(self.n_jobs, self.device)
        return NeighborIndex(self._rows, metric, self.algorithm, backend)


def require_sound(holds: bool | np.bool_) -> None:
    """Refuse state from an edited model file before it reaches SciPy, which trusts its indices."""
    if not holds:
        raise ValueError("This model is damaged: its arrays do not fit together.")


def require_symmetric(distances: Data) -> None:
    """Refuse a precomputed matrix in which being mutual would have two meanings.

    Sparse ones list only each row's nearest, which need not list it back.
    """
    if sparse.issparse(distances):
        return
    tolerance = 1e-6 * distances.max()
    for top in range(0, len(distances), 64):
        band = slice(top, top + 64)
        if np.abs(distances[band] - distances[:, band].T).max() > tolerance:
            raise ValueError("Precomputed distances must be symmetric for mutual neighbours.")


def _rows_of(X: Input) -> Input:
    """Return the rows that a fitted search holds, or else `X` itself."""
    if isinstance(X, NeighborsBase):
        return X._all_rows()
    return np.asarray(X.data) if isinstance(X, BallTree | KDTree) else getattr(X, "_fit_X", X)


def _with_zero_diagonal(distances: Data) -> Data:
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"Precomputed distances must be square, not {distances.shape}.")
    if not sparse.issparse(distances):
        np.fill_diagonal(distances, 0)
        return distances
    entries, every = distances.tocoo(), np.arange(distances.shape[0])
    values = np.append(entries.data * (entries.row != entries.col), np.zeros(len(every)))
    places = np.append(entries.row, every), np.append(entries.col, every)
    return sparse.csr_array((values, places), distances.shape)
