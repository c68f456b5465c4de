"""Trends, horizons and the log scale."""

import numpy as np
import pandas as pd
import pytest

from kinlearn import AutoRegressor

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")


def shops(growth, seed=0):
    """Five shops for 100 weeks. A price under 4 doubles the demand."""
    random, week = np.random.default_rng(seed), np.arange(100).repeat(5)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2023-01-02") + pd.to_timedelta(7 * week, "D"),
            "shop": np.tile(list("vwxyz"), 100),
            "price": random.uniform(3, 7, 500).round(2),
        }
    )
    truth = growth(week) * np.tile([1, 1.3, 0.8, 1.6, 1.1], 100) * np.where(X.price < 4, 2, 1)
    return X, truth, truth * random.lognormal(0, 0.05, 500)


@pytest.mark.parametrize("growth", [lambda w: 60 * 1.012**w, lambda w: 200 + w])
def test_a_forecast_follows_a_trend_and_its_intervals_widen(growth):
    X, truth, y = shops(growth)
    model = AutoRegressor().fit(X[:400], y[:400])
    assert model.best_params_["trend"]
    assert np.median(model.predict(X[-25:]) / truth[-25:]) == pytest.approx(1, abs=0.04)
    lower, upper = model.predict_interval(X[400:]).T
    assert np.mean((lower <= y[400:]) & (y[400:] <= upper)) > 0.8
    days = X.day[399] + pd.to_timedelta([7, 70, 700], "D")
    bounds = model.predict_interval(pd.DataFrame({"day": days, "shop": "v", "price": 5}))
    assert (np.diff(bounds[:, 1] - bounds[:, 0]) > 0).all()


def test_a_rise_that_later_rows_do_not_bear_out_is_not_followed():
    X, truth, y = shops(lambda week: 100 + 3 * week.clip(max=35))
    model = AutoRegressor().fit(X[:400], y[:400])
    assert "trend" not in model.best_params_
    assert np.median(model.predict(X[-25:]) / truth[-25:]) == pytest.approx(1, abs=0.08)


def test_the_log_scale_can_be_fixed_either_way():
    X = np.random.default_rng(0).normal(size=(80, 1))
    model = AutoRegressor(families=["linear"], log=False).fit(X, np.exp(2 * X[:, 0]))
    assert "log_target" not in model.best_params_
    assert model.set_params(log=True).fit(X, 50 + X[:, 0]).best_params_["log_target"]
    with pytest.raises(ValueError, match="needs a positive target"):
        model.fit(X, X[:, 0])
    with pytest.raises(ValueError, match="log must be"):
        model.set_params(log="yes").fit(X, 50 + X[:, 0])


def test_a_few_huge_prices_do_not_decide_between_the_scales():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    usual = np.exp(
        4.5 + 0.6 * np.tanh(2 * X[:, 0]) + 0.4 * X[:, 1] + 0.4 * random.normal(size=3000)
    )
    y = np.where(random.random(3000) < 0.01, usual * random.uniform(5, 40, 3000), usual)
    chosen = AutoRegressor().fit(X[:1500], y[:1500]).predict(X[1500:])
    logged = AutoRegressor(families=["ridge"]).fit(X[:1500], np.log(y[:1500]))
    by_hand = np.exp(logged.predict(X[1500:]))
    by_hand *= chosen.sum() / by_hand.sum()
    assert np.abs(chosen - y[1500:]).mean() < 1.03 * np.abs(by_hand - y[1500:]).mean()


@pytest.mark.parametrize("seed", [103, 105, 109])
def test_a_random_walk_has_no_trend_and_strays_as_the_root_of_the_horizon(seed):
    walk = 100 + np.random.default_rng(seed).normal(size=200).cumsum()
    model = AutoRegressor(families=["ridge"]).fit(pd.DataFrame({"t": range(200)}), walk, time="t")
    ahead = pd.DataFrame({"t": [299, 599]})
    assert abs(np.diff(model.predict(ahead))[0]) < 1
    half_widths = np.diff(model.predict_interval(ahead)).ravel() / 2
    assert (half_widths > 0.8 * 1.645 * np.sqrt([100, 400])).all()
