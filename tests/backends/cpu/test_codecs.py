"""A new codec is one class and one entry in the list, and then serves every job."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from optimality import violation
from scipy.spatial.distance import cdist

from kinlearn import SVC, NearestNeighbors, _core
from kinlearn.backends.cpu import codecs
from kinlearn.kernels import Gaussian, Kernel, Linear


class Float16(codecs.CpuCodec):
    rows_held = 0

    def products(self, reference, scale, centre, tolerance):
        def encode(X):
            Float16.rows_held += len(X)
            exact = (X - (0 if centre is None else centre)) * scale**0.5
            norms = np.square(exact).sum(axis=1)
            values = exact.astype(np.float16).astype(np.float32)
            rows = _core.dense_rows(values, _core.Measure.dot)
            return codecs.Products(rows, norms, 2.0**-9 * norms + 1e-6)

        return encode  # It ignores `tolerance`, so callers must go by its bound.


class Hellinger(Kernel):
    takes = "histograms"

    def encoder(self, reference):
        dots = Linear().encoder(reference)
        return lambda X: dots(X**0.5)


@pytest.fixture
def codec(monkeypatch):
    monkeypatch.setattr(codecs, "CODECS", [Float16, *codecs.CODECS])
    monkeypatch.setattr(Float16, "rows_held", 0)
    return codecs.CODECS[0]


X = np.random.default_rng(0).random((1500, 70))
y = X[:, :3].argmax(axis=1)


@pytest.mark.parametrize("kernel", [Gaussian(), 2 * Gaussian() + Linear(), Hellinger()], ids=repr)
def test_it_steers_training_and_settles_labels(codec, kernel):
    model = SVC(kernel=kernel, C=0.1).fit(X, y)
    assert codec.rows_held >= 2 * len(X)  # once refused as exact, and once to steer
    assert violation(model, model.kernel_(X), y) <= model.tol
    codec.rows_held = 0
    assert_array_equal(model.predict(X), model.decision_function(X).argmax(axis=1))
    assert codec.rows_held >= len(X)


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 1), (Hellinger(), 0.5)])
def test_it_screens_a_search(codec, metric, power):
    found = NearestNeighbors(n_neighbors=3, metric=metric).fit(X[100:]).kneighbors(X[:100])[1]
    assert codec.rows_held == len(X)
    assert_array_equal(found, cdist(X[:100] ** power, X[100:] ** power).argsort()[:, :3])
