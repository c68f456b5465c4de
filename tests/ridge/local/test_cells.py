import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kinlearn.backends import backend_for
from kinlearn.ridge.local import cells
from kinlearn.ridge.local.halving import halved
from kinlearn.ridge.local.work import Runner

RANDOM = np.random.default_rng(0)
N, SIZE = 3000, 150
SHAPES = {
    "a line": RANDOM.random((N, 1)),
    "wide": RANDOM.normal(size=(N, 40)),
    "a grid": np.indices((10, 10, 30), float).reshape(3, N).T.copy(),
    "flags": (np.arange(N)[:, None] >> np.arange(12) & 1).astype(float),
    "heavy tails": RANDOM.standard_cauchy((N, 5)),
    "far rows": RANDOM.normal(size=(N, 20)) + 1e6 * (RANDOM.random((N, 20)) < 0.002),
    "far from the origin": RANDOM.random((N, 3)) + 1e9,
    "tiny": RANDOM.random((N, 3)) * 1e-120,
}


def cells_of(X):
    return cells.partition(X, SIZE, 3, Runner(backend_for(1), 1))


@pytest.mark.parametrize("count", [1, 2, 7, 64, N])
def test_halving_gives_groups_of_equal_size(count):
    groups = list(halved(SHAPES["flags"], np.arange(N), count))
    assert len(groups) == count
    assert np.ptp([len(group) for group in groups]) <= 1
    assert_array_equal(np.sort(np.concatenate(groups)), np.arange(N))


@pytest.mark.parametrize("shape", SHAPES)
def test_cells_are_small_and_each_row_is_in_its_nearest(shape):
    found = cells_of(X := SHAPES[shape])
    assert found.members.sizes.max() <= 2 * SIZE
    assert len(found.members) <= 2 * 3 * N / SIZE
    distances = cdist(X, found.centres)
    held = np.full(N, np.inf)
    np.minimum.at(held, found.members.ids, distances[found.members.ids, found.members.owners()])
    assert_allclose(held, distances.min(axis=1), rtol=1e-9)


@pytest.mark.parametrize("shape", ["a line", "wide"])
def test_a_cell_answers_only_for_rows_that_it_holds(shape):
    found = cells_of(X := SHAPES[shape])
    near = cells.Cells(found.centres, found.reaches, backend_for(1)).near(X)
    assert sum(len(own.rows) for own in near.values()) > 2 * N
    for cell, own in near.items():
        assert np.isin(own.rows, found.rows_of(cell)).all()


def test_a_search_among_a_few_centres_finds_what_one_among_all_does(monkeypatch):
    X = RANDOM.random((N, 2))
    expected, searched, index = cells_of(X), [], cells._index
    monkeypatch.setattr(cells, "_CANDIDATES", 30)
    monkeypatch.setattr(cells, "_index", lambda *given: searched.append(given[0]) or index(*given))
    found = cells_of(X)
    assert [len(centres) for centres in searched] == [60] + 60 * [30]
    assert_array_equal(found.members.ids, expected.members.ids)
    assert_array_equal(found.reaches, expected.reaches)


def test_a_query_that_is_equally_far_from_every_centre_gets_equal_weights():
    near = cells.Cells(np.eye(12), np.ones(12), backend_for(1)).near(np.zeros((1, 12)))
    assert [own.weights[0] for own in near.values()] == 9 * [1]
