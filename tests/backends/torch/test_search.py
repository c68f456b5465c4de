"""Searches through PyTorch give the lists of the CPU, to the last bit."""

import numpy as np
import pytest
from definitions import KINDS, draw_rows
from numpy.testing import assert_allclose, assert_array_equal

from kinlearn import MutualNeighborsRegressor, NearestNeighbors
from kinlearn.backends.torch import device as devices
from kinlearn.backends.torch import search


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.usefixtures("rounding")
def test_awkward_rows_give_the_same_lists(seed, device):
    random = np.random.default_rng(seed)
    n, width = random.choice([1, 13, 257, 900]), random.choice([1, 3, 17, 64])
    rows = draw_rows(random.choice(KINDS), random, n + 40, width)
    rows *= 10.0 ** random.integers(-12, 13, random.choice([1, width]))
    rows[random.random(len(rows)) < random.choice([0.01, 0.5, 1])] += random.choice([0, 1e9])
    rows[random.random(len(rows)) < 0.02] *= random.choice([0, 1e12])
    rows, k = rows.astype(random.choice(["f8", "f4"])), min(n, random.choice([1, 10, 129]))
    metric = random.choice(["euclidean", "cosine"])
    ours, native = (
        NearestNeighbors(k, metric=metric, device=d).fit(rows[:n]) for d in (device, "cpu")
    )
    found = native.kneighbors(rows[n:])
    assert_array_equal(ours.kneighbors(rows[n:]), found)
    graphs = (
        each.radius_neighbors_graph(rows[n:], found[0][:, -1], "distance")
        for each in (ours, native)
    )
    assert_array_equal(*((graph.indices, graph.data) for graph in graphs))


@pytest.mark.usefixtures("rounding")
def test_every_tie_is_found_in_small_chunks(device, monkeypatch):
    monkeypatch.setattr(devices.Device, "chunk_values", lambda self: 5000)
    monkeypatch.setattr(search, "_MOST_CANDIDATES", 4000)
    X = 0.1 * np.random.default_rng(0).integers(0, 2, (500, 14))
    ours, native = (MutualNeighborsRegressor(device=d).fit(X, X[:, 0]) for d in (device, "cpu"))
    assert_allclose(ours.selection_errors_, native.selection_errors_, rtol=1e-13)
    assert_array_equal(*(m.neighbor_weights(X[:50] + 0.05).toarray() for m in (ours, native)))
