"""Every way of searching against float64 brute force."""

import numpy as np
import pytest
from definitions import KINDS, closer, draw_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from kinlearn import NearestNeighbors, _core
from kinlearn.backends import backend_for
from kinlearn.backends.cpu import codecs, costs, loops
from kinlearn.backends.cpu.screens import DenseSketcher
from kinlearn.backends.cpu.search import Tree
from kinlearn.kernels import Gaussian
from kinlearn.search.index import NeighborIndex
from kinlearn.search.metrics import Minkowski


@pytest.fixture(autouse=True)
def _screen_even_small_scans(monkeypatch):
    monkeypatch.setattr(costs, "SCREEN_OVERHEAD", 0)


def assert_nearest(X, queries, k, p=2, **options):
    """Any order of rows whose distances differ by rounding alone is right."""
    distances, indices = NearestNeighbors(n_neighbors=k, p=p, **options).fit(X).kneighbors(queries)
    X, queries = (a.toarray() if sparse.issparse(a) else a for a in (X, queries))
    exact = cdist(queries, X, "minkowski", p=p)
    assert_allclose(distances, np.sort(exact, axis=1)[:, :k], rtol=1e-12)
    assert_allclose(distances, np.take_along_axis(exact, indices, axis=1), rtol=1e-12)
    assert ((np.diff(distances) > 0) | (np.diff(indices) > 0)).all()
    return distances, indices


@pytest.mark.parametrize("seed", range(60))
def test_awkward_rows_give_one_exact_answer(seed):
    random = np.random.default_rng(seed)
    n = random.choice([1, 2, 11, 13, 31, 32, 33, 255, 257, 513, 1100])
    width, n_queries = random.choice([1, 2, 3, 5, 8, 17, 64]), random.choice([1, 7, 17, 130])
    rows = draw_rows(random.choice(KINDS), random, n + n_queries, width)
    rows *= 10.0 ** random.integers(-12, 13, random.choice([1, width]))
    rows[:, random.random(width) < 0.2] = 7
    rows[random.random(len(rows)) < random.choice([0.01, 0.5, 1])] += random.choice([0, 1e9])
    rows = rows.astype(random.choice(["f8", "f4", ">f8"]), order=random.choice(["C", "F"]))
    rows.flags.writeable = False
    k, p = min(n, random.choice([1, 3, 10, 129, 600])), random.choice([1, 2, 2, 2, 3, 1.5, np.inf])
    tree, scan = (
        assert_nearest(rows[:n], rows[n:], k, p, algorithm=name) for name in ("kd_tree", "brute")
    )
    assert_array_equal(tree, scan)


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("k", [1, 6, 200])
def test_equal_distances_come_in_order_of_index(algorithm, k):
    X = draw_rows("whole", np.random.default_rng(k), 700, width=5)
    search = NearestNeighbors(n_neighbors=k, algorithm=algorithm).fit(X)
    exact = cdist(X, X)
    assert_array_equal(search.kneighbors(X)[1], np.argsort(exact, kind="stable")[:, :k])
    np.fill_diagonal(exact, np.inf)
    assert_array_equal(search.kneighbors()[1], np.argsort(exact, kind="stable")[:, :k])


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("k", [1, 10, 150])
def test_lists_hold_every_tie_however_many(algorithm, k):
    X = 0.1 * np.random.default_rng(0).integers(0, 3, (2500, 8))
    queries = np.vstack([X[:30], X[:30] + 0.05])
    for p in (2, np.inf):
        exact = cdist(queries, X, "minkowski", p=p)
        index, listed = (
            NeighborIndex(X, Minkowski(X, p), algorithm, backend_for(2)),
            np.zeros(exact.shape),
        )
        for lists in index.neighborhoods(queries, k):
            links = lists.matrix(np.ones(len(lists.groups)), len(index.groups))
            listed[lists.queries] += (links @ index.groups.members).toarray()
        assert_array_equal(listed, ~closer(np.sort(exact)[:, [k - 1]], exact))


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
def test_a_large_offset_does_not_hide_small_distances(algorithm):
    search = NearestNeighbors(n_neighbors=3, algorithm=algorithm)
    distances, indices = search.fit(1e9 + np.array([[0], [1], [3]])).kneighbors([[1e9 + 3]])
    assert (indices.tolist(), distances.tolist()) == ([[2, 1, 0]], [[0, 2, 3]])


def test_identical_rows_list_each_other():
    distances, indices = NearestNeighbors(n_neighbors=1).fit([[0.0], [-0.0]]).kneighbors()
    assert (indices.tolist(), distances.tolist()) == ([[1], [0]], [[0], [0]])


@pytest.mark.parametrize("k", [24, 100, 300])
@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_wrong_guesses_of_a_lists_reach_lose_no_neighbour(k, p):
    random = np.random.default_rng(k)
    rows = random.normal(size=(1400, 2)) * 10.0 ** random.integers(-3, 2, (1400, 1))
    assert_nearest(rows[:900], rows[900:], k, p, algorithm="kd_tree")


def test_a_tree_stays_shallow_on_exponential_rows():
    X = 1.02 ** np.arange(5000.0)[:, None]
    assert_nearest(X, X[::50] * 1.001, 3, algorithm="kd_tree")


@pytest.mark.parametrize("width", [1, 33, 128, 4096])
@pytest.mark.parametrize("n", [1, 13, 50])
def test_rounded_products_keep_to_their_bound(width, n, monkeypatch):
    monkeypatch.setattr(codecs, "_suits_integers", lambda X: True)
    monkeypatch.setattr(_core, "SHORTS_PAY", True)
    random = np.random.default_rng(width)
    rows = np.vstack([np.ones(width), -np.eye(1, width), random.normal(size=(n, width))])
    rows = np.vstack([rows * 10.0 ** random.integers(-12, 13, (n + 2, 1)), np.zeros(width)])
    held = codecs.Int16(1).products(rows, 1.0, None, 1.0)(rows)
    errors = np.abs(loops.block(held.rows, held.rows, 1) - rows @ rows.T)
    assert (errors <= np.outer(held.error, held.error) ** 0.5).all()


@pytest.mark.parametrize(("spacing", "rounds"), [(0, _core.LEVELS_PAY), (1000, False)])
def test_sketches_are_rounded_unless_that_blurs_clusters(spacing, rounds):
    random = np.random.default_rng(0)
    rows = random.normal(size=(4200, 41))
    rows += spacing * rows[random.integers(0, 5, 4200)]
    rows[4100:4130] = rows[:30] = rows[0] + 1e-6 * rows[30:60]
    rows[[70, 4150]] *= 1e25
    sketch = DenseSketcher(rows[:4100], "squared_euclidean", 1).screen(None, 7).own.rows
    assert (sketch.cost < 41) == rounds
    assert_nearest(rows[:4100], rows[4100:], 7)


def test_a_screen_that_rules_out_nothing_still_answers():
    X = np.random.default_rng(0).normal(size=(5000, 4))
    X[::2] += 1e9
    assert_nearest(X, X[:20] + 0.1, 3, algorithm="brute")


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_rows(p, offset):
    random = np.random.default_rng(0)
    rows = random.integers(-2, 3, (150, 300)) * (random.random((150, 300)) < 0.02) * 1.0
    rows[:, 0] += offset
    X, queries = sparse.csr_array(rows[:120]), sparse.csc_matrix(rows[120:])
    assert_array_equal(assert_nearest(X, queries, 5, p), assert_nearest(X, rows[120:], 5, p))
    assert_nearest(rows[:120], queries, 5, p)


def test_auto_follows_the_dimension_that_the_rows_fill():
    random = np.random.default_rng(0)
    full = random.normal(size=(20_000, 24))
    flat = full[:, :2] @ random.normal(size=(2, 24))
    tree, screened, plain = (
        NeighborIndex(rows, Minkowski(rows, p), "auto", backend_for(1))._searcher
        for rows, p in [(flat, 2), (full, 2), (full, 1)]
    )
    assert isinstance(tree, Tree)
    assert isinstance(screened.sketcher, DenseSketcher)
    assert plain.sketcher is None


@pytest.mark.parametrize("stray", [0, 1e-7, 0.3])
def test_rows_on_levels_are_screened_as_bytes_and_lose_no_neighbour(stray):
    random = np.random.default_rng(0)
    rows = random.integers(0, 4, (1100, 40)) / 3
    sketch = DenseSketcher(rows[:1000], "squared_euclidean", 1).screen(None, 5).own.rows
    assert (sketch.cost < 40) == _core.LEVELS_PAY
    assert_nearest(rows[:1000], rows[1000:] + stray * random.normal(size=(100, 40)), 5)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("k", [5, 60])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_wide_rows_lose_no_neighbour_to_bytes(p, k, dtype):
    random = np.random.default_rng(k)
    rows = random.normal(size=(4800, 45)).astype(dtype)
    rows[::300] *= 30
    distances, indices = assert_nearest(rows[:4200], rows[4200:], k, p)
    alone = (
        NearestNeighbors(n_neighbors=k, p=p)
        .fit(rows[:4200].astype("f8"))
        .kneighbors(rows[4201:4202])
    )
    assert_array_equal(alone, (distances[1:2], indices[1:2]))


@pytest.mark.parametrize("stray", [0, 1e-9, -1, 300])
@pytest.mark.parametrize("p", [1, 2])
def test_one_hot_rows_and_queries_that_are_not(stray, p):
    rows = np.eye(8)[np.random.default_rng(0).integers(8, size=(900, 5))].reshape(900, -1)
    rows[800:, 3] += stray
    found = assert_nearest(rows[:800], rows[800:], 9, p)
    assert_array_equal(found, assert_nearest(rows[:800], rows[800:], 9, p, algorithm="kd_tree"))


@pytest.mark.parametrize("n_queries", [1, 3, 8])
@pytest.mark.parametrize("p", [2, 3])
def test_threads_share_out_the_rows_for_a_few_queries(n_queries, p):
    rows = np.random.default_rng(0).integers(0, 3, (30_000, 40)) / 7
    found = [assert_nearest(rows, rows[:n_queries], 12, p, n_jobs=n_jobs) for n_jobs in (1, 2)]
    assert_array_equal(*found)


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", Gaussian(0.1)], ids=str)
def test_a_radius_takes_in_exactly_the_rows_that_a_full_list_has_within_it(algorithm, metric):
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (700, 5)) / 3
    search = NearestNeighbors(metric=metric, algorithm=algorithm).fit(X)
    distances, indices = search.kneighbors(X[:150], 700)
    radii = distances[np.arange(150), random.integers(0, 60, 150)]
    for radius in (radii, float(radii[0]), 0, np.inf):
        inside = distances <= np.reshape(radius, (-1, 1))
        found = search.radius_neighbors(X[:150], radius)
        assert_array_equal(np.concatenate(found[0]), distances[inside])
        assert_array_equal(np.concatenate(found[1]), indices[inside])
        assert_array_equal(search.radius_neighbors_graph(X[:150], radius).indices, indices[inside])
