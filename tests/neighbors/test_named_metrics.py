"""Each named metric against SciPy's or scikit-learn's whole matrix of distances."""

import numpy as np
import pytest
from definitions import all_shares
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances, nan_euclidean_distances

import kinlearn
from kinlearn import MutualNeighborsRegressor, NearestNeighbors

RNG = np.random.default_rng(0)
REAL = RNG.normal(size=(150, 6)) * np.arange(1, 7)
FLAGS = 1.0 * (RNG.random((150, 12)) < 0.3)
GAPS = np.where(RNG.random(REAL.shape) < [0, 0.2, 0.2, 0.2, 0.2, 0.2], np.nan, REAL)
PLACES = RNG.uniform(-1, 1, (150, 2)) * [np.pi / 2, np.pi]
CONSTANT = np.column_stack([REAL, np.full(150, 0.1)])
W, VI = np.arange(6.0), np.linalg.inv(np.cov(REAL.T))


def largest_square(a, b):
    return ((a - b) ** 2).max()


CASES = [
    ("haversine", {}, PLACES),
    ("hamming", {}, np.round(REAL / 3)),
    ("jaccard", {}, FLAGS),
    ("dice", {}, FLAGS),
    ("correlation", {}, REAL),
    ("sqeuclidean", {}, REAL),
    ("correlation", {"w": W}, REAL),
    ("seuclidean", {"V": W + 1}, REAL),
    ("mahalanobis", {"VI": VI}, REAL),
    ("minkowski", {"p": 3, "w": W}, REAL),
    ("minkowski", {"p": 2, "w": W}, REAL),
    ("minkowski", {"p": 0.5}, REAL),
    ("nan_euclidean", {}, GAPS),
    ("canberra", {}, REAL),
    (largest_square, {}, REAL),
]
SPECIAL = {"haversine": haversine_distances, "nan_euclidean": nan_euclidean_distances}


@pytest.mark.parametrize("algorithm", ["auto", "brute"])
@pytest.mark.parametrize(("metric", "parameters", "rows"), CASES)
def test_both_rules_follow_the_matrix(metric, parameters, rows, algorithm, tmp_path):
    rows = rows[np.abs(np.nan_to_num(rows)).any(axis=1)]
    X, queries = rows[:110], rows[110:]
    distance = SPECIAL.get(metric, lambda A, B: cdist(A, B, metric, **parameters))
    options = {"metric": metric, "metric_params": parameters, "algorithm": algorithm}
    whole, search = distance(queries, X), NearestNeighbors(**options).fit(X)
    found, indices = search.kneighbors(queries)
    assert_allclose(found, np.sort(whole)[:, :5], atol=1e-9)
    assert_allclose(found, np.take_along_axis(whole, indices, 1), atol=1e-9)
    radius = 1.0001 * np.quantile(whole, 0.1)
    assert_array_equal(search.radius_neighbors_graph(queries, radius).toarray(), whole <= radius)
    model = MutualNeighborsRegressor(5, **options).fit(X, X[:, 0])
    if not callable(metric):
        kinlearn.save(model, tmp_path / "model.kin")
        model = kinlearn.load(tmp_path / "model.kin")
    shares = all_shares(X, queries, 5, distance, is_mutual=True)
    assert_allclose(model.neighbor_weights(queries).toarray(), shares)


@pytest.mark.parametrize(
    "metric", ["hamming", "jaccard", "correlation", "seuclidean", "mahalanobis"]
)
def test_sparse_rows_give_the_distances_of_dense_ones(metric):
    X = 1.0 * (RNG.random((400, 90)) < 0.05)
    dense, thin = (
        NearestNeighbors(metric=metric).fit(form(X)) for form in (np.array, sparse.csr_array)
    )
    assert_allclose(thin.kneighbors()[0], dense.kneighbors()[0], atol=1e-9)


def test_a_sparse_graph_stands_for_the_distances_that_it_stores():
    X, queries = REAL[:110], REAL[110:]
    graph = kinlearn.KNeighborsTransformer(n_neighbors=8).fit(X)
    stored = MutualNeighborsRegressor(5, metric="precomputed").fit(graph.transform(X), X[:, 0])
    expected = MutualNeighborsRegressor(5).fit(X, X[:, 0]).predict(queries)
    assert_allclose(stored.predict(graph.transform(queries)), expected)
    assert_allclose(stored.predict(cdist(queries, X)), expected)
    with pytest.raises(ValueError, match="too few neighbours"):
        stored.kneighbors(graph.transform(queries), 10)


@pytest.mark.parametrize(
    ("metric", "parameters", "rows", "message"),
    [
        ("haversine", {}, np.degrees(PLACES), "latitude on row 0.*radians"),
        ("haversine", {}, REAL, "not 6 columns"),
        ("mahalanobis", {}, REAL[:, [0, 1, 1]], "covariance is singular"),
        ("mahalanobis", {}, CONSTANT, "covariance is singular"),
        ("mahalanobis", {"V": np.cov(CONSTANT.T)}, CONSTANT, "covariance is singular"),
        ("mahalanobis", {"VI": -VI}, REAL, "not positive definite"),
        ("seuclidean", {"V": W}, REAL, "positive variance"),
        ("minkowski", {"w": -W}, REAL, "negative weights"),
        ("minkowski", {"w": W[1:]}, REAL, "each of 6 features"),
        ("euclidean", {}, GAPS, "NaN"),
    ],
)
def test_what_gives_no_distance_is_named(metric, parameters, rows, message):
    with pytest.raises(ValueError, match=message):
        NearestNeighbors(metric=metric, metric_params=parameters).fit(rows)


def test_a_constant_column_keeps_its_unit():
    search = NearestNeighbors(1, metric="seuclidean").fit(CONSTANT)
    assert_allclose(np.ravel(search.kneighbors([[*REAL[77], 0.3]])), [0.2, 77])


def test_a_row_of_gaps_is_named():
    rows = np.where(np.arange(150)[:, None] == 5, np.nan, REAL)
    for queries in (None, rows):
        with pytest.raises(ValueError, match=r"gaps.*row 5"):
            NearestNeighbors(metric="nan_euclidean").fit(rows).kneighbors(queries)
