"""A screen's bounds hold, and a screened scan gives the lists of a plain one to the last bit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from kinlearn import NearestNeighbors, _core
from kinlearn.backends.cpu import codecs, costs, loops
from kinlearn.backends.cpu.float64 import dense_rows
from kinlearn.backends.cpu.screens import DenseSketcher, SparseSketcher
from kinlearn.data.rows import directions

NAMES = {"squared_euclidean": "sqeuclidean", "manhattan": "cityblock"}


@pytest.fixture(autouse=True)
def _screen_even_small_scans(monkeypatch):
    monkeypatch.setattr(costs, "SCREEN_OVERHEAD", 0)


@pytest.fixture
def _projecting(monkeypatch):
    for name in "COARSE_SCREEN_FROM", "PROJECT_FROM_WORK", "AXES_COST":
        monkeypatch.setattr(costs, name, 0)
    monkeypatch.setattr(costs, "PROJECT_FROM_QUERIES", 1)
    monkeypatch.setattr(costs, "COARSE_UP_TO_SHARE", np.inf)


def low_rank(random, n, width, rank=6):
    return random.normal(size=(n, rank)) @ np.random.default_rng(0).normal(size=(rank, width))


def bounds_of(screen):
    """Return the least and the largest key that a screen allows between its queries."""
    rows, offsets, spans, gain, stretch = screen.queries
    promises = offsets.dtype.type(gain) * loops.block(rows, rows, 1) - offsets
    offsets, spans = offsets.astype(float)[:, None], spans.astype(float)[:, None]
    assurances = promises - screen.queries.spans
    largest = stretch * (offsets - assurances + spans)
    return (offsets - promises) / screen.scale, largest / screen.scale


def awkward_queries(X):
    return np.vstack([X[:200], X[:200] * (1 + 1e-7), X[:50] * 1e-30, X[:20] * 1.1, X[:20] * 1e10])


@pytest.mark.parametrize("measure", NAMES)
@pytest.mark.parametrize("first_codec", range(len(codecs.CODECS)))
@pytest.mark.parametrize(("width", "offset"), [(5, 0), (50, 100), (200, 0)])
def test_a_dense_screen_brackets_every_distance(measure, first_codec, width, offset, monkeypatch):
    monkeypatch.setattr(codecs, "CODECS", codecs.CODECS[first_codec:])
    monkeypatch.setattr(costs, "CHECK_COST", 1)
    X = np.random.default_rng(0).normal(size=(4200, width)) + offset
    queries = awkward_queries(X)
    least, largest = bounds_of(DenseSketcher(X, measure, 1).screen(queries, 1))
    exact = cdist(queries, queries, NAMES[measure])
    assert (least <= exact).all()
    assert (exact <= largest).all()
    assert np.median(least[:200, :200] / largest[:200, :200]) > 0.9


@pytest.mark.parametrize("measure", NAMES)
def test_rows_on_levels_are_bracketed_closely(measure):
    X = np.random.default_rng(0).integers(0, 200, (1000, 60)) / 7
    least, largest = bounds_of(DenseSketcher(X, measure, 1).screen(X[:200], 1))
    exact = cdist(X[:200], X[:200], NAMES[measure])
    assert ((0.999 * exact - 1 <= least) & (least <= exact)).all()
    assert ((exact <= largest) & (largest <= 1.001 * exact + 1)).all()


@pytest.mark.parametrize("width", [1, 3, 4, 63, 64, 65, 130, 385])
def test_narrow_levels_give_exact_distances_between_rows_that_moved_as_far_as_they_say(width):
    random, reach = np.random.default_rng(width), _core.NARROW_REACH
    small = random.integers(-25, 26, (40, width)).astype(float)
    spikes = reach * np.vstack([np.eye(2, width), -np.eye(2, width), np.tri(1, width, 3)])
    extremes = reach * np.array([[1], [-1], [0.36], [-0.36], [3]]) * np.ones(width)
    X = np.vstack([small, spikes, extremes, 60 * random.normal(size=(20, width))])
    moved = np.empty(len(X))
    rows = _core.narrow_rows(_core.Source(X), np.full(width, -reach), 1, 1, moved, 1)
    found, exact, unmoved = loops.block(rows, rows, 1), cdist(X, X), slice(len(small) + len(spikes))
    assert moved[unmoved].max() < 1e-9
    assert_array_equal(found[unmoved, unmoved], cdist(X, X, "sqeuclidean")[unmoved, unmoved])
    assert_array_equal(found.diagonal(), 0)
    assert (np.abs(np.sqrt(found) - exact) <= moved[:, None] + moved + 1e-6 * exact).all()


@pytest.mark.parametrize(("p", "name"), [(1, "cityblock"), (2, "sqeuclidean")])
@pytest.mark.parametrize("lowest", [0, -1])
def test_a_sparse_screen_brackets_every_distance(p, name, lowest):
    random = np.random.default_rng(0)
    X = random.uniform(lowest, 1, (150, 40)) * (random.random((150, 40)) < 0.2)
    X *= 10.0 ** random.integers(-3, 4, (150, 1))
    least, largest = bounds_of(SparseSketcher(sparse.csr_array(X), p).screen(None, 1))
    exact = cdist(X, X, name)
    assert ((least <= exact) & (exact <= largest)).all()
    assert np.allclose(least, largest, rtol=1e-4, atol=1e-5) == (p == 2 or lowest == 0)


@pytest.mark.parametrize(("width", "rank"), [(20, 3), (200, 6), (200, 25)])
@pytest.mark.usefixtures("_projecting")
def test_a_coarse_screen_never_overstates_a_distance(width, rank):
    random = np.random.default_rng(0)
    X = low_rank(random, 4096, width, rank)
    queries = np.vstack([awkward_queries(X), X[:50] + 0.01 * random.normal(size=(50, width))])
    sketcher = DenseSketcher(X, "squared_euclidean", 1)
    coarse = sketcher.coarse_screen(None, 1, sketcher.screen(None, 1))
    assert_array_equal(np.sort(coarse.row_order), np.arange(len(X)))
    least, _ = bounds_of(sketcher.coarse_screen(queries, 1, sketcher.screen(queries, 1)).screen)
    exact = cdist(queries, queries, "sqeuclidean")
    assert (least <= exact).all()
    assert np.median(least[:200, :200] / (exact[:200, :200] + 1e-9)) > 0.9


def test_rows_are_projected_only_where_that_pays():
    random = np.random.default_rng(0)
    noise = random.normal(size=(20_000, 100))
    flat = low_rank(random, 20_000, 100) + 0.1 * noise
    for X, queries, pays in [(flat, None, True), (flat, flat[:300], False), (noise, None, False)]:
        sketcher = DenseSketcher(X, "squared_euclidean", 1)
        assert bool(sketcher.coarse_screen(queries, 10, sketcher.screen(queries, 10))) == pays


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.usefixtures("_projecting")
def test_two_screens_give_the_lists_of_a_plain_scan(seed, monkeypatch):
    random = np.random.default_rng(seed)
    n, width = random.integers(4096, 4300), random.choice([17, 40, 70, 129])
    n_queries, k = random.choice([1, 9, 17, 49, 300]), random.choice([1, 10, 170, 400])
    rows = low_rank(random, n + n_queries, width, random.choice([2, 6, 30]))
    rows += random.choice([0, 0.3]) * random.normal(size=rows.shape)
    rows = (rows.round() if seed % 4 == 0 else rows) + random.choice([0, 0, 1e5])
    rows[random.random(len(rows)) < 0.01] *= random.choice([0, 1, 30, 1e25])
    rows[:60] = rows[-1] * (1 + 1e-6 * random.normal(size=(60, 1)))
    rows = rows.astype(random.choice(["f4", "f8"]))
    options = {"metric": random.choice(["euclidean", "cosine"]), "algorithm": "brute"}

    def lists(n_jobs):
        search = NearestNeighbors(n_neighbors=k, n_jobs=n_jobs, **options).fit(rows[:n])
        distances, indices = search.kneighbors(rows[n:])
        within = search.radius_neighbors(rows[n:], distances[:, -1])
        return [distances, indices, *(np.concatenate(part) for part in within)]

    screened = lists(1 + seed % 2)
    monkeypatch.setattr(DenseSketcher, "screen", lambda *arguments: None)
    for found, expected in zip(screened, lists(1), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.usefixtures("_projecting")
def test_two_screens_serve_the_rows_themselves():
    X = low_rank(np.random.default_rng(0), 4100, 20)
    scan, tree = (NearestNeighbors(algorithm=name).fit(X) for name in ("brute", "kd_tree"))
    assert_array_equal(scan.kneighbors(), tree.kneighbors())


@pytest.mark.parametrize("width", [1, 3, 8, 13, 63, 64, 65, 128, 131])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("unit", [False, True])
def test_one_query_gets_the_values_that_it_would_among_others(width, dtype, unit):
    X = np.random.default_rng(width).normal(size=(37, width)).astype(dtype)
    X[[1, 20]] = 0
    X = directions(X) if unit else X
    for measure in "squared_euclidean", "manhattan", "chebyshev", "dot", "minkowski":
        rows = dense_rows(X, measure, 3)
        together = loops.block(rows, rows, 1)
        for i in range(3):
            alone = loops.block(rows, dense_rows(X[i : i + 1], measure, 3), 1)
            assert_array_equal(alone[:, 0], together[:, i])


def test_an_order_by_halves_follows_a_line_at_any_angle():
    random = np.random.default_rng(0)
    places = random.permutation(1024)
    points, order = np.outer(places, random.normal(size=16)).astype("f4"), np.empty(1024, int)
    _core.order_by_halves(points, 16, order, 2)
    assert_array_equal(np.ptp(places[order].reshape(-1, 16), axis=1), 15)
