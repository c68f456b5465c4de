"""Choosing the worst violators, against a stable sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kinlearn import _core

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, -5e-324, 1e300, -1e300]
DRAWS = {
    "spread": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-9, 9, n),
    "crowded": lambda rng, n: 1 + 1e-13 * rng.normal(size=n),
    "tied": lambda rng, n: rng.integers(-2, 3, n) * 1.0,
    "special": lambda rng, n: rng.choice(SPECIAL, n),
}


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("limit", [-np.inf, 0.0])
def test_each_list_gets_its_quota_and_the_first_of_equals_wins(draw, sign, limit):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, 0, 1, 7, 300, 300, 300, 5000])
    quotas = np.array([3, 1, 0, 1, 100, 1000, 700])
    values, marked = DRAWS[draw](rng, offsets[-1]), rng.random(offsets[-1]) < 0.2
    expected = marked.copy()
    for first, end, quota in zip(offsets, offsets[1:], quotas, strict=False):
        order = first + np.argsort(-sign * values[first:end], kind="stable")
        expected[order[(sign * values[order] > limit) & ~marked[order]][:quota]] = True
    _core.mark_extremes(offsets, values, sign, np.full(len(quotas), sign * limit), quotas, marked)
    assert_array_equal(marked, expected)
