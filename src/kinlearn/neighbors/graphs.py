"""Who is whose neighbour within one set of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Indices, Input
from kinlearn.data.checks import check_choice
from kinlearn.neighbors.base import require_symmetric
from kinlearn.neighbors.links import check_room, link_rows
from kinlearn.neighbors.nearest import NearestNeighbors
from kinlearn.neighbors.queries import check_neighbor_count
from kinlearn.search.names import MetricLike


def kneighbors_graph(
    X: Input,
    n_neighbors: int,
    *,
    mode: str = "connectivity",
    metric: MetricLike = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Data:
    """Link each row to its k nearest, in a CSR matrix of ones or, by `mode`, of distances.

    `X` may be a fitted search, whose metric must be the one given. `include_self` counts a row
    among its own neighbours, which "auto" does for ones. The rest is as for `NearestNeighbors`.

    Examples
    --------
    >>> kneighbors_graph([[0], [1], [3]], 1, mode="distance").toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 2., 0.]])
    """
    search = _fitted(X, n_jobs, metric=metric, p=p, metric_params=metric_params)
    return search.kneighbors_graph(_own_rows(search, include_self, mode), n_neighbors, mode)


def radius_neighbors_graph(
    X: Input,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: MetricLike = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Data:
    """Link each row to those at most `radius` from it, in the manner of `kneighbors_graph`.

    Examples
    --------
    >>> radius_neighbors_graph([[0], [1], [3]], 1.5).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    search = _fitted(X, n_jobs, metric=metric, p=p, metric_params=metric_params)
    return search.radius_neighbors_graph(_own_rows(search, include_self, mode), radius, mode)


def _fitted(X: Input, n_jobs: int | None, **settings: Any) -> NearestNeighbors:
    if hasattr(X, "effective_metric_"):
        for name, given in settings.items():
            if (own := getattr(X, name)) is not given and own != given:
                raise ValueError(f"{name} is {given!r}, but the fitted search has {own!r}.")
    return NearestNeighbors(n_jobs=n_jobs, **settings).fit(X)


def _own_rows(search: NearestNeighbors, include_self: bool | str, mode: str) -> Data | None:
    check_choice("include_self", include_self, (True, False, "auto"))
    if include_self == "auto":
        include_self = mode == "connectivity"
    return search._rows if include_self else None


def mutual_neighbors_graph(
    X: Input,
    n_neighbors: int,
    *,
    metric: MetricLike = "euclidean",
    p: float = 2,
    algorithm: str = "auto",
    n_jobs: int | None = None,
) -> Data:
    """Link the rows that are each among the other's k nearest, ties included.

    Parameters
    ----------
    X : rows
    n_neighbors : int
    metric, p, algorithm, n_jobs
        As for `NearestNeighbors`.

    Returns
    -------
    scipy.sparse.csr_matrix of shape (rows, rows)
        Symmetric, with a 1 for each link. No row is linked to itself.

    Examples
    --------
    >>> mutual_neighbors_graph([[0], [1], [3]], 1).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    search = NearestNeighbors(metric=metric, p=p, algorithm=algorithm, n_jobs=n_jobs).fit(X)
    index = search._index
    groups, k = index.groups, check_neighbor_count(n_neighbors, index.n_rows)
    check_room(index.n_rows, k)
    if search._precomputed:
        require_symmetric(search._rows)
    batches = ((lists, np.ones(len(lists.groups))) for lists in index.neighborhoods(None, k + 1))
    listed = link_rows(batches, len(groups), groups, copies=groups.counts)[groups.of_row]
    mutual = listed.multiply(listed.T)
    return sparse.csr_matrix(mutual - sparse.diags_array(mutual.diagonal()))


@dataclass(frozen=True)
class Occurrences:
    """How often each row is listed in one graph.

    Attributes
    ----------
    counts : ndarray
        For each row, the number of other rows that list it.
    skewness : float
        E[(count - mean)³] / deviation³, or 0 if all counts are equal. Hubs make it large.
    hubs : ndarray
        The rows listed more than 2 k times, the most listed first.
    never_listed : ndarray
        The rows that no other lists.
    """

    counts: Indices
    skewness: float
    hubs: Indices
    never_listed: Indices


@dataclass(frozen=True)
class Hubness:
    """The `Occurrences` of the plain graph, and of the links in it that go both ways."""

    n_neighbors: int
    plain: Occurrences
    mutual: Occurrences


def hubness(
    X: Input,
    n_neighbors: int,
    *,
    metric: MetricLike = "euclidean",
    p: float = 2,
    algorithm: str = "auto",
    n_jobs: int | None = None,
) -> Hubness:
    """Measure how unevenly rows appear among each other's nearest neighbours.

    Each row lists exactly k others, as `kneighbors` does. In many dimensions a few rows, the hubs,
    get into many lists. The mutual graph has none, since no row has more than k links there.

    Parameters
    ----------
    X : rows
    n_neighbors : int
    metric, p, algorithm, n_jobs
        As for `NearestNeighbors`.

    Returns
    -------
    Hubness

    Examples
    --------
    >>> report = hubness([[0, 0], [0, 2], [2, 0], [-2, 0], [0, -2]], 1)
    >>> report.plain.counts, report.plain.hubs
    (array([4, 1, 0, 0, 0]), array([0]))
    >>> report.mutual.counts
    array([1, 1, 0, 0, 0])
    """
    search = NearestNeighbors(n_neighbors, metric=metric, p=p, algorithm=algorithm, n_jobs=n_jobs)
    plain, k = search.fit(X).kneighbors_graph(), search.n_neighbors_
    return Hubness(k, _occurrences(plain, k), _occurrences(plain.multiply(plain.T), k))


def _occurrences(graph: Data, k: int) -> Occurrences:
    counts = np.bincount(graph.tocsr().indices, minlength=graph.shape[0])
    deviations = counts - counts.mean()
    skewness = np.mean(deviations**3) / counts.std() ** 3 if deviations.any() else 0.0
    hubs = np.flatnonzero(counts > 2 * k)
    hubs = hubs[np.argsort(-counts[hubs], kind="stable")]
    return Occurrences(counts, float(skewness), hubs, np.flatnonzero(counts == 0))
