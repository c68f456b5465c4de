"""Time, rare classes, intervals and explanations, through the commands."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.inspection import permutation_importance

import kinlearn

VERSION_1 = Path(__file__).parent.parent / "persistence/version_1"
NEAREST = "--target=y", "--model=knn", "--neighbors=3"


def frame(run):
    return pd.read_csv(io.StringIO(run.out))


@pytest.fixture
def walk():
    steps = np.random.default_rng(3).normal(size=(500, 3)).cumsum(axis=0).round(3)
    return pd.DataFrame(steps, columns=["a", "b", "y"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_dated_random_walk_gets_no_good_score(kin, walk, order):
    dated = walk.assign(day=pd.date_range("2020-01-01", periods=500))
    dated[::order].to_csv("walk.csv", index=False)
    run = kin("train", "walk.csv", *NEAREST)
    assert run.figure("Held-out r2") < 0
    assert "in the order of 'day'" in run.out
    assert kin("train", "walk.csv", *NEAREST, "--split=random").figure("Held-out r2") > 0.5
    dated.sample(frac=1, random_state=0).to_csv("walk.csv", index=False)
    assert kin("train", "walk.csv", *NEAREST, "--time=day").figure("Held-out r2") < 0


def test_sales_follow_the_week_and_the_season_into_the_future(kin):
    days, n = pd.date_range("2019-01-01", periods=1400), np.arange(1400)
    y = 0.05 * n + 30 * (days.day_of_week > 4) + 20 * np.sin(2 * np.pi * n / 365.25)
    sales = pd.DataFrame({"day": days, "y": y + np.random.default_rng(0).normal(size=1400) * 4})
    sales[:1100].to_csv("sales.csv", index=False)
    kin("train", "sales.csv", "--target=y")
    assert kinlearn.load("sales.kin").score(sales[1100:], sales.y[1100:]) > 0.9


def test_a_recording_gets_both_scores_and_a_sorted_file_one(kin, walk, one_fold):
    walk.to_csv("walk.csv", index=False)
    run = kin("train", "walk.csv", *NEAREST)
    assert run.figure("Held-out r2") > 0.5 > 0.2 > run.figure("On later rows")
    for rows in (walk.sort_values("y"), walk.assign(y=walk.a > 0).sort_values("y", kind="stable")):
        rows.to_csv("walk.csv", index=False)
        assert "On later rows" not in kin("train", "walk.csv", *NEAREST).out


@pytest.fixture
def rare(one_fold, kin):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=2000).round(4), "z": random.random(2000).round(4)})
    rows["y"] = np.where(random.random(2000) < 0.015 * np.exp(0.7 * rows.x), "yes", "no")
    rows.to_csv("rare.csv", index=False)
    return rows


def test_a_model_that_never_says_yes_says_so_and_can_be_moved(kin, rare):
    run = kin("train", "rare.csv", "--target=y", "--model=logistic")
    assert f"'yes' ({(rare.y == 'yes').sum()})" in run.out
    assert (
        "never predicts 'yes'. Train with --class-weight balanced, or with --threshold" in run.out
    )
    answers = frame(kin("predict", "rare.kin", "rare.csv", "--threshold=0.02", "--probabilities"))
    assert ((answers.prediction == "yes") == (answers.probability_yes >= 0.02)).all()
    scores = json.loads(
        kin("evaluate", "rare.kin", "rare.csv", "--json", "--scoring=neg_brier_score").out
    )
    truth, shares = rare.y == "yes", answers.probability_yes
    assert (scores["recall"], scores["precision"]) == (0, 0)
    assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert scores["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, shares)
    )
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(truth, shares))
    assert scores["neg_brier_score"] == pytest.approx(-metrics.brier_score_loss(truth, shares))


@pytest.mark.parametrize(
    ("weights", "measure"), [("balanced", "balanced_accuracy"), ("yes=60", "weighted_accuracy")]
)
def test_class_weights_weight_the_score_and_the_baseline(kin, rare, weights, measure):
    run = kin("train", "rare.csv", "--target=y", "--model=logistic", "--class-weight", weights)
    assert 0.4 < run.figure("Baseline") < 0.65
    assert run.figure(f"Held-out {measure}") < 0.85
    assert kinlearn.load("rare.kin").predict_proba(rare)[:, 1].mean() == pytest.approx(
        0.02, abs=0.01
    )


def test_a_regression_is_explained_and_bounded(kin, fruit, fruit_csv):
    run = kin("train", fruit_csv, "--target=grams", "--drop=kind", "--model=linear")
    assert "Error in 'grams': mean absolute" in run.out
    assert run.out.split("Most important columns:")[1].split()[0] == "Width"
    answers = frame(kin("predict", "fruit.kin", fruit_csv, "--interval=0.8", "--explain"))
    assert ((answers.lower <= answers.prediction) & (answers.prediction <= answers.upper)).all()
    widest = answers.largest_terms[fruit.Width.idxmax()].split()
    assert widest[0] == "Width"
    assert float(widest[1]) == pytest.approx(
        20 * (fruit.Width.max() - fruit.Width.median()), rel=0.05
    )
    shown = kin("info", "fruit.kin").out
    assert all(
        line in shown for line in ("Held-out r2", "skin    category", "Not used: 'id', 'kind'")
    )
    model = kinlearn.load("fruit.kin")
    found = permutation_importance(model, fruit[["Width", "skin"]], fruit.grams, random_state=0)
    assert found.importances_mean[0] > found.importances_mean[1] > 0


@pytest.mark.parametrize("family", ["svm", "ridge", "landmarks"])
def test_a_kernel_model_lists_its_five_most_similar_rows(kin, fruit, fruit_csv, family, one_fold):
    kin("train", fruit_csv, "--target=grams", "--model", family)
    lines = frame(kin("predict", "fruit.kin", fruit_csv, "--explain")).training_lines
    positions = kinlearn.load("fruit.kin").similar_rows(fruit)[1]
    assert [list(map(int, own.split())) for own in lines] == (positions + 2).tolist()


def test_a_leak_is_named(kin, fruit):
    fruit.assign(refund=fruit.kind == "plum").to_csv("fruit.csv", index=False)
    run = kin(
        "train", "fruit.csv", "--target=kind", "--drop=Width,grams", "--model=linear", "--C=1"
    )
    assert "Likely leak: 'refund'" in run.out


def test_a_version_1_file_shows_what_it_has_and_asks_to_be_trained_again(kin):
    shown = kin("info", VERSION_1 / "table_quantity.kin").out
    assert all(
        word in shown for word in ("'price'", "KNeighborsRegressor", "colour", "Train it again")
    )
    model, row = (
        kinlearn.load(VERSION_1 / "table_quantity.kin"),
        {"width": 1, "share": 0.2, "day": "", "colour": "red"},
    )
    for ask in (model.predict_interval, model.similar_rows, lambda _: model.feature_importances_):
        with pytest.raises(ValueError, match="Train it again"):
            ask(row)


def test_packed_dates_and_clock_seconds_are_seen_to_be_time(kin, walk):
    days = pd.date_range("2020-01-01", periods=500)
    walk.assign(day=days.strftime("%Y%m%d")).to_csv("walk.csv", index=False)
    assert kin("train", "walk.csv", *NEAREST).figure("Held-out r2") < 0
    noise = np.random.default_rng(0).normal(size=(2, 500))
    walk.assign(a=noise[0], b=noise[1], at=16e8 + 60 * walk.index).to_csv("walk.csv", index=False)
    assert "later rows" in kin("train", "walk.csv", *NEAREST).out


def test_a_rare_first_class_gets_its_own_measures(kin, walk):
    labels = np.where(np.arange(500) % 25, "ok", "fraud")
    walk.assign(y=labels).sample(frac=1, random_state=0).to_csv("rare.csv", index=False)
    assert "With the rarer 'fraud' as the positive class" in kin("train", "rare.csv", *NEAREST).out


def test_the_commands_take_a_model_that_was_fitted_to_a_frame(kin, fruit, fruit_csv):
    model = kinlearn.AutoClassifier(families=["svm"]).fit(fruit[["Width", "skin"]], fruit.kind)
    kinlearn.save(model, "python.kin")
    assert list(frame(kin("predict", "python.kin", fruit_csv)).prediction) == list(fruit.kind)
    assert json.loads(kin("evaluate", "python.kin", fruit_csv, "--json").out)["accuracy"] == 1
    assert "A classifier of 'kind', fitted on 60 rows." in kin("info", "python.kin").out


@pytest.mark.parametrize("as_array", [False, True])
def test_a_model_from_python_is_told_its_target_or_finds_the_only_extra_column(kin, walk, as_array):
    X = walk[["a", "b"]].to_numpy() if as_array else walk[["a", "b"]]
    model = kinlearn.AutoRegressor(families=["linear"]).fit(X, walk.y.to_numpy())
    kinlearn.save(model, "python.kin")
    walk[["y", "a", "b"]].to_csv("walk.csv", index=False)
    if as_array:
        kin("evaluate", "python.kin", "walk.csv", fails="Give --target")
    run = kin("evaluate", "python.kin", "walk.csv", "--json", *["--target=y"] * as_array)
    assert json.loads(run.out)["r2"] == pytest.approx(model.score(X, walk.y))
    walk[["a", "b"]].to_csv("new.csv", index=False)
    found = frame(kin("predict", "python.kin", "new.csv", "--interval=0.9"))
    np.testing.assert_allclose(found[["lower", "upper"]], model.predict_interval(X))
    assert "A regression, fitted on 500 rows." in kin("info", "python.kin").out
