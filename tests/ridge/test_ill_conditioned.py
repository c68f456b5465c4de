"""Unscaled columns, and penalties of 0 or nearly: the right fit, and a true account of it."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

import kinlearn
from kinlearn import KernelRidge, kernels
from kinlearn.kernels.monomials import Monomials
from kinlearn.ridge import KernelRidgeClassifier
from kinlearn.solvers.ridge import features, least_squares, solve

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(60, 4))
Y = X[:, 1:3] @ [[2, 0], [-1, 1]] + 30 + 0.2 * RANDOM.normal(size=(60, 2))
WEIGHTS = RANDOM.uniform(0.5, 3, 60)


def exact_predictions(rows, y, queries, alpha, degree, intercept):
    """Solve the dual system of (a·b + degree - 1) ^ degree by elimination, in fractions."""
    exact = np.vectorize(Fraction)
    rows, queries, n = exact(rows), exact(queries), len(rows)
    table = np.zeros((n + 1, n + 2), object)
    table[:n, :n] = (rows @ rows.T + degree - 1) ** degree + np.diag(exact(alpha / WEIGHTS[:n]))
    table[:n, n] = table[n, :n] = int(intercept)
    table[n, n], table[:n, -1] = Fraction(not intercept), exact(y)
    for i in range(n + 1):
        pivot = table[i] / table[i, i]
        table -= np.outer(table[:, i], pivot)
        table[i] = pivot
    values = (queries @ rows.T + degree - 1) ** degree @ table[:n, -1] + table[n, -1]
    return values.astype(float)


def fitted(model, *data):
    """Return the model, having checked that it warns exactly if its residual is above tol."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(*data)
    assert [w.category for w in caught] == [ConvergenceWarning] * (model.residual_ > model.tol)
    return model


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(("unit", "origin"), [(1e6, 0), (1e15, 0), (1e5, 1.7e9)])
@pytest.mark.parametrize("by_newton", [False, True])
def test_an_unscaled_column(unit, origin, degree, intercept, by_newton, monkeypatch):
    if by_newton:
        monkeypatch.setattr(features, "_FACTOR_UP_TO", 0)
        origin = min(origin, 10 * unit)
    rows = np.round(64 * X) / 64 * [unit, 1, 1, 1] + [origin, 0, 0, 0]
    kernel = kernels.Linear() if degree == 1 else kernels.Polynomial(2, 1.0, 1.0)
    model = KernelRidge([0.5, 4], kernel=kernel, fit_intercept=intercept)
    model.fit(rows[:18], Y[:18], WEIGHTS[:18])
    expected = exact_predictions(rows[:18], Y[:18, 1], rows[18:], 4, degree, intercept)
    assert_allclose(model.predict(rows[18:])[:, 1], expected, atol=1e-4)
    errors = (Y - model.predict(rows))[:18]
    assert_allclose(model.dual_coef_ * [0.5, 4], errors * WEIGHTS[:18, None], atol=1e-3)


def test_unscaled_rows_that_are_sparse_wide_repeated_or_classes(tmp_path):
    noise = sparse.random_array((60, 2000), density=0.002, rng=np.random.default_rng(0))
    rows = sparse.hstack([1e9 * X[:, [0, 0]], X[:, 1:], noise], format="csr")
    for each in (rows, rows[:, :200], rows[:, :5].toarray().astype(np.float32)):
        model = KernelRidge(fit_intercept=True).fit(each[:45], Y[:45, 0])
        assert model.score(each[45:], Y[45:, 0]) > 0.95
        kinlearn.save(model, tmp_path / "wide.kin")
        assert (kinlearn.load(tmp_path / "wide.kin").predict(each) == model.predict(each)).all()
        labels = X[:, 1] > 0
        assert KernelRidgeClassifier(kernel="linear").fit(each, labels).score(each, labels) > 0.9


@pytest.mark.parametrize("kernel", [kernels.Polynomial(3, 0.3, 2), 5 * kernels.Polynomial(2, 1, 0)])
def test_monomials_multiply_to_the_kernel(kernel):
    monomials = Monomials.of(kernel)
    assert monomials(X).shape == (60, monomials.count(4))
    assert_allclose(monomials(X) @ monomials(X).T, kernel(X), atol=1e-10)


@pytest.mark.parametrize("alpha", [0, 1e-25])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
def test_no_penalty_gives_the_shortest_weighted_least_squares(
    alpha, intercept, kernel, monkeypatch
):
    monkeypatch.setattr(least_squares, "_MOST_ROWS", 16)
    rows = np.column_stack([X + 3, 10 * X[:, 0] - X[:, 1] + 27, np.full(60, 0.1)])
    queries, roots = np.random.default_rng(0).normal(size=(9, 6)), np.sqrt(WEIGHTS)[:, None]
    centre, level = (intercept * np.average(a, axis=0, weights=WEIGHTS) for a in (rows, Y))
    coef = np.linalg.lstsq(roots * (rows - centre), roots * (Y - level), 1e-10)[0]
    seen = (lambda a: a) if kernel == "linear" else (lambda a: a @ rows.T)
    model = KernelRidge(alpha, kernel=kernel, fit_intercept=intercept)
    fitted(model, seen(rows), Y, WEIGHTS)
    assert_allclose(model.predict(seen(queries)), (queries - centre) @ coef + level, atol=1e-3)
    if not alpha:
        assert_allclose(rows.T @ model.dual_coef_, coef, atol=1e-3)


@pytest.mark.parametrize("direct_up_to", [0, 2500])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("alpha", [0, 1e-18, 1e-13, 1e-9, 1e-5])
def test_repeated_rows_get_their_weighted_mean(alpha, intercept, direct_up_to, monkeypatch):
    monkeypatch.setattr(solve, "DIRECT_UP_TO", direct_up_to)
    rows, y = np.tile(X[:30], (2, 1)), Y[:, 0]
    model = KernelRidge(alpha, kernel="rbf", gamma=2, fit_intercept=intercept)
    fitted(model, rows, y, WEIGHTS)
    means = np.average(y.reshape(2, 30), axis=0, weights=WEIGHTS.reshape(2, 30))
    assert_allclose(model.predict(X[:30]), means, atol=2e-3)
    misses = y - model.predict(rows) - alpha / WEIGHTS * model.dual_coef_
    size = np.linalg.norm(y - intercept * np.average(y, weights=WEIGHTS))
    assert np.linalg.norm(misses) / size == pytest.approx(model.residual_, rel=0.01, abs=1e-4)


def test_slow_conjugate_gradients_give_way_to_a_factor(monkeypatch):
    monkeypatch.setattr(solve, "DIRECT_UP_TO", 400)
    random = np.random.default_rng(5)
    rows = random.normal(size=(900, 2))
    y = np.cos(rows[:, 1]) + 0.1 * random.normal(size=900)
    model = fitted(KernelRidge(1e-7, kernel="rbf", gamma=3), rows, y)
    expected = np.linalg.solve(rbf_kernel(rows, gamma=3) + 1e-7 * np.eye(900), y)
    assert_allclose(model.predict(rows), y - 1e-7 * expected, atol=1e-5)
    assert model.n_iter_ < 50


def test_values_beyond_float32_and_a_matrix_of_zeros():
    huge = KernelRidge(1e60, kernel=1e60 * kernels.Gaussian(1.0), tol=1e-3).fit(X, Y)
    plain = KernelRidge(1, kernel=kernels.Gaussian(1.0)).fit(X, Y)
    assert_allclose(huge.predict(X), plain.predict(X), rtol=1e-3)
    for kernel in ("linear", "sigmoid"):
        blank = fitted(KernelRidge(0, kernel=kernel, coef0=0, fit_intercept=True), 0 * X, Y)
        assert_allclose(blank.predict(0 * X[:1])[0], Y.mean(axis=0))
