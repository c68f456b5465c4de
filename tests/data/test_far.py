import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kinlearn.data.far import far_values, lone_values

SHAPES = {
    "normal": lambda rng, n: 50 + rng.normal(size=n),
    "uniform": lambda rng, n: 1 + rng.random(n),
    "skewed": lambda rng, n: rng.lognormal(0, 0.7, n),
    "counts": lambda rng, n: 1.0 + rng.poisson(2, n),
    "flag": lambda rng, n: 1.0 * (np.arange(n) % 2),
}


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


@pytest.mark.parametrize(
    ("added", "count"), [([900], 1), ([900, -5000], 2), ([40], 0), ([900, 950, 990], 0)]
)
def test_only_one_or_two_values_that_dwarf_all_others_are_lone(added, count):
    values = np.append(added, np.random.default_rng(0).normal(size=200))
    assert_array_equal(np.flatnonzero(lone_values(values)), np.arange(count))


def test_the_only_claims_among_zeros_are_not_lone():
    assert not lone_values(np.append([800, 3], np.zeros(100))).any()
