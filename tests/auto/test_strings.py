"""Categories of many values, and text, through a whole automatic fit."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import kinlearn
from kinlearn import AutoClassifier, AutoRegressor

SCRIPTS = {
    "latin": ("splendid dreadful the parcel came on monday with my new blue coat", " "),
    "greek": ("υπέροχος απαίσιος το δέμα ήρθε τη δευτέρα με νέο μπλε παλτό", " "),
    "chinese": ("很好 糟糕 包裹 星期一 到了 我的 新 蓝色 外套", ""),
}


def reviews(script, n):
    words, space = SCRIPTS[script]
    good, bad, *filler = words.split()
    random = np.random.default_rng(0)
    y = random.integers(2, size=n)
    texts = [random.permutation([*random.choice(filler, 7), (bad, good)[liked]]) for liked in y]
    return pd.DataFrame({"review": list(map(space.join, texts))}), y


def labels(numbers):
    names = np.random.default_rng(1).permutation(100_000)
    return pd.Categorical([f"K{names[number]}" for number in numbers])


def test_a_price_that_is_set_by_postcode_is_learned():
    random = np.random.default_rng(0)
    numbers, prices = np.arange(1600) % 400, random.normal(300, 50, 400)
    X = pd.DataFrame({"postcode": labels(numbers), "rooms": random.normal(size=1600)})
    model = AutoRegressor(families=["linear", "ridge"], cv=2).fit(X, prices[numbers])
    assert model.score(X[:400].assign(rooms=random.normal(size=400)), prices) > 0.98
    assert model.feature_importances_[0] > 0.95
    assert model.predict({"postcode": "none", "rooms": 0.0})[0] == pytest.approx(300, abs=15)


@pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")
@pytest.mark.parametrize("relation", ["unique", "pairs", "groups", "copies", "time"])
def test_random_codes_raise_no_held_out_score(relation):
    random, every = np.random.default_rng(0), np.arange(500)
    units = every if relation == "unique" else every // 2
    x, noise, more = random.normal(size=500), random.normal(size=500), {}
    if relation == "copies":
        x, noise = x[units], noise[units]
    elif relation in ("groups", "time"):
        noise = noise[units]
        more = {"groups": units} if relation == "groups" else {"time": units}
    X, y = pd.DataFrame({"x": x, "code": labels(units)}), x + noise
    auto = AutoRegressor(families=["linear", "ridge"], cv=3)
    without = clone(auto).fit(X[["x"]], y, **more).best_score_
    assert auto.fit(X, y, **more).best_score_ == pytest.approx(without, abs=0.03)
    assert auto.feature_importances_[1] < 0.1


def test_a_refitted_winner_keeps_the_targets_out_of_its_own_features():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=400), "code": labels(np.arange(400))})
    y = X.x + random.normal(size=400)
    winner = clone(AutoRegressor(families=["linear"], C=1).fit(X, y).best_estimator_).fit(X, y)
    assert winner.score(X, y) < 0.65
    assert winner.view_.seen is None


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("alone", [True, False])
def test_text_is_learned_in_any_script_and_any_case(script, alone):
    X, y = reviews(script, 260)
    X = X if alone else X.assign(age=np.sin(np.arange(260)))
    model = AutoClassifier(families=None if alone else ["ridge"], cv=2).fit(X[:200], y[:200])
    assert model.score(X[200:].assign(review=X.review.str.upper()), y[200:]) == 1
    assert alone or model.best_estimator_.metric_ is not None
    assert model.feature_importances_[0] > 0.9
    assert model.explain(X[:3]).values.shape == (3, X.shape[1])


@pytest.mark.parametrize("alone", [True, False])
def test_a_model_of_prose_keeps_no_text(alone, tmp_path):
    X, y = reviews("latin", 80)
    X = X if alone else X.assign(age=np.sin(np.arange(80)))
    model = AutoClassifier(cv=2).fit(X, y)
    kinlearn.save(model, tmp_path / "model.kin")
    with zipfile.ZipFile(tmp_path / "model.kin") as archive:
        kept = pickle.dumps(model) + b"".join(map(archive.read, archive.namelist()))
    assert b"splendid" not in kept
    loaded = kinlearn.load(tmp_path / "model.kin")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_string_kernels_are_for_sequences_and_by_request():
    X, y = reviews("latin", 60)
    assert AutoClassifier(cv=2).fit(X, y).best_family_ == "linear"
    asked = AutoClassifier(families=["svm"], cv=2).fit(X, y)
    joined = AutoClassifier(cv=2).fit(X.assign(review=X.review.str.replace(" ", "")), y)
    for model in (asked, joined):
        assert model.best_estimator_.scaled(X).ndim == 1


def test_the_metric_stays_on_however_many_features_the_categories_give():
    random = np.random.default_rng(0)
    X = pd.DataFrame({f"c{n}": random.choice(list("abcdefghijkl"), 200) for n in range(30)})
    X["x"] = random.normal(size=200)
    model = AutoRegressor(families=["ridge"], cv=2).fit(X, np.abs(X.x) + 0.2 * (X.c0 < "g"))
    assert model.best_estimator_.metric_.n_features_in_ > 300
    assert model.best_score_ > 0.8


def test_a_day_that_rows_share_is_a_category_too_unless_later_days_are_asked_about():
    random, numbers = np.random.default_rng(0), np.arange(600) % 100
    X = pd.DataFrame({"day": pd.Timestamp("2021-01-01") + pd.to_timedelta(numbers, "D")})
    y = random.normal(size=100)[numbers] + 0.1 * random.normal(size=600)
    auto = AutoRegressor(families=["linear"], cv=2)
    assert auto.fit(X, y, time=None).score(X, y) > 0.95
    assert (
        "day_effect" not in auto.fit(X, y, time="day").best_estimator_.schema.features.feature_names
    )


def test_a_new_day_keeps_its_weekday():
    numbers = np.arange(640) % 80
    X = pd.DataFrame({"day": pd.Timestamp("2021-01-01") + pd.to_timedelta(numbers, "D")})
    y = 5.0 * (numbers % 7 == 2) + 0.3 * np.random.default_rng(0).normal(size=640)
    known = numbers < 70
    model = AutoRegressor(families=["linear"], cv=2).fit(X[known], y[known], time=None)
    assert model.score(X[~known], y[~known]) > 0.9
