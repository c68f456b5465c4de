"""Reasons add up, never change, and are the Shapley values that enumeration gives."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.tree import DecisionTreeClassifier

import kinlearn
from kinlearn.auto.families import FAMILIES
from kinlearn.reasons import Explanation, shapley

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")


def exact_values(answer, rows, background):
    """Go through every coalition, with every background row."""
    width, worth = rows.shape[1], {}
    for members in itertools.product([False, True], repeat=width):
        mixed = np.where(members, rows[:, None], background).reshape(-1, width)
        worth[members] = answer(mixed).reshape(len(rows), -1).mean(axis=1)
    values = np.zeros(rows.shape)
    for members, column in itertools.product(worth, range(width)):
        if not members[column]:
            gain = worth[(*members[:column], True, *members[column + 1 :])] - worth[members]
            values[:, column] += gain / (width * math.comb(width - 1, sum(members)))
    return values


@pytest.fixture(scope="module")
def customers():
    random, n = np.random.default_rng(0), 240
    table = pd.DataFrame(
        {
            "id": np.arange(n) + 1000,
            "tenure": random.integers(1, 72, n),
            "plan": random.choice(["monthly", "yearly", "trial"], n, p=[0.6, 0.3, 0.1]),
            "bill": np.where(random.random(n) < 0.1, np.nan, random.lognormal(4, 0.4, n)),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D"),
        }
    )
    risk = 3 * (table.plan == "monthly") - table.tenure / 12 + random.normal(size=n)
    return table, risk.to_numpy()


@pytest.mark.parametrize("family", ["ridge", "logistic"])
def test_six_columns_match_exact_values(family):
    """The yardstick's background is made of training cells, and not of the model's quantiles."""
    random = np.random.default_rng(0)
    X = random.random((400, 6))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    if family == "ridge":
        answer = (model := kinlearn.AutoRegressor(families=[family], cv=2).fit(X, y)).predict
    else:
        model = kinlearn.AutoClassifier(families=[family], cv=2).fit(X, y > np.median(y))
        answer = lambda rows: model.predict_proba(rows)[:, 1]  # noqa: E731
    levels = (stats.qmc.Sobol(6, rng=5).random(256) * len(X)).astype(int)
    rows = random.random((8, 6))
    exact = exact_values(answer, rows, np.take_along_axis(np.sort(X, axis=0), levels, axis=0))
    errors = model.explain(rows).values - exact
    assert np.sqrt(np.mean(errors**2)) < 0.05 * exact.std()
    assert np.abs(errors).max() < 0.05 * np.ptp(exact)


def test_the_fewest_walks_are_exact_for_a_sum_of_terms(monkeypatch):
    monkeypatch.setattr(shapley, "_ROWS_AT_ONCE", 37)
    random = np.random.default_rng(0)
    quantiles, rows = np.sort(random.lognormal(size=(32, 20)), axis=0), random.random((9, 20))

    def answer(rows):
        return np.sin(rows).sum(axis=1, keepdims=True)

    background = shapley.Background.of(answer, quantiles, np.arange(20), 8)
    values = background.values(answer, rows, answer(rows), np.zeros(9, int))
    np.testing.assert_allclose(values, np.sin(rows) - np.sin(quantiles).mean(axis=0), atol=1e-12)


def test_a_large_model_of_twenty_columns_gets_few_walks():
    assert shapley.walk_count(20, 10_000) * 20 <= 200


@pytest.mark.parametrize("family", [*FAMILIES, ("tree", DecisionTreeClassifier(max_depth=3))])
def test_every_family_adds_up_alike_in_any_batch(customers, family, tmp_path):
    X, risk = customers[0][:90], customers[1][:90]
    model = kinlearn.AutoClassifier(families=[family], cv=2, C=1, gamma=0.1, n_neighbors=5)
    reasons = model.fit(X, risk > -1).explain(X[:6])
    assert reasons.feature_names == list(model.feature_names_in_) == list(X)
    assert not reasons.values[:, 0].any()
    assert np.corrcoef(reasons.values[:, 1], X.tenure[:6])[0, 1] < -0.5
    totals = reasons.base_values + reasons.values.sum(axis=1)
    np.testing.assert_allclose(totals, model.predict_proba(X[:6])[:, 1], atol=1e-9)
    if isinstance(family, str):
        kinlearn.save(model, tmp_path / "model.kin")
        model = kinlearn.load(tmp_path / "model.kin")
    alone = model.explain(X.iloc[4, ::-1].to_dict())
    np.testing.assert_allclose(alone.values[0], reasons.values[4], atol=1e-9)


def test_of_several_classes_the_predicted_one_is_explained(customers):
    X, risk = customers
    y = np.array(["low", "some", "high"])[np.digitize(risk, [-2.5, 0])]
    model = kinlearn.AutoClassifier(families=["logistic"], C=1, class_weight={"some": 3}).fit(X, y)
    reasons, predicted = model.explain(X[:30]), model.predict(X[:30])
    assert reasons.output_names.tolist() == predicted.tolist()
    chances = model.predict_proba(X[:30])[predicted[:, None] == model.classes_]
    np.testing.assert_allclose(reasons.base_values + reasons.values.sum(axis=1), chances)


def test_a_category_is_set_against_its_shares(customers):
    X, _ = customers
    y = X.plan.map({"monthly": 0.0, "yearly": 10.0, "trial": 40.0})
    reasons = kinlearn.AutoRegressor(families=["linear"], log=False).fit(X, y).explain(X[:20])
    np.testing.assert_allclose(reasons.values[:, 2], y[:20] - y.mean(), atol=0.05 * y.std())
    assert reasons.top(0, 1)[0].startswith(f"plan={X.plan[0]} ")


def test_a_log_target_is_explained_in_its_own_unit(customers):
    X, risk = customers
    model = kinlearn.AutoRegressor(families=["linear"], log=True).fit(X, 1e4 * np.exp(risk / 3))
    reasons = model.explain(X[:5])
    totals = reasons.base_values + reasons.values.sum(axis=1)
    np.testing.assert_allclose(totals, model.predict(X[:5]))


@pytest.mark.parametrize("width", [8, 400])
def test_sparse_rows(width):
    random = np.random.default_rng(0)
    X = sparse.random_array((300, width), density=4 / width, rng=random, format="csr")
    slopes = random.normal(size=width)
    model = kinlearn.AutoRegressor(families=["linear"], C=1e4).fit(X, X @ slopes)
    rows = sparse.vstack([X[:5], sparse.csr_array((1, width))], "csr")
    reasons = model.explain(rows)
    np.testing.assert_allclose(
        reasons.base_values + reasons.values.sum(axis=1), model.predict(rows)
    )
    units = np.vstack([np.eye(width) / 10, np.zeros(width)])
    learned = 10 * (model.predict(units)[:-1] - model.predict(units)[-1])
    usual = X.mean(axis=0) * (width == 8)
    np.testing.assert_allclose(reasons.values, (rows.toarray() - usual) * learned, atol=0.03)


@pytest.mark.parametrize("form", ["strings", "lone", "beside"])
def test_text_is_set_against_no_text(form):
    texts = [
        f"the parcel {n} was {['fine', 'broken'][n % 2]} when it came to us" for n in range(60)
    ]
    X = {"strings": texts, "lone": pd.DataFrame({"note": texts})}.get(form)
    if X is None:
        X = pd.DataFrame({"note": texts, "weight": np.random.default_rng(0).random(60)})
    model = kinlearn.AutoClassifier(families=["svm"], C=1, cv=2).fit(X, np.arange(60) % 2)
    reasons = model.explain(X[:2])
    totals = reasons.base_values + reasons.values.sum(axis=1)
    np.testing.assert_allclose(totals, model.predict_proba(X[:2])[:, 1], atol=1e-9)
    assert reasons.values[1, 0] - reasons.values[0, 0] > 0.8
    assert "=the parcel 1 was broken whe..." in reasons.label(1, 0)


def test_reasons_in_words():
    cells = np.array([[np.nan, "", None, 1234567.891, "x"]], object)
    values = np.array([[-0.5, 0.25, 12345.6, 0.001234, 1e-17]])
    reasons = Explanation(values, np.array([1.0]), list("abcde"), cells)
    assert reasons.top(0, 9) == ["c +12346", "a=(gap) -0.5", "b=(gap) +0.25", "d=1234568 +0.00123"]


def test_a_model_from_an_older_file_says_to_train_it_again():
    model = kinlearn.load(Path(__file__).parents[1] / "persistence/version_2/auto_classifier.kin")
    with pytest.raises(ValueError, match="Train it again"):
        model.explain([[0.3, 0.4]])


@pytest.mark.parametrize(("step", "period"), [("h", 24), ("D", 7)])
def test_the_background_has_every_phase_of_a_cycle(step, period):
    """Here each of 32 equal stretches of the dates is a whole number of cycles long."""
    n_rows = 32 * period * (1 if period > 7 else 2)
    X = pd.DataFrame({"when": pd.date_range("2020", periods=n_rows, freq=step)})
    y = np.cos(2 * np.pi * np.arange(n_rows) / period)
    model = kinlearn.AutoRegressor(families=["linear"], C=10).fit(X, y, time=None)
    assert abs(model.explain(X[:1]).base_values[0]) < 0.15
