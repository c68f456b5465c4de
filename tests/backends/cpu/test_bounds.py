"""Each codec's values stay within the bound that it gives, in every formula that it takes."""

import numpy as np
import pytest

from kinlearn import _core
from kinlearn.backends import bounds
from kinlearn.backends.cpu import codecs, loops
from kinlearn.kernels import ExpChiSquare, Exponential, Gaussian, Laplacian, Linear, Polynomial

KERNELS = [
    Linear(),
    Gaussian(),
    Gaussian(gamma=3.0),
    Polynomial(4, coef0=-1),
    Polynomial(0),
    Laplacian(),
    Exponential(),
    Exponential(power=0.6),
    2 * Exponential(power=1.7),
    ExpChiSquare(),
    2 * Gaussian(),
    1e-4 * Laplacian(),
    1e9 * Gaussian(),
    3 * Polynomial(2, coef0=1),
    Gaussian() + 0.1 * Linear(),
    Gaussian() * Polynomial(2, coef0=1),
    0.5 * (Laplacian() + Gaussian()) * Gaussian(gamma=0.1),
]


def assert_sums_are_bounded(held, K):
    """There is one sum for each row on its own, and one of them all."""
    weights = np.concatenate([np.full(60, 0.3), np.random.default_rng(0).random(60)])
    matrix, sums = np.vstack([np.diag(weights[:60]), weights[60:]]), np.empty((61, 60))
    terms = (
        np.array([0, 60]),
        matrix.T.astype(held.rows.dtype, "C"),
        np.arange(61)[None],
        np.zeros(61),
    )
    _core.shared_sums(held.rows, *terms, held.rows, sums, 1)
    error = held.error_in_sums
    assert (np.abs(sums - matrix @ K) <= np.outer(matrix @ error, error)).all()


def draw(width, scale=1, offset=0):
    rng = np.random.default_rng(width)
    X = rng.exponential(size=(60, width)) * scale + offset
    X[30:] = X[:30] * (1 + 1e-3 * rng.random((30, width)))
    return X


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("width", [1, 10, 200])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e4)])
@pytest.mark.parametrize("tolerance", [1e-4, 1e-2])
def test_sums_stay_within_their_bound(kernel, width, scale, offset, tolerance):
    X = draw(width, scale, offset)
    kernel = kernel.resolved(X, np.ones(60))
    both = bounds.approximations(kernel.encoder(X)(X), tolerance, codecs.cpu_codecs(1)).first()
    if both and np.isfinite(both[0].error_in_sums).all():
        assert_sums_are_bounded(both[0], kernel(X))
    else:
        assert scale > 1 or offset > 0


@pytest.mark.parametrize("kernel", [Gaussian(), Linear(), Gaussian() + Linear()], ids=repr)
def test_mostly_zero_rows_stay_within_their_bound(kernel):
    X = draw(200) * (np.random.default_rng(0).random((60, 200)) < 0.1)
    kernel = kernel.resolved(X, np.ones(60))
    held, _ = bounds.approximations(kernel.encoder(X)(X), 1e-4, codecs.cpu_codecs(1)).first()
    assert_sums_are_bounded(held, kernel(X))


def test_a_multiple_of_a_gaussian_costs_no_more_than_the_gaussian():
    X = draw(10)
    plain, doubled = (
        bounds.approximations(kernel.encoder(X)(X), 1e-4, codecs.cpu_codecs(1)).first()[0].rows
        for kernel in (Gaussian(gamma=1), 2 * Gaussian(gamma=1))
    )
    assert (doubled.dtype, doubled.cost) == ("float32", plain.cost)
    assert np.allclose(loops.diagonal(doubled, 1), 2)


@pytest.mark.parametrize("codec", codecs.CODECS, ids=lambda codec: codec.__name__)
def test_a_row_too_long_for_a_codec_gets_no_promise(codec, monkeypatch):
    monkeypatch.setattr(codecs, "CODECS", [codec])
    X = np.random.default_rng(0).integers(0, 9, (600, 70)).astype(float)
    encode, queries = Gaussian(gamma=0.01).encoder(X), X[:3] * [[1], [1e200], [1]]
    if both := bounds.approximations(encode(X), 1e-2, codecs.cpu_codecs(1)).first(encode(queries)):
        assert np.isfinite(both[1].error_in_sums).tolist() == [True, False, True]
    else:
        assert issubclass(codec, codecs.Quantized | codecs.Narrow) or not _core.SHORTS_PAY
