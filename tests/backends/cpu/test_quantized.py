"""Rows on evenly spaced levels are compared as bytes, and nobody can tell."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import violation
from scipy import sparse
from scipy.spatial.distance import cdist

from kinlearn import SVC, SVR, _core
from kinlearn.backends import backend_for, bounds
from kinlearn.backends.cpu import codecs, loops
from kinlearn.kernels import Gaussian

pytestmark = pytest.mark.skipif(not _core.LEVELS_PAY, reason="levels are not used here")


def pixels(rows=401, width=67, levels=256):
    return np.random.default_rng(0).integers(0, levels, (rows, width)).astype(float)


def with_stray(X, value):
    X[1, 5] = value  # The sample skips this row.
    return X


TABLES = {
    "bytes": pixels(),
    "shares": pixels() / 255,
    "centred": (pixels() / 255 - 0.13) / 0.31,
    "once float32": (pixels() / 255).astype(np.float32).astype(float),
    "flags": pixels(levels=2),
    "far": pixels(levels=17) / 3 + 1e9,
    "tiny": pixels() * 1e-120,
    "huge": pixels() * 1e120,
    "below the sample": with_stray(pixels(levels=5), -3),
    "between levels": with_stray(pixels(), 7.5),
    "barely off": with_stray(pixels(), 7 + 1e-6),
    "past the top": with_stray(pixels(), 256),
}


def gaussian(X):
    kernel = Gaussian().resolved(X, np.ones(len(X)))
    return kernel, lambda A: np.exp(-kernel.gamma * cdist(A, X, "sqeuclidean"))


def training_rows(X):
    return backend_for(1).gram(gaussian(X)[0].encoder(X)(X), 1e6)._rows


@pytest.mark.parametrize("width", [1, 2, 3, 5, 257, _core.MOST_INTEGER_COLUMNS])
@pytest.mark.parametrize("make", [_core.quantized_rows32, _core.quantized_rows64])
@pytest.mark.parametrize(
    ("measure", "name"), [("squared_euclidean", "sqeuclidean"), ("manhattan", "cityblock")]
)
def test_distances_are_exact(make, width, measure, name):
    X = np.vstack([np.zeros(width), np.full(width, 255), pixels(19, width)])
    moved = np.empty(len(X))
    rows = make(
        loops.source(3 * X - 7), np.full(width, -7), 3, _core.Measure[measure], 0.5, moved, 2
    )
    expected = (cdist(X, X, name) / 2).astype(rows.dtype)
    assert_array_equal(loops.block(rows, rows, 1), expected)
    assert (moved < 1e-8).all()


@pytest.mark.parametrize("name", TABLES)
def test_training_values_are_those_of_the_formula(name):
    X = TABLES[name]
    formula = gaussian(X)[1]
    assert codecs._guess_levels(X)
    rows = training_rows(X)
    assert_allclose(loops.block(rows, rows, 1), formula(X), rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", ["bytes", "shares", "centred", "once float32", "flags", "tiny"])
@pytest.mark.parametrize("shift", [0, 1e-7, 1e-6, 1e-3])
def test_queries_keep_to_their_bound_or_are_refused(name, shift, monkeypatch):
    monkeypatch.setattr(codecs, "CODECS", [codecs.Quantized])
    X = TABLES[name]
    kernel, formula = gaussian(X)
    queries = X[:40] + shift * X.std() * np.random.default_rng(1).normal(size=X[:40].shape)
    encode = kernel.encoder(X)
    both = bounds.approximations(encode(X), 1e-4, codecs.cpu_codecs(1)).first(encode(queries))
    assert (both is None) == (shift > 1e-6)
    if both:
        right, left = both
        errors = np.abs(loops.block(left.rows, right.rows, 1) - formula(queries))
        assert (errors <= np.outer(left.error, right.error) ** 0.5).all()


def test_only_rows_on_levels_take_the_cheaper_path():
    def cost(name):
        return training_rows(TABLES[name]).cost

    assert cost("shares") == cost("below the sample") < cost("barely off")
    assert codecs._guess_levels(pixels(levels=300)) is None
    assert codecs._guess_levels(pixels() ** 0.5) is None
    assert codecs._guess_levels(np.ones((401, 67))) is None


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_machines_are_optimal_and_predict_as_their_values_say(name, form):
    X = TABLES[name]
    y = X[:, :3].argmax(axis=1)
    K, model = gaussian(X)[1](X), SVC(C=10).fit(form(X), y)
    assert violation(model, K, y) <= model.tol
    assert violation(SVR().fit(form(X), 1.0 * y), K, y) <= model.tol
    for queries in (np.vstack([X] * 10), np.vstack([X, (X + X[::-1]) / 2] * 5)):
        assert_array_equal(model.predict(queries), model.decision_function(queries).argmax(axis=1))
