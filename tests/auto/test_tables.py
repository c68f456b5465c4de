"""`Auto*` on DataFrames: words, dates and gaps in; intervals and explanations out."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import TimeSeriesSplit

import kinlearn
from kinlearn import SVRCV, AutoClassifier, AutoRegressor, DataWarning, LearnedMetric
from kinlearn.auto.view import View


def houses(n, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": random.permutation(10 * n)[:n],
            "area": random.uniform(30, 200, n).round(1),
            "town": random.choice(["Aa", "Bb", "Cc"], n),
            "noise": np.where(random.random(n) < 0.1, np.nan, random.normal(size=n)),
            "built": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(300, size=n), "D"),
        }
    )
    return frame, frame.area + 60 * (frame.town == "Bb") + frame.area / 10 * random.normal(size=n)


FRAME, PRICE = houses(1000)
NEW, NEW_PRICE = houses(2000, seed=1)


@pytest.fixture(scope="module")
def model():
    with pytest.warns(DataWarning, match="identifiers: 'id'") as caught:
        fitted = AutoRegressor().fit(FRAME, PRICE)
    assert len(caught) == 1
    return fitted


def test_a_frame_is_learnt_saved_and_served_in_any_form(model, tmp_path):
    assert model.kinds_ == {
        "area": "number",
        "town": "category",
        "noise": "number",
        "built": "date",
    }
    assert model.score(NEW, NEW_PRICE) > 0.93
    kinlearn.save(model, tmp_path / "model.kin")
    loaded, rows = kinlearn.load(tmp_path / "model.kin"), NEW[:30]
    for form in (rows.iloc[:, ::-1], polars.from_pandas(rows), rows.to_dict("records")):
        assert_array_equal(loaded.predict(form), model.predict(rows))
    one = rows.iloc[0].to_dict() | {"built": str(rows.built[0].date())}
    assert_allclose(loaded.predict(one), model.predict(rows)[:1])
    assert_array_equal(loaded.predict_interval(rows), model.predict_interval(rows))
    assert repr(loaded.leaderboard_).split()[:3] == ["family", "score", "std"]
    assert "<td" in loaded.leaderboard_._repr_html_()


def test_intervals_cover_and_are_wider_where_errors_are(model):
    lower, upper = model.predict_interval(NEW, 0.9).T
    covered, small = (lower <= NEW_PRICE) & (upper >= NEW_PRICE), NEW.area < 80
    assert 0.86 < covered.mean() < 0.94
    assert min(covered[small].mean(), covered[NEW.area > 150].mean()) > 0.8
    assert (upper - lower)[small].mean() < 0.6 * (upper - lower)[~small].mean()
    assert np.isinf(model.predict_interval(NEW[:1], 0.99999)).any()
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(NEW, 90)


def test_importances_are_by_column_as_given(model):
    shares = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["area"] > shares["town"] > 0.1 > 5 * shares["noise"]
    assert shares["id"] == 0


@pytest.mark.parametrize("family", ["ridge", "svm", "landmarks", "knn", "linear"])
def test_similar_rows_are_positions_among_the_rows_as_given(family):
    weights = None if family == "knn" else 1.0 * (np.arange(90) > 9)
    model = AutoRegressor(cv=2, families=[family]).fit(
        FRAME[:90], PRICE[:90], sample_weight=weights
    )
    distances, positions = model.similar_rows(NEW[:5], n=3)
    queries, rows = (model.best_estimator_.scaled(part) for part in (NEW[:5], FRAME[:90]))
    assert_allclose(np.linalg.norm(rows[positions] - queries[:, None], axis=2), distances)


def test_a_linear_model_keeps_no_rows_once_saved_or_pickled(tmp_path):
    model = AutoRegressor(families=["linear"]).fit(FRAME, PRICE)
    kinlearn.save(model, tmp_path / "model.kin")
    assert FRAME.area.to_numpy()[:3].tobytes() not in pickle.dumps(model)
    for stored in (kinlearn.load(tmp_path / "model.kin"), pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match="keeps no training rows"):
            stored.similar_rows(NEW)


@pytest.mark.parametrize(
    ("column", "cell"), [("area", "55 mm"), ("area", "twelve"), ("town", "Zz"), ("area", 90000)]
)
def test_a_doubtful_cell_is_named_in_a_warning(model, column, cell):
    with pytest.warns(DataWarning, match=f"'{column}'.*'{cell}'"):
        model.predict(NEW.iloc[0].to_dict() | {column: cell})


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[:0], "no rows"),
        (FRAME[["area", "town", "area"]], "more than one column named 'area'"),
        (FRAME.assign(odd=[1, "a", [2], object()] * 250), "Column 'odd' holds a list"),
        (FRAME.assign(odd=[1, "a"] * 500), "Column 'odd' mixes"),
    ],
)
def test_a_bad_frame_is_refused_with_its_column(frame, message):
    with pytest.raises(ValueError, match=message):
        AutoRegressor().fit(frame, PRICE[: len(frame)])


def test_a_missing_column_is_named(model):
    with pytest.raises(ValueError, match="lacks 1 column that the model needs: 'town'"):
        model.predict(NEW.drop(columns="town"))


def test_arrays_may_have_gaps_in_training_or_only_later():
    rows = FRAME[["area", "noise"]].to_numpy()
    assert AutoRegressor(families=["linear"]).fit(rows, FRAME.area).score(rows, FRAME.area) > 0.99
    whole = AutoRegressor(families=["linear"]).fit(np.nan_to_num(rows), FRAME.area)
    with pytest.warns(DataWarning, match="Gaps"):
        assert whole.score(rows, FRAME.area) > 0.99


def test_nothing_that_learns_sees_a_row_that_it_is_scored_on(monkeypatch):
    seen, overlaps, learn, prepare = {}, [], View.learn, View.prepared

    def learning(recipe, deadline, X, *rest):
        view = learn(recipe, deadline, X, *rest)
        seen[view] = set(X.lines)
        return view

    def prepared(view, sample):
        overlaps.append((view.metric is not None, seen[view] & set(sample.X_test.lines)))
        return prepare(view, sample)

    monkeypatch.setattr(View, "learn", learning)
    monkeypatch.setattr(View, "prepared", prepared)
    monkeypatch.setattr(LearnedMetric.__init__, "__kwdefaults__", vars(LearnedMetric(max_iter=2)))
    AutoRegressor(families=["ridge", "linear"], refit=False).fit(FRAME[:200], PRICE[:200])
    assert sum(view.metric is not None for view in seen) == 3
    assert {is_mapped for is_mapped, _ in overlaps} == {False, True}
    assert not any(rows for _, rows in overlaps)


def test_weights_count_and_several_targets_each_get_a_model():
    rows, flipped = FRAME[["area"]], np.arange(1000) % 2 == 0
    model = AutoRegressor(families=["linear", "knn"])
    model.fit(rows, np.where(flipped, -1, 1) * FRAME.area, sample_weight=np.where(flipped, 1e-4, 1))
    assert model.score(rows, FRAME.area) > 0.99
    assert {each.family for each in model.leaderboard_ if each.score > 0.99} == {"linear", "knn"}
    model.fit(FRAME, np.column_stack([PRICE, -PRICE]))
    assert_allclose(model.predict(NEW).sum(axis=1), 0, atol=1e-6)
    assert model.predict_interval(NEW).shape == (2000, 2, 2)


def test_a_skewed_price_is_modelled_on_a_log_scale_and_stays_positive():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    price = np.exp(rows[:, 0] + 0.05 * rows[:, 1] ** 2)
    model = AutoRegressor(families=["linear"]).fit(rows, price)
    assert model.best_params_["log_target"]
    assert model.best_score_ > 0.95
    assert model.predict_interval([[-9, 0]]).min() > 0


@pytest.mark.parametrize("order", [1, -1])
def test_dated_rows_are_scored_on_later_ones(order, tmp_path):
    random, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=400, freq="min")
    frame = pd.DataFrame({"day": days})[::order]
    walk, model = random.normal(size=400).cumsum()[::order], AutoRegressor(families=["knn"])
    assert model.fit(frame, walk).best_score_ < 0.2
    assert model.time_ == "day"
    assert model.fit(frame, walk, time=None).best_score_ > 0.6
    shuffled = random.permutation(400)
    for time in ("day", frame.day.iloc[shuffled], np.arange(400)[::order][shuffled]):
        assert model.fit(frame.iloc[shuffled], walk[shuffled], time=time).best_score_ < 0.2
    kinlearn.save(model.set_params(cv=TimeSeriesSplit(3)).fit(frame, walk), tmp_path / "model.kin")
    assert kinlearn.load(tmp_path / "model.kin").cv.n_splits == 3


def test_a_column_that_gives_the_target_away_is_named():
    with pytest.warns(DataWarning, match="Likely leak: 'tax'"):
        model = AutoRegressor(families=["linear"]).fit(FRAME.assign(tax=PRICE**2), PRICE)
    assert model.likely_leaks_ == ["tax"]


@pytest.mark.parametrize("model", [AutoRegressor(families=["svm", "linear"], gamma=0.5), SVRCV()])
def test_one_mistyped_target_costs_nothing(model):
    rows = np.random.default_rng(0).normal(size=(600, 2))
    y = np.sin(2 * rows[:, 0]) + rows[:, 1]
    clean = model.fit(rows[:300], y[:300]).score(rows[300:], y[300:])
    y[7] = 10_000
    with pytest.warns(DataWarning, match="row 7"):
        assert model.fit(rows[:300], y[:300]).score(rows[300:], y[300:]) > clean - 0.01


@pytest.mark.parametrize("family", ["ridge", "svm", "logistic", "linear", "landmarks"])
def test_a_rare_class_gets_its_frequency_under_class_weights(family):
    X, y = make_classification(6000, 6, weights=[0.98], flip_y=0, class_sep=0.7, random_state=1)
    model = AutoClassifier(class_weight="balanced", families=[family], gamma=0.1, C=1)
    shares = model.fit(X[:2000], y[:2000]).predict_proba(X[2000:])[:, 1]
    assert shares.mean() == pytest.approx(0.02, abs=0.008)
    assert log_loss(y[2000:], shares) < log_loss(y[2000:], np.full(4000, 0.02))


def test_the_simpler_family_wins_within_noise():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 3))
    y = random.random(2000) < 1 / (1 + np.exp(3.5 - X[:, 0]))
    model = AutoClassifier(families=["svm", "logistic"], gamma=0.3).fit(X, y)
    assert model.best_family_ == "logistic"


def test_fits_in_many_threads_leave_the_process_as_it_was():
    def state():
        return list(warnings.filters), [
            pool["num_threads"] for pool in threadpoolctl.threadpool_info()
        ]

    X, y = make_classification(640, 5, random_state=0)  # enough for threads of each fit's own
    alone = AutoClassifier(cv=2).fit(X, y).predict_proba(X)
    before = state()
    with ThreadPoolExecutor(4) as threads:
        for model in threads.map(lambda _: AutoClassifier(cv=2).fit(X, y), range(4)):
            assert_allclose(model.predict_proba(X), alone, atol=1e-6)
    assert state() == before


def plane(n=600):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"])
    return X, 30 + 3 * X.a + X.b + 0.3 * random.normal(size=n)


@pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")
@pytest.mark.parametrize(("count", "value"), [(2, 999999), (50, -999), (150, -999)])
def test_a_placeholder_is_a_gap_in_training_and_afterwards(count, value):
    X, y = plane()
    dirty = X.assign(a=X.a.mask(X.index < count, value))
    model = AutoRegressor(families=["linear"]).fit(dirty, y)
    assert model.score(X, y) > 0.95
    assert_allclose(model.predict(dirty[:count]), 30 + X.b[:count], atol=1)


def test_placeholders_in_a_cell_and_its_target_do_not_vouch_for_each_other():
    X, y = plane()
    dirty = X.assign(a=X.a.mask(X.index < 2, 999999))
    with pytest.warns(DataWarning, match="Targets that are placeholders"):
        model = AutoRegressor(families=["linear"]).fit(dirty, y.mask(X.index < 2, 999999))
    assert model.score(X, y) > 0.98


def test_one_date_cannot_change_the_order_of_the_others():
    days = np.random.default_rng(0).permutation(90)
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    model = AutoRegressor(families=["linear"]).fit(pd.DataFrame({"v": dates}), days)
    assert model.predict({"v": "01/02/2020"}) == pytest.approx(31, abs=2)
    with pytest.warns(DataWarning, match="started with the day"):
        assert model.predict({"v": "02/13/2020"}) == pytest.approx(43, abs=2)
    with pytest.raises(ValueError, match="'01/02/2020' in column 'v'"):
        model.predict([{"v": "01/02/2020"}, {"v": "02/13/2020"}])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_north_america_is_not_a_gap(dtype):
    X = pd.DataFrame({"region": pd.Series(["NA", "EU", "AS", None] * 30, dtype=dtype)})
    model = AutoRegressor(families=["linear"]).fit(X, [10, 20, 30, 40] * 30)
    assert_allclose(model.predict(X[:4]), [10, 20, 30, 40], atol=0.5)
    assert_allclose(model.predict({"region": "NA"}), 10, atol=0.5)


def test_bands_nullable_booleans_and_one_row_as_a_series():
    X, y = plane(200)
    X = X.assign(a=pd.cut(X.a, 4), town=["Aa", "Bb"] * 100)
    model = AutoClassifier(families=["linear"]).fit(X, (y > 30).astype("boolean"))
    assert model.kinds_["a"] == "category"
    assert model.predict(X).dtype == bool
    assert_allclose(model.predict_proba(X.iloc[0]), model.predict_proba(X[:1]))
