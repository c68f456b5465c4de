"""The local outlier factor (Breunig and others, 2000)."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if

from kinlearn.data.arrays import Floats, Indices, Input
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.neighbors.queries import CountQueries
from kinlearn.search.names import MetricLike

# It keeps the density of repeated rows finite, at the value that scikit-learn gives it.
_LEAST_REACH = 1e-10
# On rows of a tiny scale that would drown the distances, so it is at most this share of them.
_LEAST_SHARE = 1e-6


def _judges_new_rows(model: Any) -> bool:
    if not model.novelty:
        raise AttributeError("New rows need novelty=True. For the training rows, use fit_predict.")
    return True


def _judges_its_own(model: Any) -> bool:
    if model.novelty:
        raise AttributeError("With novelty=True, use fit and then predict.")
    return True


class LocalOutlierFactor(OutlierMixin, CountQueries):
    """Finds rows that are less densely surrounded than their neighbours are.

    A row reaches a neighbour at their distance, or at that of the neighbour's own k-th neighbour if
    that is more. Its density is 1 / its mean reach. Its factor is its neighbours' mean density over
    its own.

    Parameters
    ----------
    n_neighbors : int, default=20
    contamination : "auto" or float, default="auto"
        The share of the training rows that are outliers, up to 0.5. "auto" cuts at a factor of 1.5.
    novelty : bool, default=False
        Whether to judge new rows, by `predict`, in place of the training rows, by `fit_predict`.
    algorithm, leaf_size, metric, p, metric_params, n_jobs, device
        As for `NearestNeighbors`.

    Attributes
    ----------
    negative_outlier_factor_ : ndarray
    offset_ : float
    n_neighbors_ : int

    Examples
    --------
    >>> LocalOutlierFactor(2).fit_predict([[0], [1], [2], [50]])
    array([ 1,  1,  1, -1])
    """

    _least_reach = _LEAST_REACH

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        contamination: float | str = "auto",
        novelty: bool = False,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.contamination = contamination
        self.novelty = novelty
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Input, y: Input = None) -> Self:
        """Find the factor of each training row. `y` is ignored."""
        k = check_integer("n_neighbors", self.n_neighbors, at_least=1)
        check_choice("novelty", self.novelty, (True, False))
        if self.contamination != "auto":
            check_number("contamination", self.contamination, above=0, at_most=0.5)
        index = self._keep(self._read_training(X))
        if index.n_rows < 2:
            raise ValueError("LocalOutlierFactor needs at least 2 rows, but n_samples = 1.")
        if k > index.n_rows:
            said = f"n_neighbors is {k:,}, but a row has only {index.n_rows - 1:,} others to use."
            warnings.warn(said, stacklevel=2)
        distances, indices = index.nearest(None, k := min(k, index.n_rows - 1))
        self._radii = distances[:, -1].copy()
        typical = np.median(self._radii[self._radii > 0]) if self._radii.any() else 1.0
        self._least_reach = min(_LEAST_REACH, _LEAST_SHARE * float(typical))
        self._densities = self._densities_at(distances, indices)
        factors = self._densities[indices].mean(axis=1) / self._densities
        is_repeated = self._radii == 0
        # Any new row may lie near a repeated one, but of the training rows it is known which do.
        if is_repeated.any() if self.novelty else is_repeated[indices[~is_repeated]].any():
            said = "Some row is repeated more than n_neighbors times, which makes the factors near "
            warnings.warn(f"{said}it huge. Raise n_neighbors, or drop the repeats.", stacklevel=2)
        self.negative_outlier_factor_ = -factors
        is_auto = self.contamination == "auto"
        self.offset_ = -1.5 if is_auto else float(np.quantile(-factors, float(self.contamination)))
        self.n_neighbors_ = k
        return self

    @available_if(_judges_its_own)  # type: ignore[untyped-decorator]
    def fit_predict(self, X: Input, y: Input = None) -> Indices:
        """Return -1 for each training row that is an outlier, and 1 for any other."""
        return np.where(self.fit(X).negative_outlier_factor_ < self.offset_, -1, 1)

    @available_if(_judges_new_rows)  # type: ignore[untyped-decorator]
    def predict(self, X: Input = None) -> Indices:
        """Return -1 for an outlier and 1 for any other row. Given None, for the training rows."""
        self._require_fitted()
        scores = self.negative_outlier_factor_ if X is None else self.score_samples(X)
        return np.where(scores < self.offset_, -1, 1)

    @available_if(_judges_new_rows)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Input) -> Floats:
        """Return `score_samples` less `offset_`, which is negative for an outlier."""
        scores: Floats = self.score_samples(X) - self.offset_
        return scores

    @available_if(_judges_new_rows)  # type: ignore[untyped-decorator]
    def score_samples(self, X: Input) -> Floats:
        """Return minus the factor of each new row."""
        distances, indices = self._nearest(X, None)
        around = self._densities[indices].mean(axis=1)
        scores: Floats = -around / self._densities_at(distances, indices)
        return scores

    def _densities_at(self, distances: Floats, indices: Indices) -> Floats:
        reaches: Floats = np.maximum(distances, self._radii[indices]).mean(axis=1)
        return 1 / (reaches + self._least_reach)

    @property
    def _k(self) -> int:
        return self.n_neighbors_
