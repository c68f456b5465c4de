import pickle

import numpy as np
import pytest
from formulas import FORMULAS, literal_matrix
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from kinlearn import kernels
from kinlearn.data.rows import runs_dense

every_kernel = pytest.mark.parametrize(("kernel", "formula"), FORMULAS.values(), ids=FORMULAS)


def histograms(rows, width, filled=0.6, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((rows, width)) * (rng.random((rows, width)) < filled)


@every_kernel
@pytest.mark.parametrize(
    ("rows", "columns", "width"), [(1, 1, 1), (5, 17, 3), (13, 7, 9), (7, 65, 64), (25, 9, 131)]
)
def test_dense_values_equal_the_formula(kernel, formula, rows, columns, width):
    A, B = histograms(rows, width), histograms(columns, width, seed=1)
    assert_allclose(kernel(A, B), literal_matrix(formula, A, B), rtol=1e-12, atol=1e-14)
    assert_allclose(kernel(A), literal_matrix(formula, A, A), rtol=1e-12, atol=1e-14)


@every_kernel
def test_sparse_values_equal_the_formula(kernel, formula):
    A, B = histograms(14, 300, 0.05), histograms(19, 300, 0.05, seed=1)
    A[3] = B[5] = 0
    assert not runs_dense(sparse.csr_array(B))
    expected = literal_matrix(formula, A, B)
    for left, right in [(sparse.csr_array(A), sparse.csc_matrix(B)), (A, sparse.csr_array(B))]:
        assert_allclose(kernel(left, right), expected, rtol=1e-12, atol=1e-14)
    assert_allclose(kernel(sparse.coo_array(A), B), expected, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("name", ["rbf", "chi_square", "sum"])
@pytest.mark.parametrize("width", [5, 70])
def test_a_value_depends_on_neither_threads_nor_company(name, width):
    kernel, X = FORMULAS[name][0], histograms(600, width)
    whole = kernel(X, X, n_jobs=2)
    assert_array_equal(kernel(X, X, n_jobs=1), whole)
    assert_array_equal(kernel(X, n_jobs=2), whole)
    assert_array_equal(kernel(X[77:78], X), whole[77:78])


@pytest.mark.parametrize("width", [2, 100])
def test_gaussian_ignores_an_offset(width):
    X = np.random.default_rng(0).integers(0, 3, (20, width)).astype(float)
    assert_allclose(kernels.Gaussian()(X + 1e9), kernels.Gaussian()(X), rtol=1e-11)


def test_scale_gamma():
    X = histograms(30, 6)
    ones = np.ones(30)
    assert kernels.Gaussian().resolved(X, ones).gamma == pytest.approx(1 / (6 * X.var()))
    assert kernels.Gaussian().resolved(np.full((30, 6), 0.1), ones).gamma == 1
    assert kernels.Sigmoid("auto").resolved(X, ones).gamma == 1 / 6
    mean = literal_matrix(lambda a, b: np.abs(a - b).sum(), X, X).mean()
    assert kernels.Laplacian().resolved(X, ones).gamma == pytest.approx(1 / mean)


@pytest.mark.parametrize("kernel", [kernels.Gaussian(), kernels.ExpChiSquare()])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_scale_gamma_counts_rows_by_weight(kernel, form):
    X, weights = histograms(4, 3), np.array([5, 1, 0, 2])
    repeated = kernel.resolved(X.repeat(weights, axis=0), np.ones(8))
    assert kernel.resolved(form(X), weights.astype(float)).gamma == pytest.approx(repeated.gamma)


def test_parameters_of_a_combination_can_be_set_cloned_and_pickled():
    kernel = kernels.Gaussian(gamma=1) + np.float64(0.5) * kernels.Linear()
    copy = pickle.loads(pickle.dumps(clone(kernel))).set_params(left__gamma=0, right__factor=2)
    assert copy([[1.0]], [[3.0]]) == 7
    assert kernel.left.gamma == 1


@pytest.mark.parametrize(
    ("kernel", "X", "cause"),
    [
        (kernels.ChiSquare(), [[-1.0]], "Negative"),
        (kernels.ExpChiSquare(), [[-1.0]], "Negative"),
        (kernels.Linear() + kernels.Intersection(), sparse.csr_array([[-1.0]]), "Negative"),
        (kernels.Gaussian(gamma=1, sigma=1), [[1.0]], "not both"),
        (kernels.Gaussian(gamma=-1), [[1.0]], "gamma"),
        (kernels.Gaussian(sigma=0), [[1.0]], "sigma"),
        (kernels.Polynomial(degree=1.5), [[1.0]], "degree"),
        (kernels.Polynomial(200, 1.0), [[1e3]], "overflow"),
        (-1 * kernels.Linear(), [[1.0]], "factor"),
        (kernels.Linear(), [[np.nan]], "NaN"),
        (kernels.Linear(), ["cat", "car"], "string kernel"),
        (kernels.Function(lambda A, B: 1.0), [[1.0], [2.0]], "shape"),
    ],
)
def test_bad_input_is_named(kernel, X, cause):
    with pytest.raises(ValueError, match=cause):
        kernel(X)
