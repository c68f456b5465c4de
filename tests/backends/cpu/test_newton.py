"""The pair loop's Newton step ends problems that pair updates alone would crawl through."""

import numpy as np
import pytest
from optimality import gap

from kinlearn import _core
from kinlearn.backends.cpu.costs import pair_rules


@pytest.mark.parametrize("size", [4, 9, 33, 64, 65, 66, 131, 300])
@pytest.mark.parametrize(("dtype", "condition", "goal"), [("f4", 1e5, 1e-6), ("f8", 1e9, 1e-11)])
@pytest.mark.parametrize("share_bounded", [0, 0.3])
def test_a_flat_valley_is_crossed_in_few_steps(size, dtype, condition, goal, share_bounded):
    rng = np.random.default_rng(size)
    half = np.linalg.qr(rng.normal(size=(size, size)))[0] * np.geomspace(1, condition**-0.5, size)
    K = (half @ half.T).astype(dtype)
    best = rng.normal(size=size)
    target = K @ (best - best.mean())
    upper = np.where(rng.random(size) < share_bounded, 0.2, 100.0)
    score, coef, steps = target.copy(), np.zeros(size), np.array([10**5])
    _core.update_pairs(
        _core.matrix_rows(K, True), K.diagonal().copy(), np.arange(size), np.array([0, size]),
        score, coef, -upper, upper, 0.0, 1, np.array([goal]), steps, pair_rules(), False, 1,
    )  # fmt: skip
    assert steps[0] < 2000 + 100 * size
    assert abs(coef.sum()) < 1e-12
    assert gap(K @ coef, coef, target, -upper, upper) < 10 * goal
