"""Each metric against its formula."""

import numpy as np
import pytest
from definitions import all_shares
from formulas import FORMULAS
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from kinlearn import MutualNeighborsRegressor, NearestNeighbors, kernels

RANDOM = np.random.default_rng(0)
X, QUERIES, Y = RANDOM.random((25, 4)), RANDOM.random((8, 4)), RANDOM.random(25)


def nearest(X, queries, k, **options):
    return NearestNeighbors(n_neighbors=k, **options).fit(X).kneighbors(queries)


def assert_metric(metric, distance, X=X, queries=QUERIES, form=lambda rows: rows):
    model = MutualNeighborsRegressor(4, metric=metric, weights="distance").fit(form(X), Y)
    exact = distance(queries, X)
    assert_allclose(model.kneighbors(form(queries))[0], np.sort(exact)[:, :4], atol=1e-12)
    shares = all_shares(X, queries, 4, distance, is_mutual=True, weights="distance")
    assert_allclose(model.predict(form(queries)), shares @ Y)


@pytest.mark.parametrize("name", ["euclidean", "cityblock", "chebyshev", "minkowski", "cosine"])
def test_named_metrics(name):
    def distance(A, B):
        return cdist(A, B, name)

    def wide(rows):
        return sparse.hstack([sparse.csr_array((len(rows), 500)), sparse.csr_array(rows)])

    assert_metric(name, distance)
    assert_metric(name, distance, form=wide)


@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"sigmoid", "sigma"}))
@pytest.mark.parametrize("factor", [None, 3.0])
def test_kernels_as_metrics(name, factor):
    kernel, K = FORMULAS[name]

    def distance(A, B):
        squares = [[K(a, a) + K(b, b) - 2 * K(a, b) for b in B] for a in A]
        return np.sqrt(np.multiply(squares, factor or 1))

    assert_metric(factor * kernel if factor else kernel, distance)


def test_precomputed_distances_leave_a_row_out_by_index():
    between = cdist(X, X) + 100 * np.eye(len(X))
    model = MutualNeighborsRegressor(metric="precomputed").fit(between, Y)
    direct = MutualNeighborsRegressor().fit(X, Y)
    assert_allclose(model.selection_errors_, direct.selection_errors_)
    assert_allclose(model.predict(cdist(QUERIES, X)), direct.predict(QUERIES))
    assert_array_equal(model.kneighbors()[1], direct.kneighbors()[1])


@pytest.mark.parametrize(
    ("kernel", "name"),
    [(kernels.Gaussian(1e6), "l2"), (kernels.Laplacian(1e6), "l1"), (kernels.Linear(), "l2")],
)
def test_kernels_rank_by_their_underlying_distance(kernel, name):
    by_kernel, direct = (
        MutualNeighborsRegressor(3, metric=metric).fit(X + 1e9, Y).predict(QUERIES + 1e9)
        for metric in (kernel, name)
    )
    assert_array_equal(by_kernel, direct)


def test_rounding_noise_around_zero_is_zero():
    parallel = X[:1] * RANDOM.uniform(1e-3, 1e3, (40, 1))
    assert not nearest(parallel, None, 39, metric="cosine")[0].any()
    close = X[:1] * (1 + 1e-15 * np.arange(10)[:, None])
    assert not nearest(close, None, 9, metric=kernels.Polynomial(3, 1.0, 1.0))[0].any()


def test_under_cosine_a_row_of_zeros_is_like_no_other():
    distances, indices = nearest([[0, 0], [3e200, 0], [0, 0]], [[0, 0], [1, 0]], 3, metric="cosine")
    assert distances.tolist() == [[0, 0, 1], [0, 1, 1]]
    assert indices.tolist() == [[0, 2, 1], [1, 0, 2]]


@pytest.mark.parametrize("scale", [1e-300, 1e-12, 1e12, 1e300])
@pytest.mark.parametrize("p", [1, 2, 40])
@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
def test_any_scale(scale, p, algorithm):
    distances, indices = nearest(X * scale, QUERIES * scale, 3, p=p, algorithm=algorithm)
    exact = cdist(QUERIES, X, "minkowski", p=p)
    assert_array_equal(indices, np.argsort(exact)[:, :3])
    assert_allclose(distances / scale, np.sort(exact)[:, :3])


def test_a_huge_outlier_does_not_blur_the_other_rows():
    assert_array_equal(nearest(np.vstack([X, [1e300] * 4]), QUERIES, 3), nearest(X, QUERIES, 3))
    with pytest.raises(ValueError, match="underflow"):
        nearest(np.vstack([X[:5], X * 1e300]), QUERIES, 3)


def test_distances_beyond_float64_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        nearest(X, QUERIES * 1e200, 1)
    with pytest.raises(ValueError, match="overflow"):
        nearest(X * 1e120, QUERIES, 1, metric=kernels.Polynomial(3, 1.0))
    with pytest.raises(ValueError, match="underflow"):
        nearest(X, X + 1e-9, 1, p=100)


@pytest.mark.parametrize(
    "kernel",
    [
        kernels.Sigmoid() + kernels.Linear(),
        kernels.Polynomial(2, coef0=-1),
        kernels.Gaussian(0),
        kernels.Function(lambda A, B: -A @ B.T),
    ],
)
def test_a_kernel_that_gives_no_metric_is_refused(kernel):
    with pytest.raises(ValueError, match="gives no metric"):
        NearestNeighbors(metric=kernel).fit(X)


def test_mutual_neighbours_on_strings():
    texts = ["acgtacgt", "acgtacga", "ttttgggg", "ttttgggc", "acgtacgt", "é", ""]
    queries, y = ["acgtacgg", "tttggg", "x"], np.arange(7.0)
    kernel = kernels.Spectrum(3)

    def distance(A, B):
        squares = 2 - 2 * kernel(A, B)
        return np.sqrt(squares * (squares > 1e-12))

    predicted = MutualNeighborsRegressor(2, metric=kernel).fit(texts, y).predict(queries)
    assert_allclose(predicted, all_shares(texts, queries, 2, distance, is_mutual=True) @ y)


def test_a_function_may_compare_any_objects():
    overlap = kernels.Function(lambda A, B: [[len(a & b) for b in B] for a in A])
    distances, indices = nearest([{1, 2}, {2, 3, 4}, {1}], [{1, 2, 5}], 3, metric=overlap)
    assert indices.tolist() == [[0, 2, 1]]
    assert_allclose(distances**2, [[1, 2, 4]])


@pytest.mark.parametrize("direct", [kernels.Linear(), kernels.Intersection()])
def test_an_offset_does_not_drown_a_sum_of_kernels(direct):
    rows, queries = np.round(64 * X) / 64, np.round(64 * QUERIES) / 64
    metric = 2 * (kernels.Gaussian(1) + 0.5 * direct)
    far = nearest(rows + 2.0**44, queries + 2.0**44, 3, metric=metric)
    assert_allclose(far, nearest(rows, queries, 3, metric=metric))


@pytest.mark.parametrize("rows", [X + 1e9, X * 1e-12, sparse.csr_array(X + 1e9)])
def test_a_kernel_that_float64_leaves_blind_is_refused(rows):
    with pytest.raises(ValueError, match="cannot tell these rows apart"):
        nearest(rows, None, 3, metric=kernels.Polynomial(2, 1.0, 1.0))
