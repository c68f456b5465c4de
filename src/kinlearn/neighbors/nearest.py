"""Neighbour search with nothing to predict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.data.ragged import offsets_of
from kinlearn.kernels import Kernel
from kinlearn.neighbors.base import PlainBase
from kinlearn.neighbors.links import check_room
from kinlearn.search.neighborhoods import Neighborhoods

Ragged: TypeAlias = NDArray[np.object_]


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
        batches = list(self._lists_within(X, radius))
        distances, indices = np.empty((2, sum(len(lists.queries) for lists in batches)), object)
        for lists in batches:
            spans = list(map(slice, lists.offsets[:-1].tolist(), lists.offsets[1:].tolist()))
            for out, values in ((distances, lists.distances), (indices, lists.groups)):
                out[lists.queries] = np.fromiter(map(values.__getitem__, spans), object, len(spans))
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
        queries, sizes, rows, distances = map(
            np.concatenate,
            zip(
                *(
                    (b.queries, b.sizes, b.groups, b.distances)
                    for b in self._lists_within(X, radius)
                ),
                strict=True,
            ),
        )
        values = distances if mode == "distance" else np.ones(len(rows))
        shape = len(queries), self.n_samples_fit_
        return sparse.csr_matrix((values, rows, offsets_of(sizes)), shape)[queries.argsort()]

    def _lists_within(self, X: Input, radius: Input) -> Iterator[Neighborhoods]:
        """Yield lists of rows, with the distances that are reported."""
        self._require_fitted()
        queries, index = None if X is None else self._read_queries(X), self._index.unmerged
        n_queries = index.n_rows if queries is None else queries.shape[0]
        radii = check_radius(self.radius if radius is None else radius, n_queries)
        links, seen = 0, 0
        for lists in index.within(queries, radii):
            links, seen = links + len(lists.groups), seen + len(lists.queries)
            check_room(n_queries, links / seen)
            if queries is None:
                lists = lists.keep_entries(lists.groups != lists.spread(lists.queries))
            yield replace(
                lists,
                groups=self._as_given(lists.groups),
                distances=index.metric.report(lists.distances),
            )


def check_radius(radius: Input, n_queries: int) -> Floats | float:
    """Return one radius, which may be infinite, or one for each query."""
    if np.ndim(radius) == 0:
        return np.inf if radius == np.inf else check_number("radius", radius, at_least=0)
    radii = np.asarray(radius, np.float64)
    if radii.shape != (n_queries,) or not (radii >= 0).all():
        raise ValueError(
            f"radius must be a number, 0 or more, or one for each of {n_queries:,} queries."
        )
    return radii
