"""The two kinds of query: for the k nearest rows, and for those within a radius."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.neighbors.base import NeighborsBase
from kinlearn.neighbors.links import graph_of, within_room
from kinlearn.search.neighborhoods import Neighborhoods

Ragged: TypeAlias = NDArray[np.object_]


class CountQueries(NeighborsBase):
    n_neighbors: Any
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

    def _nearest(self, X: Input, n_neighbors: int | None) -> tuple[Floats, Indices]:
        queries, _ = self._queries_or_own(X)
        k = self._k if n_neighbors is None else n_neighbors
        k = check_neighbor_count(k, self._rows.shape[0], itself=X is not None)
        distances, indices = self._index.nearest(queries, k)
        return distances, self._as_given(indices)

    @property
    def _k(self) -> int:
        """Where nothing fitted depends on k, a new number takes effect without a new fit."""
        if hasattr(self, "radii_") or not isinstance(self.n_neighbors, Integral):
            return self.n_neighbors_
        return check_integer("n_neighbors", self.n_neighbors, at_least=1)


class RadiusQueries(NeighborsBase):
    radius: Input

    def radius_neighbors(
        self,
        X: Input = None,
        radius: Input = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[Ragged, Ragged] | Ragged:
        """Find the training rows at most `radius` from each query, or its own if that is an array.

        `X` is as for `kneighbors`, and so is the result, except that each query has an array of its
        own length. It is in order of (distance, index), whatever `sort_results` says.
        """
        batches = list(self._lists_within(X, radius))
        distances, indices = np.empty((2, sum(len(lists.queries) for lists in batches)), object)
        for lists in batches:
            starts, ends = lists.offsets[:-1].tolist(), lists.offsets[1:].tolist()
            for out, values in ((distances, lists.distances), (indices, lists.groups)):
                parts = map(values.__getitem__, map(slice, starts, ends))
                out[lists.queries] = np.fromiter(parts, object, len(starts))
        return (distances, indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Input = None,
        radius: Input = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Data:
        """Return `radius_neighbors` as a CSR matrix, in the manner of `kneighbors_graph`."""
        check_choice("mode", mode, ("connectivity", "distance"))
        return graph_of(self._lists_within(X, radius), mode, self.n_samples_fit_)

    def _lists_within(self, X: Input, radius: Input) -> Iterator[Neighborhoods]:
        """Yield lists of rows, with the distances that are reported."""
        (queries, n_queries), index = self._queries_or_own(X), self._index.unmerged
        radii = check_radius(self.radius if radius is None else radius, n_queries)
        for lists in within_room(index.within(queries, radii), n_queries):
            if queries is None:
                lists = lists.without_own()
            yield replace(
                lists,
                groups=self._as_given(lists.groups),
                distances=index.metric.report(lists.distances),
            )


def check_radius(radius: Input, n_queries: int) -> Floats | float:
    """Return one radius, which may be infinite, or one for each query."""
    if np.ndim(radius) == 0:
        return np.inf if radius == np.inf else check_number("radius", radius, at_least=0)
    radii = np.asarray(radius, np.float64).ravel()
    if radii.shape != (n_queries,) or not (radii >= 0).all():
        raise ValueError(
            f"radius must be a number, 0 or more, or one for each of {n_queries:,} queries."
        )
    return radii


def check_neighbor_count(k: object, n_rows: int, *, itself: bool = True) -> int:
    """Return `k` if that many rows exist; without `itself`, besides the row that asks."""
    k = check_integer("n_neighbors", k, at_least=1)
    if k > n_rows - (not itself):
        besides = "" if itself else ", and a row is not its own neighbour"
        raise ValueError(f"n_neighbors is {k:,}, but n_samples = {n_rows:,}{besides}.")
    return k
