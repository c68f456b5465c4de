"""Every route to a Newton direction leads to the same optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from kinlearn.backends.blas import blas_threads_for
from kinlearn.solvers import primal
from kinlearn.solvers.primal import Design, PrimalStopping, design, direction, newton, solve_linear
from kinlearn.solvers.primal.row_space import RowSpace
from kinlearn.stopping import Deadline, Stop

STOPPING = PrimalStopping(tol=1e-9, max_iter=300)


def problem(kind, n_rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width)) * (rng.random((n_rows, width)) < 0.3)
    scores = X @ rng.normal(size=(width, 3)) + rng.normal(size=(n_rows, 3))
    costs, signs = rng.uniform(0, 2, n_rows), np.sign(scores[:, 0] + 0.5)
    return X, {
        "logistic": primal.Logistic(costs, signs),
        "softmax": primal.Softmax(costs, np.arange(3)[:, None] == scores.argmax(axis=1)),
        "hinge": primal.Hinge(costs, signs, squared=False, stiffness=0.5),
        "squared_hinge": primal.Hinge(costs, signs, squared=True),
        "squared": primal.Squared(costs, scores[:, 0]),
    }[kind]


def solve(rows, loss, stopping=STOPPING):
    with blas_threads_for(rows.size):
        fit = solve_linear(Design(rows), [loss], 1, stopping)
    assert fit.stop is Stop.CONVERGED
    return np.column_stack([fit.coef, fit.intercept])


each_loss = pytest.mark.parametrize(
    "kind", ["logistic", "softmax", "hinge", "squared_hinge", "squared"]
)


@pytest.mark.parametrize("kind", ["logistic", "softmax", "squared_hinge", "squared"])
def test_derivatives_match_finite_differences(kind):
    _, loss = problem(kind, 30, 4)
    scores, change = np.random.default_rng(1).normal(size=(2, len(loss.best_constant()), 30))
    above, below, at = scores + 1e-6 * change, scores - 1e-6 * change, loss.differentiate(scores)
    assert np.vdot(at.slopes, change) == pytest.approx(
        (loss.value(above) - loss.value(below)) / 2e-6
    )
    bent = (loss.differentiate(above).slopes - loss.differentiate(below).slopes) / 2e-6
    assert_allclose(at.bend(change), bent, atol=1e-7)


@each_loss
def test_a_sampled_hessian_in_small_blocks(kind, monkeypatch):
    X, loss = problem(kind, 1500, 10)
    exact = solve(X, loss)
    monkeypatch.setattr(direction.Hessian, "_sample_size", lambda self: 100)
    monkeypatch.setattr(design, "BLOCK", 1000)
    assert_allclose(solve(X, loss), exact, atol=1e-3)


@each_loss
@pytest.mark.parametrize("shape", [(300, 20), (30, 200)])
def test_sparse_rows_with_no_factor_and_no_change_of_basis(kind, shape, monkeypatch):
    X, loss = problem(kind, *shape)
    exact = solve(X, loss)
    monkeypatch.setattr(direction, "FACTOR_BYTES", 0)
    monkeypatch.setattr(RowSpace, "pays", lambda design: False)
    assert_allclose(solve(sparse.csr_array(X), loss), exact, atol=1e-3)


@each_loss
def test_columns_that_few_rows_touch(kind, monkeypatch):
    X, loss = problem(kind, 60, 300)
    X[:, 5:] *= np.random.default_rng(1).random((60, 295)) < 0.05
    exact = solve(X, loss)
    monkeypatch.setattr(RowSpace, "pays", lambda design: False)
    assert_allclose(solve(sparse.csr_array(X), loss), exact, atol=1e-3)


@each_loss
def test_float32_rows(kind):
    X, loss = problem(kind, 1500, 10)
    assert_allclose(
        solve(X.astype(np.float32), loss, PrimalStopping(1e-6, 300)), solve(X, loss), atol=0.01
    )


def test_a_search_that_meets_rounding_ends_and_says_so(monkeypatch):
    monkeypatch.setattr(newton, "target_gap", lambda *_: -1.0)
    X, loss = problem("squared", 100, 5)
    fit = solve_linear(Design(X), [loss], 1, STOPPING)
    assert fit.stop is Stop.STALLED
    assert fit.steps < 100


@pytest.mark.parametrize("shape", [(3000, 60), (30, 3000)])
def test_a_late_fit_makes_no_factor_and_still_uses_the_features(shape, monkeypatch):
    monkeypatch.setattr(newton, "_FIRST_STEP", 1e-300)
    monkeypatch.setattr(design, "BLOCK", 1000)
    monkeypatch.setattr(direction, "_cholesky", None)
    monkeypatch.setattr(RowSpace, "__init__", None)
    X, loss = problem("squared", *shape)
    fit = solve_linear(Design(X), [loss], 1, PrimalStopping(1e-9, 300, Deadline(0)))
    assert (fit.stop, fit.steps) == (Stop.DEADLINE, 1)
    assert np.corrcoef(X @ fit.coef[0], loss.targets)[0, 1] > 0.5


@each_loss
@pytest.mark.parametrize("span", [1e8, 1e10, 1e12])
def test_a_start_and_an_end_time_fit_as_their_sum_and_difference_do(kind, span):
    X, loss = problem(kind, 400, 4)
    times = np.random.default_rng(1).uniform(-span, span, (400, 1))
    given = np.column_stack([(times + X[:, :1] * [1, -1]) / np.sqrt(2), X[:, 1:]])
    turned = np.column_stack([times, X])
    stopping = PrimalStopping(1e-6, 300)
    found, expected = (
        np.column_stack([rows, np.ones(400)]) @ solve(rows, loss, stopping).T
        for rows in (given, turned)
    )
    assert_allclose(found, expected, atol=0.02)
