import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinlearn import kernels
from kinlearn.backends import backend_for
from kinlearn.solvers.ridge import RidgeSystem
from kinlearn.solvers.ridge.leave_one_out import solve_and_leave_out

RANDOM = np.random.default_rng(0)
X = RANDOM.random((250, 3))
TARGETS = np.column_stack([np.sin(5 * X[:, 0]), X[:, 1] + 0.1 * RANDOM.normal(size=len(X))])
SPREAD = RANDOM.uniform(0.5, 2, len(X))


# The last alpha is too small for a float32 factor.
@pytest.mark.parametrize("alpha", [1, 1e-2, 1e-8])
@pytest.mark.parametrize("n_left_out", [0, 1, 120, 250])
def test_it_gives_the_values_of_fits_without_each_row(alpha, n_left_out):
    kernel, ridge = kernels.Gaussian(3.0), alpha * SPREAD
    found = solve_and_leave_out(RidgeSystem(kernel, X, ridge, backend_for(1)), TARGETS, n_left_out)
    matrix = kernel(X) + np.diag(ridge)
    assert_allclose(matrix @ found.coef, TARGETS, atol=1e-3)
    assert found.left_out.shape == (n_left_out, 2)
    for place in range(0, n_left_out, 17):
        row = len(X) - n_left_out + place
        others = np.delete(np.arange(len(X)), row)
        coef = np.linalg.solve(matrix[np.ix_(others, others)], TARGETS[others])
        assert_allclose(found.left_out[place], matrix[row, others] @ coef, atol=1e-3)


def test_a_singular_system_gets_least_squares_and_no_left_out_values():
    system = RidgeSystem(kernels.Linear(), X, np.zeros(len(X)), backend_for(1))
    found = solve_and_leave_out(system, TARGETS, 5)
    assert_allclose(X @ (X.T @ found.coef), X @ np.linalg.lstsq(X, TARGETS)[0], atol=1e-6)
    assert np.isnan(found.left_out).all()
