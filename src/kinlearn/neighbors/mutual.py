"""The mutual-neighbour estimators."""

from typing import Any, ClassVar

import numpy as np

from kinlearn.data.arrays import Data, Input
from kinlearn.data.checks import check_choice
from kinlearn.data.targets import ClassWeight
from kinlearn.neighbors.links import check_room
from kinlearn.neighbors.predictors import Predictor
from kinlearn.neighbors.rules import Rule, Weights, are_mutual
from kinlearn.neighbors.selection import DataSplit
from kinlearn.neighbors.voting import Classifier, Regressor
from kinlearn.search.names import MetricLike


class _Mutual(Predictor):
    _on_empty_choices: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        n_neighbors: int | str | DataSplit = "auto",
        *,
        max_neighbors: int | None = None,
        on_empty: str = "knn",
        weights: Weights = "uniform",
        metric: MetricLike = "euclidean",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_neighbors = max_neighbors
        self.on_empty = on_empty
        self.weights = weights
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.device = device

    def mutual_neighbors(self, X: Input) -> Data:
        """Return the mutual neighbours of each query.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, training rows)
            A 1 for each mutual neighbour. A query that has none has an empty row, whatever
            `on_empty` says; `neighbor_weights` shows what its prediction fell back on.
        """
        queries = self._read_queries(X)
        check_room(queries.shape[0], self.n_neighbors_)
        batches = self._index.neighborhoods(queries, self.n_neighbors_)
        mutual = (lists.keep_entries(are_mutual(lists, self._group_radii)) for lists in batches)
        return self._link(queries, ((lists, np.ones(len(lists.groups))) for lists in mutual))

    def _rule(self) -> Rule:
        check_choice("on_empty", self.on_empty, self._on_empty_choices)
        return Rule(super()._rule().weights, mutual=True, on_empty=self.on_empty)


class MutualNeighborsRegressor(Regressor, _Mutual):
    """The mean target of a query's mutual nearest neighbours.

    A training row is among the k nearest of x when fewer than k training rows are strictly closer
    to x. It is mutual when, in addition, fewer than k other training rows are strictly closer to
    it than x is. Distance a is strictly closer than b when a < b (1 - 1e-10), so ties all count.

    Parameters
    ----------
    n_neighbors : int, "auto" or DataSplit, default="auto"
        "auto" takes the smallest k with the least leave-one-out squared error.
    max_neighbors : int, optional
        The largest k tried. By default it starts at 32, or from 2,000 rows where a sample
        suggests, and doubles, up to 1,024, while the best k is in the upper half and the last
        doubling lowered the error by 0.1%. Where rows x k would then pass 512 MB, a sample of the
        rows is scored.
    on_empty : {"knn", "zero", "nan"}, default="knn"
        The answer for a query with no mutual neighbour: the plain k nearest, 0 as in the paper, or
        NaN. While k is chosen, "nan" is scored as "knn".
    weights : {"uniform", "distance"} or function, default="uniform"
        "distance" weighs by 1 / distance, and neighbours at distance 0 share all the weight. A
        function turns a matrix of distances, a row for each query, into one of weights. Identical
        training rows share a column. It needs a number as `n_neighbors`.
    metric : str, Kernel or callable, default="euclidean"
    p, metric_params, algorithm, n_jobs, device
        These and `metric` are as for `NearestNeighbors`.
    random_state : int or RandomState, optional
        Seeds the shuffle of `DataSplit`, and the sample scored on large data, which by default is
        the same each time.

    Attributes
    ----------
    n_neighbors_ : int
        The k in use.
    selection_errors_ : ndarray
        Where k was chosen, entry k - 1 is the mean squared error of k, over rows and targets.
    radii_ : ndarray
        Each training row's distance to its k-th nearest other row. For a kernel that ranks by an
        underlying distance, such as `Gaussian`, it is that distance.

    References
    ----------
    A. Guyader and N. Hengartner, "On the Mutual Nearest Neighbors Estimate in Regression",
    Journal of Machine Learning Research 14, 2013.

    Examples
    --------
    The two nearest to 6 are 10 and 1, but 1 has two nearer rows of its own.

    >>> X, y = [[0], [0.5], [1], [10]], [1, 1, 1, 7]
    >>> MutualNeighborsRegressor(n_neighbors=2).fit(X, y).predict([[6]])
    array([7.])
    """

    _on_empty_choices = ("knn", "zero", "nan")


class MutualNeighborsClassifier(Classifier, _Mutual):
    """The commonest class among a query's mutual nearest neighbours.

    A tied vote goes to the class whose voters are nearer on average, then to the first in
    `classes_`. It has the parameters and attributes of `MutualNeighborsRegressor`, and `classes_`.
    `on_empty` can only be "knn", and k is chosen by the squared error of class indicators.
    `class_weight` multiplies the votes of each class in `predict`. `y` may have several columns.

    Examples
    --------
    >>> X, y = [[0], [0.4], [0.7], [1], [10]], ["a", "a", "a", "a", "b"]
    >>> MutualNeighborsClassifier(n_neighbors=3).fit(X, y).predict([[5.6]])
    array(['b'], dtype='<U1')
    """

    _on_empty_choices = ("knn",)

    def __init__(
        self,
        n_neighbors: int | str | DataSplit = "auto",
        *,
        max_neighbors: int | None = None,
        on_empty: str = "knn",
        weights: Weights = "uniform",
        metric: MetricLike = "euclidean",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        device: str = "cpu",
        class_weight: ClassWeight = None,
    ) -> None:
        super().__init__(
            n_neighbors,
            max_neighbors=max_neighbors,
            on_empty=on_empty,
            weights=weights,
            metric=metric,
            p=p,
            metric_params=metric_params,
            algorithm=algorithm,
            n_jobs=n_jobs,
            random_state=random_state,
            device=device,
        )
        self.class_weight = class_weight
