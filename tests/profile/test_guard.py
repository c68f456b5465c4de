"""A batch whose important columns have plainly moved is named, and no other."""

import warnings

import numpy as np
import pandas as pd
import pytest

import kinlearn


def drawn(n, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "tenure": random.integers(1, 72, n),
            "bill": random.uniform(20, 120, n).round(2),
            "calls": random.poisson(0.3, n) * 0.1,
            "plan": random.choice(["monthly", "yearly"], n, p=[0.75, 0.25]),
            "noise": random.normal(size=n),
        }
    )


def target(X):
    return X.bill / 30 - X.tenure / 20 + 15 * X.calls + 2 * (X.plan == "monthly")


@pytest.fixture(scope="module")
def model():
    return kinlearn.AutoRegressor(families=["linear"]).fit(X := drawn(1000, 0), target(X))


def alarms(ask, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ask(X)
    return [str(one.message) for one in caught if " in training" in str(one.message)]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("tenure", lambda x: x / 12, "'tenure' has moved: its median is 3"),
        ("tenure", lambda x: x * 0, "median is 0 here, and was 3"),
        ("tenure", lambda x: x * np.nan, "or a gap in 100% of the rows"),
        ("calls", lambda x: x * 0, "It is 0 or a gap in 100% of the rows, against 7"),
        ("bill", lambda x: x * 100, "Most of 'bill' lies far outside its training range of 20"),
        ("calls", lambda x: x * 100, "Most of 'calls', its usual value aside, lies far outside"),
        ("plan", lambda x: "monthly", "'plan' has moved: it is 'monthly' in 100% of these rows"),
        ("plan", lambda x: x.str[0], "it is 'monthly' in 0% of these rows, and was in 7"),
    ],
)
def test_a_column_that_has_moved_is_named(model, name, change, words):
    X = drawn(100, 1)
    X[name] = change(X[name])
    for ask in (model.predict, model.predict_interval):
        (alarm,) = alarms(ask, X)
        assert words in alarm
    assert not alarms(model.predict, X[:99])


def test_rows_like_those_of_training_raise_no_alarm(model):
    for seed in range(1, 60):
        assert not alarms(model.predict, drawn(100, seed))
    X = drawn(8000, 1)
    assert not alarms(model.predict, X.astype({"calls": np.float32}))
    assert not alarms(model.predict, X.assign(bill=1.1 * X.bill, noise=1000 * X.noise))


def test_a_small_training_table_raises_no_alarm_by_chance():
    for seed in range(1, 6):
        X = drawn(25, seed)
        model = kinlearn.AutoRegressor(families=["linear"], C=10, cv=2).fit(X, target(X))
        assert not alarms(model.predict, drawn(500, 0))


def test_a_matrix_is_watched_too():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = kinlearn.AutoClassifier(families=["logistic"], C=1).fit(X, X[:, 1] > 0)
    assert not alarms(model.predict_proba, X)
    (alarm,) = alarms(model.predict_proba, X + np.array([0, 2, 0]))
    assert alarm.startswith("'column 2' has moved")


@pytest.mark.parametrize("days", [pd.date_range("2020-01-01", periods=900), np.arange(900) / 7])
def test_only_the_time_is_free_to_move(days):
    X = drawn(900, 0).assign(day=days)
    y = target(X) + np.arange(900) / 20
    for time, count in (("day", 0), (None, 1)):
        model = kinlearn.AutoRegressor(families=["linear"], log=False)
        assert len(alarms(model.fit(X[:200], y[:200], time=time).predict, X[-200:])) == count
