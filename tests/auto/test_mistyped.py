"""A target with a zero too many is left out, and a large one that may be real is not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kinlearn import AutoRegressor, DataWarning
from kinlearn.auto.mistyped import unexplained_targets

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")

TARGETS = {
    "straight": lambda X, noise: 20 + X @ [3, 2, 1] + noise,
    "curved": lambda X, noise: 10 + np.sin(2 * X) @ [3, 2, 0] + 0.4 * noise,
    "skewed": lambda X, noise: np.exp(5 + X @ [0.5, 0.3, 0] + 0.15 * noise),
}


def table(shape, n_rows):
    """The first row is a typical one."""
    random = np.random.default_rng(0)
    X = np.vstack([np.zeros(3), random.normal(size=(n_rows - 1, 3))])
    return X, TARGETS[shape](X, random.normal(size=n_rows))


def flagged(X, y):
    return np.flatnonzero(unexplained_targets(X, y, np.ones(len(y)))).tolist()


@pytest.mark.parametrize(
    ("shape", "n_rows", "factor"),
    [("straight", 80, 10), ("straight", 200, -10), ("skewed", 200, 100)],
)
def test_a_mistyped_target_costs_a_linear_model_little(shape, n_rows, factor):
    X, y = table(shape, n_rows + 1000)

    def error(targets):
        model = AutoRegressor(families=["linear"]).fit(X[:n_rows], targets)
        return np.sqrt(np.mean((model.predict(X[n_rows:]) - y[n_rows:]) ** 2))

    with pytest.warns(DataWarning, match=r"typing mistakes, left out: 1 \(row 0"):
        dirty = error(np.append(factor * y[0], y[1:n_rows]))
    assert dirty < 1.05 * error(y[:n_rows])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", ["straight", "curved"])
def test_two_mistakes_do_not_hide_each_other(shape, form):
    X, y = table(shape, 150)
    y[:2] *= 10
    assert flagged(form(X), y) == [0, 1]


def test_categories_explain_the_other_rows():
    X, y = table("straight", 200)
    shops, words = np.arange(200) % 40, np.where(X[:, 0] > 0, "big", "small")
    frame = pd.DataFrame({"shop": [f"S{shop}" for shop in shops], "kind": words, "size": X[:, 1]})
    y[0] *= 10
    assert AutoRegressor(families=["linear"], C=1, cv=2).fit(frame, y).fitted_rows_[0] == 1


@pytest.mark.parametrize("shape", ["straight", "curved"])
@pytest.mark.parametrize("factor", [2, 3, 4])
def test_a_target_of_a_few_times_its_estimate_is_kept(shape, factor):
    X, y = table(shape, 80)
    y += 100
    y[0] *= factor
    assert flagged(X, y) == []


@pytest.mark.parametrize(("usual", "own"), [(0, 1), (False, True), ("none", "black friday")])
def test_the_target_of_the_only_holiday_is_kept(usual, own):
    X, y = table("straight", 80)
    frame = pd.DataFrame(X, columns=list("abc")).assign(holiday=[own] + [usual] * 79)
    y[0] *= 8
    assert len(AutoRegressor(families=["linear"], C=1, cv=2).fit(frame, y).fitted_rows_) == 80


def test_large_targets_that_a_column_points_to_are_kept():
    X, y = table("straight", 150)
    is_holiday = np.arange(150) < 2
    assert flagged(np.column_stack([X, is_holiday]), y + 150 * is_holiday) == []
    X[0, 0], y[0] = 60, 200
    assert flagged(X, y) == []


@pytest.mark.parametrize("sigma", [1, 2])
def test_the_largest_of_heavy_tailed_claims_is_kept(sigma):
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.normal(size=(200, 3))
        y = np.exp(0.5 * X[:, 0] + sigma * random.normal(size=200))
        y[y.argmax()] = 5 * np.sort(y)[-2]
        assert flagged(X, y) == []
