"""Small inputs that trip other libraries, and bad ones."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs, violation
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from kinlearn import SVC, SVR, OneClassSVM, kernels


def fit_or_warn(model, X, y, weights=None):
    """Fit, and tell whether the model claims to be optimal. If not, it must have warned."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        warnings.simplefilter("always", ConvergenceWarning)
        model.fit(X, y, weights)
    assert bool(caught) == (model.kkt_violation_ > model.tol)
    assert all("Scaling" in str(warning.message) for warning in caught)
    return not caught


def test_huge_polynomial_values_end():
    X, model = [[1, 99999], [2, 99999]], SVC(kernel="poly", degree=2, gamma=1)
    assert not fit_or_warn(model, X, [0, 1]) or model.predict(X).tolist() == [0, 1]


def test_one_feature_with_a_high_degree_and_large_penalty_ends():
    X, y = blobs(60, width=1)
    model = SVC(kernel="poly", degree=9, gamma=4, C=1e4)
    fit_or_warn(model, X, y)
    assert np.isfinite(model.decision_function(X)).all()


def test_overflow_is_named():
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly", degree=200, gamma=1).fit([[1e3], [2e3]], [0, 1])
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly", gamma=1).fit([[1], [2]], [0, 1]).predict([[1e200]])


def test_tied_votes_follow_one_rule():
    X, y = blobs(300, width=2, classes=3, seed=3)
    queries = np.random.default_rng(0).normal(size=(20000, 2)) * 3
    model = SVC(gamma=3, C=100, probability=True, random_state=0).fit(X, y)
    scores = model.decision_function(queries)
    assert (scores.round() == 1).all(axis=1).any()
    assert_array_equal(model.predict(queries), scores.argmax(axis=1))
    for break_ties in (True, False):
        model.set_params(break_ties=break_ties)
        assert_array_equal(model.predict(queries), model.predict_proba(queries).argmax(axis=1))


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_a_class_with_no_weight_stays_and_is_never_predicted(scheme):
    X, y = blobs(120, classes=4)
    model = SVC(kernel="linear", multi_class=scheme, probability=True).fit(X, y, 1.0 * (y > 0))
    without = SVC(kernel="linear", multi_class=scheme).fit(X[y > 0], y[y > 0])
    assert model.classes_.tolist() == [0, 1, 2, 3]
    assert_array_equal(model.predict(X * 5), without.predict(X * 5))
    assert not model.predict_proba(X)[:, 0].any()
    assert_array_equal(model.predict_proba(X * 5).argmax(axis=1), without.predict(X * 5))


def test_support_indexes_the_rows_as_given():
    model = SVC(kernel="linear").fit([[9], [0], [1], [2]], [0, 0, 0, 1], [0, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]


def test_a_weight_equals_repeating_the_row():
    X, y, weights = np.array([[0.0], [1], [3], [7]]), np.array([0, 1, 0, 1]), [5, 1, 1, 1]
    weighted = SVC(tol=1e-12).fit(X, y, weights)
    repeated = SVC(tol=1e-12).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("width", [5, 500])
def test_untidy_sparse_indices_equal_dense(width):
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(
        (rng.random(160), rng.integers(0, 5, 160), np.arange(0, 161, 4)), (40, width)
    )
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    y, indices = np.arange(40) % 2, X.indices.copy()
    expected = SVC(tol=1e-10).fit(X.toarray(), y).decision_function(X.toarray())
    assert_allclose(SVC(tol=1e-10).fit(X, y).decision_function(X), expected, atol=1e-8)
    assert_array_equal(X.indices, indices)


def test_a_function_sees_blocks_and_then_only_support_vectors():
    X, y = blobs(3000)
    X[:, 0] += 8 * y
    shapes = []

    def dot(A, B):
        shapes.append((len(A), len(B)))
        return A @ B.T

    model = SVC(kernel=dot).fit(X, y)
    assert sum(rows * columns for rows, columns in shapes) < 3000**2 / 2
    shapes.clear()
    model.predict(X[:10])
    assert shapes == [(len(model.support_), 10)]


@pytest.mark.parametrize("offset", [1000, 1e9])
def test_the_intercept_is_not_penalised(offset):
    X = offset + np.arange(4.0)[:, None]
    assert SVC(kernel="linear").fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


ROWS, LABELS = [[0.0], [1.0], [2.0]], [0, 1, 1]


@pytest.mark.parametrize(
    ("model", "X", "y", "cause"),
    [
        (SVC(), [[np.nan], [1], [2]], LABELS, "NaN"),
        (SVC(), np.array([[np.inf], [1], [2]]), LABELS, "infinity"),
        (SVC(), np.empty((0, 1)), [], "0 sample"),
        (SVC(), ROWS, [1, 1, 1], "1 class"),
        (SVC(), ROWS, [0, 1], "3 rows and 2 targets"),
        (SVC(), ROWS, [0, 1, np.nan], "NaN"),
        (SVC(), ROWS, np.array(["a", None, "b"], dtype=object), "missing"),
        (SVC(), ROWS, [0.1, 0.2, 0.3], "continuous"),
        (SVR(), ROWS, [0, 1, np.inf], "infinity"),
        (SVC(C=0), ROWS, LABELS, "C must"),
        (SVC(gamma="wide"), ROWS, LABELS, "gamma must"),
        (SVC(kernel="gauss"), ROWS, LABELS, "kernel must"),
        (SVC(kernel="precomputed"), ROWS, LABELS, "square"),
        (SVC(kernel="precomputed"), np.tri(3), LABELS, "symmetric"),
        (SVC(kernel="linear", C=np.inf), [[0], [1], [2]], [0, 1, 0], "finite C"),
        (SVC(kernel="spectrum"), ROWS, LABELS, "takes strings"),
        (SVC(tol=0), ROWS, LABELS, "tol must"),
        (SVC(degree=-1), ROWS, LABELS, "degree must"),
        (SVC(cache_size=0), ROWS, LABELS, "cache_size must"),
        (SVC(max_iter=-2), ROWS, LABELS, "max_iter must"),
        (SVC(n_jobs=0), ROWS, LABELS, "n_jobs must"),
        (SVC(time_limit=-1), ROWS, LABELS, "time_limit must"),
        (SVC(multi_class="all"), ROWS, LABELS, "multi_class must"),
        (SVC(class_weight={0: -1}), ROWS, LABELS, "class_weight must"),
        (SVR(epsilon=-1), ROWS, LABELS, "epsilon must"),
        (OneClassSVM(nu=1.5), ROWS, None, "nu must"),
    ],
)
def test_bad_input_is_named(model, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(ROWS)


def draw_rows(rng):
    rows, width = rng.choice([2, 3, 11, 13, 15, 17, 65, 300]), rng.choice([1, 2, 7, 9, 63, 65, 130])
    X = rng.normal(size=(rows, width)) * (rng.random((rows, width)) < rng.choice([0.1, 1]))
    X[:, rng.random(width) < 0.2] = 3
    X[rng.random(rows) < 0.3] = X[0]
    X = np.abs(X) * 10.0 ** rng.choice([-12, -3, 0, 0, 0, 3, 12]) + rng.choice([0, 0, 0, 1e3, 1e9])
    X = X.astype(rng.choice(["f8", "f4", "i8"]), order=rng.choice(["C", "F"]))[
        :: rng.choice([1, -1])
    ]
    X.flags.writeable = False
    return X


@pytest.mark.parametrize("seed", range(150))
def test_any_draw_ends_in_a_verified_answer_or_a_warning(seed):
    rng = np.random.default_rng(seed)
    X = draw_rows(rng)
    y = np.r_[0, 1, rng.integers(0, rng.choice([2, 4]), len(X) - 2)]
    weights = np.r_[1, 1, rng.choice([0, 1, 1, 1, 10.0 ** rng.choice([-8, 0, 6])], len(X) - 2)]
    C, gamma = 10.0 ** rng.choice([-9, -1, 0, 2, 7]), ["scale", "scale", 1e-9, 1e6][rng.integers(4)]
    model = [SVC(C=C), SVC(C=C, multi_class="ovr"), SVR(C=C), OneClassSVM()][rng.integers(4)]
    name = rng.choice(
        ["rbf", "rbf", "linear", "poly", "laplacian", "exp_chi_square", "intersection"]
    )
    model.set_params(kernel=str(name), gamma=gamma, max_iter=100_000)

    if fit_or_warn(model, X, y, weights):
        rows = X.astype(float)
        centred = isinstance(model.kernel_, kernels.Linear) and not isinstance(model, OneClassSVM)
        K = model.kernel_(rows - rows.mean(axis=0) if centred else rows)
        assert violation(model, K, y, weights) <= 2 * model.tol
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize("nu", [0.05, 1e-4, 1e-12])
@pytest.mark.parametrize("gamma", [1e-3, "scale", 100])
@pytest.mark.parametrize("weight", [1, 1e-5])
def test_at_most_a_share_nu_are_outliers_however_small_the_coefficients(nu, gamma, weight):
    X = np.random.default_rng(0).random((100, 4))
    model = OneClassSVM(nu=nu, gamma=gamma).fit(X, sample_weight=weight)
    assert (model.predict(X) < 0).mean() <= nu
    assert model.predict([[9, 9, 9, 9]]) == [-1]


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_a_linear_machine_is_the_same_from_sparse_rows_far_from_the_origin(kind):
    X, y = blobs(200, width=5)
    X = np.pad(X, ((0, 0), (0, 300)))
    near = kind(kernel="linear", tol=1e-6).fit(X, y)
    X[:, 0] += 2e7
    for rows in (X, sparse.csr_array(X)):
        far = kind(kernel="linear", tol=1e-6).fit(rows, y)
        assert_allclose(sparse.csr_array(far.coef_).toarray(), near.coef_, atol=1e-4)
        assert far.score(rows, y) == pytest.approx(near.score(X - 2e7 * np.eye(1, 305), y), 1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_change_to_coef_is_refused(form):
    X, y = blobs(50)
    model = SVC(kernel="linear").fit(form(X), y)
    with pytest.raises(ValueError, match="read-only"):
        model.coef_[0, 0] = 9
    with pytest.raises(AttributeError):
        model.coef_ = np.zeros((1, X.shape[1]))
