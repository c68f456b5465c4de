import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kinlearn.data.rows import as_dense
from kinlearn.data.wild import WildCells, far_values, wild_rows, wild_targets

SHAPES = {
    "normal": lambda rng, n: 50 + rng.normal(size=n),
    "uniform": lambda rng, n: 1 + rng.random(n),
    "skewed": lambda rng, n: rng.lognormal(0, 0.7, n),
    "counts": lambda rng, n: 1.0 + rng.poisson(2, n),
    "flag": lambda rng, n: 1.0 * (np.arange(n) % 2),
}


def table(n=1000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 4)) + np.array([0, 1e4, 0, 0])
    return X, X[:, 0] + X[:, 2] + 0.1 * rng.normal(size=n)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [20, 300, 20_000])
@pytest.mark.parametrize("wild", [999_999, -999, 1e300])
def test_exactly_the_wild_values_are_far(shape, n, wild):
    values, count = SHAPES[shape](np.random.default_rng(n), n), max(1, n // 150)
    assert not far_values(values).any()
    values[:count], values[-1] = wild, np.nan
    assert_array_equal(np.flatnonzero(far_values(values)), np.arange(count))


def test_wild_values_of_every_size_cannot_hide_each_other():
    rng = np.random.default_rng(0)
    values = rng.normal(size=30_000)
    values[:60] *= 100
    assert values[~far_values(values)].std() < 1.05


@pytest.mark.parametrize("draw", [lambda r: r.lognormal(0, 2, 3000), lambda r: r.pareto(1.5, 3000)])
def test_a_heavy_tail_is_seldom_far(draw):
    rng = np.random.default_rng(0)
    assert np.mean([far_values(draw(rng)).sum() for _ in range(100)]) < 0.5


@pytest.mark.parametrize("values", [[], [np.nan], [1.0] * 50, [0.0] * 500 + [1e6], [1, 2, 1e9]])
def test_too_few_different_values_have_no_tail(values):
    assert not far_values(np.array(values, float)).any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_wild_cells_become_the_median_and_others_are_untouched(form):
    X, y = table()
    dirty = X.copy()
    dirty[[3, 5, 7], [0, 0, 1]] = 999_999, -1e5, 0
    cells = WildCells.learn(form(dirty), y, classifying=False)
    assert_allclose(cells.median, [0, 1e4], atol=0.2)
    X[[3, 5, 7], [0, 0, 1]] = cells.median[[0, 0, 1]]
    assert_allclose(as_dense(cells.repaired(form(dirty))), X, atol=1e-11)
    assert sorted(zip(*cells.lost_cells(form(dirty)), strict=True)) == [(3, 0), (5, 0), (7, 1)]
    assert_array_equal(np.flatnonzero(wild_rows(form(dirty), y)), [3, 5, 7])
    assert dirty[3, 0] == 999_999
    assert as_dense(cells.repaired(form([[20.0, 1e4, 0, 1e9]])))[0, [0, 3]] == pytest.approx(
        [20, 1e9]
    )


def test_far_cells_that_mark_a_class_stay_beyond_the_rest():
    X, _ = table()
    codes = 1 * (np.arange(len(X)) < 10)
    X[codes == 1, 0] = 1e5
    repaired = WildCells.learn(X, codes, classifying=True).repaired(X)[:, 0]
    assert 1.5 * np.abs(repaired[10:]).max() < repaired[:10].min() < 10


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_far_targets_are_wild_unless_the_features_bear_them_out(form):
    X, y = table()
    X[:, 3] = np.arange(len(X)) < 8
    y[:8] += 500
    X[20:23, 0] = y[20:23] = 2000, 3000, 4000
    y[30] = 10_000
    assert_array_equal(np.flatnonzero(wild_targets(form(X), y)), [30])
    assert_array_equal(np.flatnonzero(wild_rows(form(X), y)), [30])


def test_rows_of_placeholders_are_wild():
    X, y = table()
    X[:5], y[:5] = 999_999, 999_999
    assert_array_equal(np.flatnonzero(wild_rows(X, y)), np.arange(5))


def test_a_wide_table_keeps_its_rows():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((500, 300)) < 0.002, 1e6, rng.normal(size=(500, 300)))
    assert not wild_rows(X, rng.normal(size=500)).any()
