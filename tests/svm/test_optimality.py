"""Every way through the solver ends at the optimum, as float64 measures it."""

import tracemalloc

import numpy as np
import pytest
from formulas import FORMULAS
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs, gap, violation
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone

from kinlearn import SVC, SVR, OneClassSVM

MACHINES = [SVC(C=10), SVC(C=10, multi_class="ovr"), SVR(C=3), OneClassSVM(nu=0.3)]
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=repr)


def gaussian(model, X):
    return np.exp(-model.kernel_.gamma * cdist(X, X, "sqeuclidean"))


def assert_optimal(model, K, y, weights=None):
    recomputed = violation(model, K, y, weights)
    assert recomputed <= model.tol
    assert model.kkt_violation_ == pytest.approx(recomputed, abs=1e-8)


@every_machine
@pytest.mark.parametrize("name", sorted(set(FORMULAS) - {"sigma"}))
def test_with_every_kernel(machine, name):
    X, y = blobs(150, classes=3)
    model = clone(machine).set_params(kernel=FORMULAS[name][0]).fit(np.abs(X), y)
    kernel = model.kernel.definite() if isinstance(model, OneClassSVM) else model.kernel
    assert_optimal(model, kernel(np.abs(X)), y)


# A small cache makes for small working sets, and at 200 columns for a cache that overflows.
@every_machine
@pytest.mark.parametrize(("width", "cache_size"), [(4, 0.1), (200, 0.5), (200, 4000)])
@pytest.mark.parametrize("tol", [1e-3, 1e-7])
def test_through_working_sets_and_the_cache(machine, width, cache_size, tol):
    X, y = blobs(900, width, classes=3)
    weights = np.random.default_rng(0).integers(0, 4, 900).astype(float)
    model = clone(machine).set_params(cache_size=cache_size, tol=tol).fit(X, y, weights)
    assert_optimal(model, gaussian(model, X), y, weights)


@pytest.mark.parametrize("params", [{"C": 1e3}, {"C": 1e5}, {"C": 1e3, "shrinking": False}])
def test_with_a_large_penalty(params):
    X, y = blobs(900, width=3)
    model = SVC(**params).fit(X, y)
    assert violation(model, gaussian(model, X), y) <= model.tol


def test_with_unscaled_columns():
    X, y = blobs(400, width=5)
    X *= [1, 10, 100, 1000, 0.1]
    model = SVC(kernel="linear", C=100).fit(X, y)
    assert violation(model, X @ X.T, y) <= model.tol


def test_with_a_hard_margin():
    model = SVC(kernel="linear", C=np.inf).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert_allclose(model.decision_function([[1], [3]]), [-1, 1])


@pytest.mark.parametrize(("width", "filled"), [(100, 0.1), (2000, 0.01)])
def test_with_rows_that_are_mostly_zeros(width, filled):
    X = sparse.random_array((700, width), density=filled, rng=0, format="csr")
    y = X[:, : width // 2].sum(axis=1) > X[:, width // 2 :].sum(axis=1)
    model = SVC(C=10, cache_size=1).fit(X, y)
    assert_optimal(model, gaussian(model, X.toarray()), y)
    assert_array_equal(model.predict(X.toarray()), model.decision_function(X) > 0)


def test_a_million_columns_stay_sparse():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 3000)
    columns = np.column_stack([y, rng.integers(2, 10**6, (3000, 9))]).ravel()
    X = sparse.csr_array((np.ones(30000), columns, np.arange(0, 30001, 10)), (3000, 10**6))
    for kernel in ("linear", "rbf"):
        assert SVC(kernel=kernel).fit(X, y).score(X, y) == 1


@every_machine
@pytest.mark.parametrize("width", [4, 200])
def test_threads_and_other_queries_change_nothing(machine, width):
    X, y = blobs(1500, width, classes=3)
    one, two = (clone(machine).set_params(n_jobs=n, cache_size=2).fit(X, y) for n in (1, 2))
    assert_array_equal(one.dual_coef_, two.dual_coef_)
    assert_array_equal(one.intercept_, two.intercept_)
    method = "predict" if isinstance(machine, SVR) else "decision_function"
    assert_array_equal(getattr(one, method)(X[7:8]), getattr(two, method)(X)[7:8])


@pytest.mark.parametrize(("classes", "scheme"), [(2, "ovo"), (4, "ovo"), (4, "ovr")])
def test_float32_never_changes_a_label(classes, scheme):
    X, y = blobs(1200, classes=classes)
    model = SVC(C=100, multi_class=scheme).fit(X, y)

    def labels(queries):
        scores = model.decision_function(queries)
        return scores > 0 if classes == 2 else scores.argmax(axis=1)

    # Bisection leaves each query nearer to a boundary than float32 can resolve.
    near, far = X[:600], X[600:]
    for _ in range(34):
        middle = (near + far) / 2
        same = (labels(middle) == labels(near))[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    queries = np.vstack([near, far, X, X * 1e30])
    assert_array_equal(model.predict(queries), labels(queries))


@pytest.mark.parametrize("nu", [0.02, 0.5, 1])
def test_nu_bounds_the_outliers_and_the_support(nu):
    X, _ = blobs(300)
    model = OneClassSVM(nu=nu, gamma=2).fit(X)
    assert (model.predict(X) < 0).mean() <= nu <= len(model.support_) / 300


@pytest.mark.parametrize("rare", [3, 3000])
def test_with_a_head_start(rare):
    X, _ = blobs(9000, width=2)
    y = X[:, 0] > np.sort(X[:, 0])[-rare - 1]
    model = SVC().fit(X, y)
    coef, signs = np.zeros(9000), 2.0 * y - 1
    coef[model.support_] = model.dual_coef_[0]
    fitted = np.exp(-model.kernel_.gamma * cdist(X, model.support_vectors_, "sqeuclidean"))
    assert (
        gap(fitted @ model.dual_coef_[0], coef, signs, np.minimum(signs, 0), np.maximum(signs, 0))
        <= model.tol
    )


def test_a_far_row_is_an_outlier_however_small_the_offset():
    X, _ = blobs(500, width=5)
    assert OneClassSVM(gamma=10, nu=0.001).fit(X).predict([[1e3] * 5]) == -1


def test_a_linear_machine_keeps_wide_queries_sparse():
    X = sparse.random_array((200, 50_000), density=0.003, rng=0, format="csr")
    model = SVC(kernel="linear").fit(X, np.arange(200) % 2)
    tracemalloc.start()
    values = model.decision_function(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 200 * 50_000 / 10
    assert_allclose(values, (X @ model.coef_.T).toarray()[:, 0] + model.intercept_)
