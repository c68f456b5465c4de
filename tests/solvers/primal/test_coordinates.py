"""Sparse rows take coordinate descent, and dense ones Newton's method, to the same optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kinlearn import LinearSVC
from kinlearn.solvers.primal import solve


def texts(seed):
    random = np.random.default_rng(seed)
    X = sparse.random_array((400, 300), density=0.04, format="csr", rng=random)
    return (
        X,
        (X @ random.normal(size=(300, 3)) + [0, 0.5, 1]).argmax(axis=1),
        random.integers(0, 3, 400),
    )


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("C", [0.01, 1, 1000])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_reaches_the_objective_of_newtons_method(loss, C, fit_intercept):
    X, y, weights = texts(0)

    def objective(rows):
        model = LinearSVC(C, loss=loss, fit_intercept=fit_intercept, tol=1e-7).fit(rows, y, weights)
        margins = np.where(y[:, None] == model.classes_, 1, -1) * model.decision_function(X)
        losses = np.maximum(1 - margins, 0) ** (1 if loss == "hinge" else 2)
        return C * weights @ losses + np.square(model.coef_).sum(axis=1) / 2

    assert_allclose(objective(X), objective(X.toarray()), rtol=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_it_needs_no_newton_step_on_text_whatever_the_threads(loss, monkeypatch):
    monkeypatch.delattr(solve, "minimise")
    X, y, _ = texts(1)
    one, two = (LinearSVC(0.1, loss=loss, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
