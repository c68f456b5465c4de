import numpy as np
import pytest
from definitions import KINDS, among_nearest, draw_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import skew

from kinlearn import MutualNeighborsRegressor, NearestNeighbors, hubness, mutual_neighbors_graph


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [1, 4, 49, 50])
def test_the_mutual_graph_follows_the_definition(kind, k):
    X = draw_rows(kind, np.random.default_rng(k), 50)
    listed = np.array(
        [np.insert(among_nearest(np.delete(row, i), k), i, 0) for i, row in enumerate(cdist(X, X))]
    )
    graph = mutual_neighbors_graph(X, k)
    assert_array_equal(graph.toarray(), listed & listed.T)
    assert graph.nnz == (listed & listed.T).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_the_relation_is_symmetric(kind):
    """Row j is mutual for i as a query just when i is mutual for j as a query."""
    X = draw_rows(kind, np.random.default_rng(0), 30)
    model, links = MutualNeighborsRegressor(3), []
    for i in range(30):
        found = model.fit(np.delete(X, i, 0), np.zeros(29)).mutual_neighbors(X[[i]])
        links.append(np.insert(found.toarray()[0], i, 0))
    assert_array_equal(links, np.transpose(links))
    assert_array_equal(links, mutual_neighbors_graph(X, 3).toarray())


def test_hubness_counts_exactly_k_for_each_row():
    X = np.random.default_rng(0).integers(0, 2, (300, 40))
    nearest = np.argsort(cdist(X, X) + np.diag(np.full(300, np.inf)), axis=1, kind="stable")[:, :5]
    listed = np.zeros((300, 300), dtype=bool)
    np.put_along_axis(listed, nearest, True, axis=1)
    report = hubness(X, 5)
    for found, graph in [(report.plain, listed), (report.mutual, listed & listed.T)]:
        counts = graph.sum(axis=0)
        assert_array_equal(found.counts, counts)
        assert_allclose(found.skewness, skew(counts))
        assert_array_equal(np.sort(found.hubs), np.flatnonzero(counts > 10))
        assert_array_equal(found.never_listed, np.flatnonzero(counts == 0))
    assert report.plain.counts[report.plain.hubs[0]] == report.plain.counts.max() > 10


def test_equal_counts_have_no_skew():
    assert hubness([[0], [1]], 1).plain.skewness == 0


def test_kneighbors_graph_stores_distances_of_zero():
    graph = NearestNeighbors(n_neighbors=1).fit([[0], [0], [3]]).kneighbors_graph(mode="distance")
    assert (graph.indices.tolist(), graph.data.tolist()) == ([1, 0, 0], [0, 0, 3])


def test_graphs_that_cannot_fit_are_refused_with_their_size():
    X = np.zeros((500_000, 1))
    with pytest.raises(MemoryError, match="250,000,000,000 links"):
        mutual_neighbors_graph(X, 1)
    with pytest.raises(MemoryError, match="250,000,000,000 links"):
        MutualNeighborsRegressor(1).fit(X, X[:, 0]).mutual_neighbors(X)
    with pytest.raises(MemoryError, match=r"400,000 neighbours .* GB"):
        hubness(X, 400_000)


def test_a_radius_that_takes_in_every_row_is_refused_before_the_search(monkeypatch):
    monkeypatch.setattr("kinlearn.resources.machine_memory", lambda: 10**9)
    rows = np.random.default_rng(0).random((100_000, 2))
    with pytest.raises(MemoryError, match="10,000,000,000 links"):
        NearestNeighbors(radius=2).fit(rows).radius_neighbors(rows)
