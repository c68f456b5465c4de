"""The k-nearest-neighbour estimators, with scikit-learn's parameters and defaults."""

from typing import Any

from kinlearn.data.targets import ClassWeight
from kinlearn.neighbors.predictors import Predictor
from kinlearn.neighbors.rules import Weights
from kinlearn.neighbors.selection import DataSplit
from kinlearn.neighbors.voting import Classifier, Regressor
from kinlearn.search.names import MetricLike


class _Plain(Predictor):
    def __init__(
        self,
        n_neighbors: int | str | DataSplit = 5,
        *,
        max_neighbors: int | None = None,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: MetricLike = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_neighbors = max_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.device = device


class KNeighborsRegressor(Regressor, _Plain):
    """The mean target of the k nearest training rows.

    Unlike in scikit-learn, every row tied at the k-th distance counts, so no prediction depends on
    the order of the rows.

    Parameters
    ----------
    n_neighbors : int, "auto" or DataSplit, default=5
    max_neighbors, weights, random_state
        As for `MutualNeighborsRegressor`.
    algorithm, leaf_size, p, metric, metric_params, n_jobs, device
        As for `NearestNeighbors`.

    Attributes
    ----------
    n_neighbors_, selection_errors_
        As for `MutualNeighborsRegressor`.

    Examples
    --------
    >>> KNeighborsRegressor(1).fit([[-1], [1]], [0, 10]).predict([[0], [0.5]])
    array([ 5., 10.])
    """


class KNeighborsClassifier(Classifier, _Plain):
    """The commonest class among the k nearest training rows.

    Every row tied at the k-th distance votes. A tied vote goes to the class whose voters are
    nearer on average, then to the first in `classes_`. It has the parameters and attributes of
    `KNeighborsRegressor`, and `classes_`. `class_weight` multiplies the votes of each class in
    `predict`. `y` may have several columns.

    Examples
    --------
    >>> KNeighborsClassifier(2).fit([[0], [1]], ["a", "b"]).predict([[0.9]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        n_neighbors: int | str | DataSplit = 5,
        *,
        max_neighbors: int | None = None,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: MetricLike = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        device: str = "cpu",
        class_weight: ClassWeight = None,
    ) -> None:
        super().__init__(
            n_neighbors,
            max_neighbors=max_neighbors,
            weights=weights,
            algorithm=algorithm,
            leaf_size=leaf_size,
            p=p,
            metric=metric,
            metric_params=metric_params,
            n_jobs=n_jobs,
            random_state=random_state,
            device=device,
        )
        self.class_weight = class_weight
