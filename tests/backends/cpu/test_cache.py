import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinlearn.backends import backend_for
from kinlearn.data.ragged import RowLists
from kinlearn.kernels import Function, Gaussian


def lists(*parts):
    return RowLists(np.cumsum([0, *map(len, parts)]), np.concatenate(parts))


@pytest.mark.parametrize("cache_bytes", [60_000, 400_000, 1e9])
def test_sums_are_right_whatever_has_been_overwritten(cache_bytes):
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(400, 300)), rng.integers(0, 3, 400)
    kernel = Gaussian(gamma=0.002)
    K, gram = kernel(X), backend_for(2).gram(kernel.encoder(X)(X), cache_bytes, groups)
    assert 0 < gram.cache_bytes <= cache_bytes
    for _ in range(30):
        values = [gram.exact, gram.approximate][rng.integers(2)]
        sources = [rng.permutation(400)[: rng.integers(150)] for _ in range(2)]
        targets = [np.flatnonzero((groups != left) & (rng.random(400) < 0.7)) for left in (0, 1)]
        weights = [rng.normal(size=len(own)) for own in sources]
        sums = values.sums(lists(*sources), np.concatenate(weights), lists(*targets))
        expected = [w @ K[np.ix_(s, t)] for s, t, w in zip(sources, targets, weights, strict=True)]
        assert_allclose(
            sums, np.concatenate(expected), atol=1e-11 if values is gram.exact else 1e-4
        )


def test_machines_share_a_class_of_values():
    X, computed = np.random.default_rng(0).normal(size=(300, 2)), []

    def dot(A, B):
        computed.append(len(A) * len(B))
        return A @ B.T

    values = backend_for(1).gram(Function(dot).encoder(X)(X), 1e9, np.arange(300) // 100).exact
    computed.clear()
    for targets in (np.r_[:200], np.r_[:100, 200:300], np.r_[:300]):
        values.sums(lists(np.arange(50)), np.ones(50), lists(targets))
    assert sum(computed) == 50 * 300


def test_held_matrices_give_the_same_sums_and_leave_the_cache_right(monkeypatch):
    monkeypatch.setattr("kinlearn.backends.cpu.costs.LARGEST_BLOCK", 10)
    rng = np.random.default_rng(0)
    X, kernel = rng.normal(size=(200, 300)), Gaussian(gamma=0.002)
    K, cached = kernel(X), backend_for(2).gram(kernel.encoder(X)(X), 1e9).exact
    every, ones = lists(np.arange(200)), np.ones(200)
    cached.sums(every, ones, every)
    # The lists overlap, and each names some rows twice.
    parts = [rng.integers(200, size=size) for size in (150, 0, 70)]
    with cached.uncached().holding(lists(*parts), passes=5) as held:
        assert held is not cached.uncached()
        sources = [part[::3] for part in parts]
        sums = held.sums(lists(*sources), np.ones(74), lists(*parts))
    expected = [
        K[np.ix_(some, part)].sum(axis=0) for some, part in zip(sources, parts, strict=True)
    ]
    assert_allclose(sums, np.concatenate(expected))
    assert_allclose(cached.sums(every, ones, every), K.sum(axis=0))
