import warnings

import numpy as np
import pytest
from formulas import FORMULAS, literal_matrix
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import kernel_ridge
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import KernelRidge, kernels
from kinlearn.ridge import KernelRidgeClassifier
from kinlearn.solvers.ridge import cholesky, preconditioners, solve, system

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.random((300, 5)), RANDOM.random((20, 5))
Y = np.column_stack([np.sin(5 * X[:, 0]) + 100, X[:, 1] * X[:, 2]])
WEIGHTS = RANDOM.integers(0, 4, 300)


@parametrize_with_checks(
    [KernelRidge(), KernelRidge(kernel="rbf", fit_intercept=True), KernelRidgeClassifier()]
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.fixture(params=["direct", "float32 factor", "conjugate gradients"])
def method(request, monkeypatch):
    monkeypatch.setattr(cholesky, "_PANEL", 70)
    monkeypatch.setattr(system, "_WORK_AT_A_TIME", 1)
    monkeypatch.setattr(system, "_FEWEST_ROWS", 110)
    if request.param != "direct":
        monkeypatch.setattr(solve, "DIRECT_UP_TO", 0)
        monkeypatch.setattr(solve, "_FACTOR_FROM_WIDTH", 0 if "factor" in request.param else 99)
        monkeypatch.setattr(preconditioners, "_LARGEST_BLOCK", 40)
    return request.param


@pytest.mark.parametrize(
    "kernel", ["linear", "rbf", "poly", "polynomial", "laplacian", "sigmoid", "chi2", "cosine"]
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_gives_scikit_learn_s_model(kernel, form, method):
    settings = {"alpha": [0.1, 2], "kernel": kernel, "gamma": 0.5 if kernel == "chi2" else None}
    ours = KernelRidge(**settings).fit(form(X), Y, WEIGHTS)
    theirs = kernel_ridge.KernelRidge(**settings).fit(X, Y, WEIGHTS)
    assert_allclose(ours.predict(form(QUERIES)), theirs.predict(QUERIES), atol=1e-5)
    assert ours.residual_ <= ours.tol
    assert ours.dual_coef_.shape == theirs.dual_coef_.shape


@pytest.mark.parametrize("name", ["exponential", "exponential_power", "intersection", "product"])
def test_a_free_intercept_solves_the_bordered_system(name, method):
    kernel, formula = FORMULAS[name]
    rows, y, weights = X[:120], Y[:120, 0], 1.0 + WEIGHTS[:120]
    matrix = np.pad(
        literal_matrix(formula, rows, rows) + np.diag(0.3 / weights), (0, 1), constant_values=1
    )
    matrix[-1, -1] = 0
    *coef, intercept = np.linalg.solve(matrix, np.append(y, 0))
    model = KernelRidge(0.3, kernel=kernel, fit_intercept=True).fit(rows, y, weights)
    assert_allclose(model.dual_coef_, coef, atol=1e-5)
    assert model.intercept_ == pytest.approx(intercept)


def test_a_large_problem_never_holds_its_matrix(monkeypatch):
    monkeypatch.setattr(solve, "Cholesky", None)
    rows = np.random.default_rng(1).normal(size=(4000, 6))
    model = KernelRidge(0.1, kernel="exponential").fit(rows, y := np.sin(rows[:, 0]))
    residual = y - model.predict(rows) - 0.1 * model.dual_coef_
    assert np.linalg.norm(residual) / np.linalg.norm(y) == pytest.approx(model.residual_, abs=1e-11)
    assert model.residual_ <= 1e-8
    with pytest.warns(ConvergenceWarning, match="residual"):
        model.set_params(max_iter=2).fit(rows, y)


def test_precomputed_matrices_strings_and_functions_of_two_rows(method):
    expected = KernelRidge().fit(X, Y, WEIGHTS).predict(QUERIES)
    given = KernelRidge(kernel="precomputed").fit(X @ X.T, Y, WEIGHTS)
    assert_allclose(given.predict(QUERIES @ X.T), expected, atol=1e-5)
    called = KernelRidge(kernel=lambda a, b, by: by * a @ b, kernel_params={"by": 1})
    assert_allclose(
        called.fit(X[:30], Y[:30]).predict(QUERIES),
        KernelRidge().fit(X[:30], Y[:30]).predict(QUERIES),
        atol=1e-5,
    )
    texts = KernelRidge(1e-6, kernel=kernels.Spectrum(2)).fit(["abab", "cdcd"], [1, 2])
    assert_allclose(texts.predict(["cdcd"]), [2], atol=1e-4)


def test_no_penalty_on_a_singular_matrix_gives_least_squares():
    with pytest.warns(ConvergenceWarning, match="singular"):
        model = KernelRidge(0).fit(X, Y[:, 1])
    assert_allclose(model.predict(QUERIES), QUERIES @ np.linalg.lstsq(X, Y[:, 1])[0], atol=1e-8)


def test_it_saves(tmp_path):
    model = KernelRidge(kernel=kernels.Exponential(power=1.5), fit_intercept=True).fit(X, Y)
    kinlearn.save(model, tmp_path / "ridge.kin")
    assert (kinlearn.load(tmp_path / "ridge.kin").predict(QUERIES) == model.predict(QUERIES)).all()


@pytest.mark.parametrize("degree", [2, 2.0, 1.5])
@pytest.mark.parametrize("name", sorted(kernel_metrics()))
def test_every_name_of_scikit_learn_s_gives_its_model_and_saves(name, degree, tmp_path):
    rows = np.vstack([np.zeros(5), X[:40]])
    settings = {"alpha": 30, "kernel": name, "degree": degree, "gamma": 0.3}
    kinlearn.save(KernelRidge(**settings).fit(rows, Y[:41]), tmp_path / "named.kin")
    with warnings.catch_warnings(action="ignore"):
        expected = kernel_ridge.KernelRidge(**settings).fit(rows, Y[:41]).predict(QUERIES)
    assert_allclose(kinlearn.load(tmp_path / "named.kin").predict(QUERIES), expected, atol=1e-7)


def test_a_fractional_power_of_a_negative_number_is_refused():
    with pytest.raises(ValueError, match="no whole number"):
        KernelRidge(kernel="poly", degree=1.5, coef0=0).fit(X - 0.5, Y)


@pytest.mark.parametrize(
    "bad", [{"alpha": -1}, {"alpha": [1, 2, 3]}, {"kernel": "round"}, {"tol": 0}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        KernelRidge(**bad).fit(X, Y)
