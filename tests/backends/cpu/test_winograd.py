"""Winograd's products give the Euclidean distance, whether or not this processor would use them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kinlearn import SVR
from kinlearn.backends.cpu import codecs, costs, loops
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.kernels import Gaussian

WIDTHS = [64, 65, 66, 67, 71, 127, 128, 130, 200]


@pytest.fixture(autouse=True)
def pairs_pay(monkeypatch):
    monkeypatch.setattr(costs, "PAIRS_PAY", True)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float64_values_are_right_and_the_same_alone_as_in_a_batch(width, dtype):
    X = np.random.default_rng(width).normal(1, 1, (70, width)).astype(dtype)
    formula = Gaussian(gamma=1 / width).encoder(X)
    encode = float64_encoder(formula(X), 1)
    rows = encode(formula(X))
    K = loops.block(rows, rows, 1)
    assert_allclose(K, np.exp(-cdist(X, X, "sqeuclidean") / width), rtol=0, atol=1e-13)
    assert_array_equal(K, K.T)
    assert_array_equal(K.diagonal(), 1)
    assert_array_equal(loops.block(encode(formula(X[5:6])), rows, 1), K[5:6])


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("signs", [[1], [1, -1, 1]], ids=["alike", "cancelling"])
def test_float32_distances_stay_within_their_bound(width, signs):
    rng = np.random.default_rng(width)
    pattern = np.resize(np.resize(signs, 64), width)
    X = rng.normal(size=(60, 1)) ** 3 * pattern * (1 + 1e-3 * rng.random((60, width)))
    held = codecs.Float32(1).distances(X, 1.0, "squared_euclidean", 1e-4)(X)
    exact, found = cdist(X, X, "sqeuclidean"), loops.block(held.rows, held.rows, 1)
    assert (abs(found - exact) <= held.relative * exact + held.error + held.error[:, None]).all()


def test_a_row_too_long_for_float32_is_promised_nothing_though_its_pairs_cancel():
    X = np.random.default_rng(0).normal(size=(300, 66))
    coder = codecs.Float32(1).distances(X, 1.0, "squared_euclidean", 1e-4)
    X[0, :2] = 1e25, -1e25
    assert_array_equal(np.isinf(coder(X).error), np.arange(300) == 0)


def test_a_model_is_the_same_without_them(monkeypatch):
    X = np.random.default_rng(0).normal(size=(700, 80))
    paired = SVR(tol=1e-7).fit(X, X[:, 0]).predict(X)
    monkeypatch.setattr(costs, "PAIRS_PAY", False)
    assert_allclose(SVR(tol=1e-7).fit(X, X[:, 0]).predict(X), paired, atol=1e-6)
