"""The graph of the nearest neighbours, as a step of a pipeline."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from kinlearn.data.arrays import Data, Input
from kinlearn.data.checks import check_choice, check_integer
from kinlearn.neighbors.links import graph_of, within_room
from kinlearn.neighbors.queries import CountQueries, check_neighbor_count
from kinlearn.neighbors.rules import are_mutual
from kinlearn.search.names import MetricLike
from kinlearn.search.neighborhoods import Neighborhoods


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountQueries):
    """Turns rows into a sparse graph of their nearest training rows, each row in order of distance.

    It feeds any estimator that takes `metric="precomputed"`, such as `TSNE`, `Isomap` or `DBSCAN`.

    Parameters
    ----------
    mode : {"distance", "connectivity"}, default="distance"
        As in scikit-learn, "distance" lists one more neighbour, since a training row finds itself.
    n_neighbors : int, default=5
    mutual : bool, default=False
        Whether to keep only the training rows that would list the query too. That cuts the links
        to hubs, and between clusters. Rows then have fewer entries, which `DBSCAN` allows.
    algorithm, leaf_size, metric, p, metric_params, n_jobs, device
        As for `NearestNeighbors`.

    Examples
    --------
    >>> graph = KNeighborsTransformer(n_neighbors=1, mutual=True).fit_transform([[0], [1], [3]])
    >>> graph.toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        mutual: bool = False,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.mutual = mutual
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Input, y: Input = None) -> Self:
        """Keep the rows of `X` to be searched. `y` is ignored."""
        k = check_integer("n_neighbors", self.n_neighbors, at_least=1)
        check_choice("mode", self.mode, ("distance", "connectivity"))
        check_choice("mutual", self.mutual, (True, False))
        index = self._keep(self._read_training(X))
        if self.mutual:
            radii = index.radii(k - (self.mode == "connectivity"))
            self.radii_ = index.metric.report(radii)[index.groups.of_row]
        self.n_neighbors_ = k
        return self

    def transform(self, X: Input) -> Data:
        """Return a CSR matrix of queries by training rows."""
        self._require_fitted()
        k = self._k + (self.mode == "distance")
        if not hasattr(self, "radii_"):
            return self.kneighbors_graph(X, k, self.mode)
        return graph_of(
            self._mutual_lists(self._read_queries(X), k), self.mode, self.n_samples_fit_
        )

    def _mutual_lists(self, queries: Data, k: int) -> Iterator[Neighborhoods]:
        """Ties count in both directions, so the graph of the training rows is symmetric."""
        index = self._index.unmerged
        batches = index.neighborhoods(queries, check_neighbor_count(k, index.n_rows))
        for lists in within_room(batches, queries.shape[0]):
            reported = replace(lists, distances=index.metric.report(lists.distances))
            yield reported.keep_entries(are_mutual(reported, self.radii_))

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_
