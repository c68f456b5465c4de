"""Predicting from the training rows within a radius."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.neighbors.queries import RadiusQueries, check_radius
from kinlearn.neighbors.rules import Weights
from kinlearn.neighbors.voting import Classifier, Regressor, Voting
from kinlearn.search.index import NeighborIndex
from kinlearn.search.names import MetricLike
from kinlearn.search.neighborhoods import Neighborhoods


class _WithinRadius(RadiusQueries, Voting):
    _fitted_mark = "outputs_2d_"

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Keep the training rows and their targets. A weight of 2 counts a row twice."""
        rows, targets, weights = self._read_examples(X, y, sample_weight)
        check_radius(self.radius, np.size(self.radius))
        self._keep(rows, None if weights is None or weights.all() else np.flatnonzero(weights))
        self._keep_targets(targets, weights)
        self.outputs_2d_ = targets.ndim == 2
        return self

    def _voters(self, queries: Data | None, index: NeighborIndex) -> Iterator[Neighborhoods]:
        radii = check_radius(self.radius, index.n_rows if queries is None else queries.shape[0])
        for lists in index.within(queries, radii):
            yield lists.without_own() if queries is None else lists


class RadiusNeighborsRegressor(Regressor, _WithinRadius):
    """The mean target of the training rows within a radius. With none, it is NaN, with a warning.

    Parameters
    ----------
    radius : float, default=1.0
    weights : {"uniform", "distance"} or function, default="uniform"
        As for `MutualNeighborsRegressor`.
    algorithm, leaf_size, metric, p, metric_params, n_jobs, device
        As for `NearestNeighbors`.

    Examples
    --------
    >>> RadiusNeighborsRegressor(1.5).fit([[0], [1], [5]], [2, 4, 9]).predict([[0.5], [4]])
    array([3., 9.])
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def predict(self, X: Input) -> Floats:
        """Return the mean target within the radius. Given None, of each training row's others."""
        estimates = super().predict(X)
        if alone := np.isnan(estimates.reshape(len(estimates), -1)[:, 0]).sum():
            said = f"Queries with no training row within the radius get NaN: {alone:,} here."
            warnings.warn(said, stacklevel=2)
        return estimates


class RadiusNeighborsClassifier(Classifier, _WithinRadius):
    """The commonest class among the training rows within a radius.

    A tied vote goes to the class whose voters are nearer on average, then to the first.

    Parameters
    ----------
    radius, weights, algorithm, leaf_size, metric, p, metric_params, n_jobs, device
        As for `RadiusNeighborsRegressor`.
    outlier_label : label, list of labels or "most_frequent", optional
        The answer for a query with no row in range, which is otherwise a `ValueError`.

    Attributes
    ----------
    classes_ : ndarray, or a list of them for several outputs
    outlier_label_ : list or None
        A label for each output.

    Examples
    --------
    >>> model = RadiusNeighborsClassifier(outlier_label="?").fit([[0], [5]], ["a", "b"])
    >>> model.predict([[0.5], [3]])
    array(['a', '?'], dtype='<U1')
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights = "uniform",
        outlier_label: Any = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.outlier_label = outlier_label
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def _read_targets(self, y: Input, weights: Floats) -> Indices:
        codes, given = super()._read_targets(y, weights), self.outlier_label
        columns = codes.reshape(len(codes), -1).T
        self.outlier_label_: list[Any] | None = None
        if isinstance(given, str) and given == "most_frequent":
            counts = (np.bincount(own, weights) for own in columns)
            self.outlier_label_ = [
                own[n.argmax()] for own, n in zip(self._outputs, counts, strict=True)
            ]
        elif given is not None:
            labels = list(given) if np.ndim(given) else [given] * len(columns)
            if len(labels) != len(columns):
                raise ValueError(
                    f"outlier_label has {len(labels)} labels, but y has {len(columns)} outputs."
                )
            for label, classes in zip(labels, self._outputs, strict=True):
                if np.ndim(label) or np.append(classes, label).dtype.kind != classes.dtype.kind:
                    raise TypeError(
                        f"outlier_label must be one label like those of y, not {label!r}."
                    )
            self.outlier_label_ = labels
        return codes

    def _labels(self, output: int, codes: Indices) -> Labels:
        classes = self._outputs[output]
        if (codes < 0).any():
            classes = np.append(classes, self._outlier_label(output, codes < 0))
        labels: Labels = classes[codes]
        return labels

    def _completed(self, output: int, shares: Floats) -> Floats:
        if (alone := ~shares.any(axis=1)).any():
            label = self._outlier_label(output, alone)
            shares[alone] = is_label = self._outputs[output] == label
            if not is_label.any():
                said = f"outlier_label={label!r} is not a class, so such rows have no probability."
                warnings.warn(said, stacklevel=4)
        return shares

    def _outlier_label(self, output: int, alone: Input) -> Any:
        if self.outlier_label_ is None:
            raise ValueError(
                f"{alone.sum():,} of the queries have no training row within the radius (first on "
                f"row {alone.argmax()}). Widen the radius, or give an outlier_label."
            )
        return self.outlier_label_[output]
