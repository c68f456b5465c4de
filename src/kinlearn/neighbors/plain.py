"""The k-nearest-neighbour estimators, with scikit-learn's parameters and defaults."""

from typing import Any

from kinlearn.kernels import Kernel
from kinlearn.neighbors.base import PlainBase
from kinlearn.neighbors.predictors import Classifier, Predictor, Regressor
from kinlearn.neighbors.rules import Weights
from kinlearn.neighbors.selection import DataSplit


class _Plain(PlainBase, Predictor):
    def __init__(
        self,
        n_neighbors: int | str | DataSplit = 5,
        *,
        max_neighbors: int | None = None,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str | Kernel = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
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


class KNeighborsRegressor(Regressor, _Plain):
    """The mean target of the training rows that fewer than k others are strictly closer than.

    Unlike in scikit-learn, every row tied at the k-th distance counts, so no prediction depends on
    the order of the rows.

    Parameters
    ----------
    n_neighbors : int, "auto" or DataSplit, default=5
    max_neighbors, weights, random_state
        As for `MutualNeighborsRegressor`.
    algorithm, leaf_size, p, metric, metric_params, n_jobs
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
    """The commonest class among the rows that fewer than k others are strictly closer than.

    Every row tied at the k-th distance votes. A tied vote goes to the class whose voters are
    nearer on average, then to the first in `classes_`. It has the parameters and attributes of
    `KNeighborsRegressor`, and `classes_`.

    Examples
    --------
    >>> KNeighborsClassifier(2).fit([[0], [1]], ["a", "b"]).predict([[0.9]])
    array(['b'], dtype='<U1')
    """
