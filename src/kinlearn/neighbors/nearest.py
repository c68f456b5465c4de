"""Neighbour search with nothing to predict."""

from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Input
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.data.ragged import offsets_of
from kinlearn.kernels import Kernel
from kinlearn.neighbors.base import PlainBase
from kinlearn.neighbors.links import check_room, has_room, link_rows

Ragged: TypeAlias = NDArray[np.object_]

# This many queries show whether the lists of all could fit in memory.
_PROBES = 32


class NearestNeighbors(PlainBase):
    """Exact search for the k nearest training rows, or for those within a radius.

    Parameters
    ----------
    n_neighbors : int, default=5
        The k that `kneighbors` uses unless given another.
    radius : float, default=1.0
        The same for `radius_neighbors`.
    algorithm : {"auto", "kd_tree", "ball_tree", "brute"}, default="auto"
        It changes the speed and never the answer. "auto" tries a k-d tree on a few rows, and scans
        if the tree prunes too little. "ball_tree" means "auto". Only dense rows can have a tree,
        and not under every kernel; the others are always scanned.
    metric : str or Kernel, default="minkowski"
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "precomputed", or a kernel
        object, which stands for sqrt(K(a, a) + K(b, b) - 2 K(a, b)).
    p : float, default=2
        The order of "minkowski", at least 1.
    leaf_size, metric_params
        Accepted as in scikit-learn. The first has no effect, and the second can only give p.
    n_jobs : int, optional
        Threads. By default, every core.

    Examples
    --------
    >>> search = NearestNeighbors(n_neighbors=2).fit([[0], [1], [3]])
    >>> search.kneighbors([[2.5]])
    (array([[0.5, 1.5]]), array([[2, 1]]))
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str | Kernel = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Input, y: Input = None) -> Self:
        """Keep the rows of `X` to be searched. `y` is ignored."""
        k = check_integer("n_neighbors", self.n_neighbors, at_least=1)
        self._keep(self._read_training(X))
        self.n_neighbors_ = k
        return self

    def radius_neighbors(
        self,
        X: Input = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[Ragged, Ragged] | Ragged:
        """Find the training rows at most `radius` from each query.

        `X` is as for `kneighbors`, and so is the result, except that each query has an array of its
        own length. It is in order of (distance, index), whatever `sort_results` says.
        """
        graph = self.radius_neighbors_graph(X, radius, "distance")
        distances, indices = (
            np.fromiter(np.split(values, graph.indptr[1:-1]), dtype=object)
            for values in (graph.data, graph.indices.astype(np.int64))
        )
        return (distances, indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Input = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Data:
        """Return `radius_neighbors` as a CSR matrix, in the manner of `kneighbors_graph`."""
        check_choice("mode", mode, ("connectivity", "distance"))
        links = self._links_within(X, self.radius if radius is None else radius)
        order = np.lexsort((links.data, links.row))
        values = links.data[order] if mode == "distance" else np.ones(len(order))
        offsets = offsets_of(np.bincount(links.row, minlength=links.shape[0]))
        return sparse.csr_matrix((values, links.col[order], offsets), links.shape)

    def _links_within(self, X: Input, radius: float) -> Data:
        self._require_fitted()
        radius = radius if radius == np.inf else check_number("radius", radius, at_least=0)
        queries, index = self._rows if X is None else self._read_queries(X), self._index
        if queries.shape[0] > _PROBES and not has_room(queries.shape[0], index.n_rows):
            probes = index.within(queries[:: queries.shape[0] // _PROBES][:_PROBES], radius)
            n_links = sum(index.groups.counts[lists.groups].sum() for lists in probes)
            check_room(queries.shape[0], n_links / _PROBES)
        # Sparse products drop zeros, so a distance of 0 travels as -1.
        found = (
            (lists, index.metric.report(lists.distances)) for lists in index.within(queries, radius)
        )
        batches = ((lists, np.where(distances > 0, distances, -1)) for lists, distances in found)
        links = link_rows(batches, queries.shape[0], index.groups).tocoo()
        if X is None:
            links.data[links.row == links.col] = 0
            links.eliminate_zeros()
        links.data = np.maximum(links.data, 0)
        return links
