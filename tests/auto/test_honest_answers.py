"""Scores, intervals, probabilities and totals that hold on new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss

from kinlearn import AutoClassifier, AutoRegressor, DataWarning
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.rungs import SHARING, folds_of
from kinlearn.tables.columns.target import Quantity
from kinlearn.tables.notes import Notes

pytestmark = pytest.mark.filterwarnings("ignore::kinlearn.DataWarning")


@pytest.fixture
def random():
    return np.random.default_rng(7)


def covered(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level).T
    return np.mean((lower <= y) & (y <= upper))


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_copies_of_a_row_flatter_neither_the_score_nor_the_intervals(random, form):
    X = random.normal(size=(2150, 3)).round(2)
    y, repeated = X[:, 1] + random.normal(size=2150), random.integers(150, size=600)
    model = AutoRegressor().fit(form(X[repeated]), y[repeated])
    assert model.best_score_ == pytest.approx(model.score(form(X[150:]), y[150:]), abs=0.15)
    assert covered(model, form(X[150:]), y[150:]) > 0.83


def test_natural_repeats_are_scored_as_new_rows_will_be(random):
    codes = random.permutation(np.arange(480) % 60)
    X = pd.DataFrame({"district": [f"D{code}" for code in codes]})
    assert AutoRegressor().fit(X, random.normal(size=60)[codes]).best_score_ > 0.99


@pytest.mark.parametrize("time", ["auto", "week"])
def test_groups_that_span_the_time_are_held_out_in_turn(random, time):
    weeks = np.tile(pd.date_range("2021-01-04", periods=30, freq="7D"), 9)
    X = pd.DataFrame({"week": weeks, "price": random.uniform(-2, 2, 270)})
    y, shops = X.price**2 + 0.1 * random.normal(size=270), np.arange(270) // 30
    model = AutoRegressor(families=["linear", "svm"]).fit(X, y, groups=shops, time=time)
    assert (model.time_, model.best_family_) == ("week", "svm")
    assert model.best_score_ > 0.9
    assert covered(model, X, y) > 0.8


def test_rare_large_losses_count_in_the_score_the_total_and_the_intervals(random):
    X = random.normal(size=(6000, 2))
    y = 50 + 8 * X[:, 0] + random.normal(size=6000)
    y += (random.random(6000) < 0.02) * random.uniform(1000, 4000, 6000)
    with pytest.warns(DataWarning, match="Far targets, which count in full"):
        model = AutoRegressor().fit(X[:1000], y[:1000])
    assert len(model.fitted_rows_) == 1000
    assert model.best_score_ < 0.1
    assert model.predict(X[1000:]).mean() == pytest.approx(y[:1000].mean(), rel=0.03)
    assert covered(model, X[1000:], y[1000:], 0.99) > 0.975
    assert np.diff(model.predict([[-1, 0], [1, 0]])) == pytest.approx(16, rel=0.1)


def test_large_losses_go_to_the_rows_that_have_them(random):
    X = pd.DataFrame({"flood_zone": random.random(2000) < 0.1, "size": random.random(2000)})
    y = (
        10
        + X["size"]
        + X.flood_zone * (random.random(2000) < 0.25) * random.uniform(500, 900, 2000)
    )
    dry, wet = AutoRegressor().fit(X, y).predict(X[:2].assign(flood_zone=[False, True]))
    assert dry < 25 < 130 < wet


def test_a_narrow_peak_is_learned(random):
    X = random.uniform(0, 10, (900, 1))
    y = random.normal(size=900) + 300 * (abs(X[:, 0] - 3) < 0.1)
    assert_allclose(AutoRegressor().fit(X, y).predict([[3], [7]]), [300, 0], atol=45)


def test_a_far_feature_is_neither_dropped_nor_read_as_typical(random):
    X = pd.DataFrame({"tries": random.uniform(1, 4, 500), "hour": random.normal(size=500)})
    y = (X.hour + random.normal(size=500) > 2).to_numpy().copy()
    X.loc[:3, "tries"], y[:4] = [700, 1500, 2600, 900], True
    with pytest.warns(DataWarning, match="Far values in 'tries'.*: 4 .first on row 0, '700'"):
        model = AutoClassifier().fit(X, y)
    far, usual = model.predict_proba([{"tries": n, "hour": 0} for n in (2000, 2)])[:, 1]
    assert far > 3 * usual
    assert len(AutoRegressor(families=["linear"]).fit(X, X.hour).fitted_rows_) == 500


@pytest.fixture(scope="module", params=["straight", "curved"])
def clean(request):
    """Return rows, targets, the error of a model of their first half, and the generator."""
    random = np.random.default_rng(7)
    X = random.normal(5, 1, (2000, 4))
    shaped = np.sin(2 * X) if request.param == "curved" else X
    y = 20 + shaped @ [3, 2, 1, 0] + random.normal(size=2000)
    return X, y, error(AutoRegressor().fit(X[:1000], y[:1000]), X[1000:], y[1000:]), random


@pytest.mark.parametrize("where", ["features", "target", "target, slightly"])
def test_typing_mistakes_cost_little_on_clean_rows(clean, where):
    X, y, usual, random = clean
    rows, targets = X[:1000].copy(), y[:1000].copy()
    if where == "features":
        rows.flat[random.permutation(rows.size)[:8]] *= [10, 100, 1000, 1e6] * 2
    else:
        targets[5] *= 100 if where == "target" else 4
    dirty = AutoRegressor().fit(rows, targets)
    assert error(dirty, X[1000:], y[1000:]) < 1.05 * usual
    assert len(dirty.fitted_rows_) == 1000 - (where == "target")


@pytest.mark.parametrize("count", [1, 12, 120])
def test_a_placeholder_target_is_a_gap_however_often_it_recurs(random, count):
    X = random.uniform(10, 60, (250, 1))
    y = X[:, 0] + random.normal(size=250)
    with pytest.warns(DataWarning, match=f"placeholders, left out: {count}"):
        model = AutoRegressor(families=["linear"]).fit(X, np.append([9999] * count, y[count:]))
    assert model.fitted_rows_.tolist() == list(range(count, 250))
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("families", [None, ["svm"], ["knn"], ["linear"]])
def test_estimates_of_a_skewed_target_add_up_and_are_positive(random, families):
    X = random.normal(size=(9000, 2))
    y = np.exp(2 + 0.7 * X[:, 0] + 1.2 * random.normal(size=9000))
    estimates = AutoRegressor(families=families).fit(X[:1200], y[:1200]).predict(X[1200:])
    assert estimates.mean() == pytest.approx(y[:1200].mean(), rel=0.07)
    assert estimates.min() > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_line_wins_within_noise_and_goes_on(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(0, 5, (160, 1))
    model = AutoRegressor().fit(X, 7 - 2 * X[:, 0] + random.normal(size=160))
    assert model.predict([[9]]) == pytest.approx(-11, rel=0.1)


@pytest.mark.parametrize("rate", [-0.02, 0.02])
def test_growth_and_decay_go_on_past_the_training_range(random, rate):
    X, truth = (
        pd.DataFrame({"on": pd.date_range("2021-03-01", periods=400)}),
        np.exp(rate * np.arange(400)),
    )
    model = AutoRegressor().fit(X[:250], truth[:250] * random.lognormal(0, 0.02, 250))
    assert model.predict(X[-1:]) == pytest.approx(truth[-1], rel=0.1)


@pytest.mark.parametrize(("n_series", "length"), [(3, 40), (40, 6)])
def test_series_end_to_end_are_in_order_of_time(random, n_series, length):
    weeks = pd.date_range("2023-01-02", periods=length, freq="7D")
    X = pd.DataFrame({"week": np.tile(weeks, n_series), "x": random.normal(size=n_series * length)})
    with pytest.warns(DataWarning, match="in the order of 'week'.*time=None"):
        assert AutoRegressor(families=["linear"]).fit(X, X.x).time_ == "week"
    assert (
        AutoRegressor(families=["linear"]).fit(X.sample(frac=1, random_state=0), X.x.values).time_
        is None
    )


def test_intervals_hold_for_the_population_that_weights_describe(random):
    X = random.normal(size=(3500, 1))
    is_rough = random.random(3500) < np.where(np.arange(3500) < 500, 1 / 7, 0.5)
    y = X[:, 0] + random.normal(size=3500) * np.where(is_rough, 6, 1)
    weights = np.where(is_rough[:500], 6, 1)
    model = AutoRegressor(families=["linear"]).fit(X[:500], y[:500], sample_weight=weights)
    assert covered(model, X[500:], y[500:]) == pytest.approx(0.9, abs=0.04)


def test_intervals_hold_for_groups_never_seen(random):
    def clinics(count, size):
        groups = np.arange(count).repeat(size)
        X = random.normal(size=(count, 8))[groups] + 0.1 * random.normal(size=(len(groups), 8))
        return X, X[:, 0] + random.normal(size=count)[groups], groups

    X, y, _ = clinics(1500, 1)
    fits = [AutoRegressor(families=["linear"]).fit(*clinics(25, 30)) for _ in range(10)]
    assert 0.86 < np.mean([covered(model, X, y) for model in fits]) < 0.96


@pytest.mark.parametrize("family", ["svm", "ridge", "mutual"])
def test_the_likeliest_of_many_small_classes_is_the_one_predicted(random, family):
    y = np.arange(600) % 25
    X = random.normal(size=(25, 8))[y] + 0.3 * random.normal(size=(600, 8))
    model = AutoClassifier(families=[family]).fit(X[:125], y[:125])
    assert (model.predict_proba(X).argmax(axis=1) == model.predict(X)).all()
    assert model.score(X[125:], y[125:]) > 0.93


@pytest.mark.parametrize("seed", range(3))
def test_calibration_does_not_overturn_the_votes_of_an_svm(seed):
    random, y = np.random.default_rng(seed), np.arange(500) % 25
    X = random.normal(size=(25, 10))[y] + 0.2 * random.normal(size=(500, 10))
    model = AutoClassifier(families=["svm"], C=0.05).fit(X[:75], y[:75])
    assert model.score(X[75:], y[75:]) > 0.98


@pytest.mark.parametrize("seed", range(4))
def test_a_fold_with_no_large_loss_does_not_decide_the_score(seed):
    X = np.random.default_rng(seed).normal(size=(200, 2))
    y = 50 + X[:, 0] - 3000 * (np.arange(200) < 4)
    assert -0.1 < AutoRegressor(families=["linear"]).fit(X, y).best_score_ < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_spike_is_among_the_rows_that_thin_the_field(seed):
    x = np.linspace(0, 100, 200)
    y = 1 + 0.1 * np.random.default_rng(0).normal(size=200) + 50 * (abs(x - 30) < 1.6)
    dataset = Dataset.of(x[:, None], y, Quantity("", ""), Notes())
    folds = folds_of(5, dataset, np.random.RandomState(seed))
    assert (y[np.concatenate([fold.test for fold in folds[:SHARING]])] > 9).sum() >= 3


@pytest.mark.parametrize("family", ["linear", "svm", "ridge"])
def test_the_unit_of_the_weights_does_not_matter(random, family):
    X, weights = random.normal(size=(120, 3)), random.uniform(0.5, 1.5, 120)
    y, model = X[:, 0] + random.normal(size=120), AutoRegressor(families=[family], cv=2)
    usual = model.fit(X, y, sample_weight=weights).predict(X)
    assert_allclose(model.fit(X, y, sample_weight=2**15 * weights).predict(X), usual, atol=1e-6)


def test_a_scorer_reads_numbered_classes_as_they_are(random):
    X, model = random.normal(size=(90, 2)), AutoClassifier(families=["logistic"], C=1)
    grades = np.digitize(X[:, 0] + random.normal(size=90), [-1, 1])
    model.set_params(scoring="neg_mean_absolute_error")
    assert model.fit(X, 10 * grades).best_score_ == pytest.approx(
        10 * model.fit(X, grades).best_score_
    )


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_rare_class_in_every_fold_brings_no_warning_from_the_scorer(random):
    X = random.normal(size=(100, 2)) + 9 * (y := np.arange(100) < 5)[:, None]
    model = AutoClassifier(families=["logistic"], scoring="average_precision")
    assert model.fit(X, y).best_score_ == 1


def test_several_targets_are_scored_by_name(random):
    X = random.normal(size=(60, 2))
    Y = pd.DataFrame(X * [1, 100], columns=["short", "long"])
    assert AutoRegressor(families=["linear"]).fit(X, Y).score(X, Y[["long", "short"]]) > 0.99


def test_a_column_given_as_the_time_is_followed_far_ahead(random):
    X = pd.DataFrame({"year": np.arange(1980, 2020)})
    y = 5 * (X.year - 2000) + random.normal(size=40)
    model = AutoRegressor(families=["linear"]).fit(X, y, time=X.year)
    assert model.predict({"year": 2200})[0] == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize("family", ["knn", "mutual"])
def test_a_vote_of_neighbours_is_calibrated(random, family):
    X = random.normal(size=(2400, 2))
    y = X[:, 0] > random.normal(size=2400)
    model = AutoClassifier(families=[family], n_neighbors=2).fit(X[:400], y[:400])
    assert log_loss(y[400:], model.predict_proba(X[400:])) < 0.66


def test_a_class_that_is_never_predicted_is_named(random):
    X, y = random.normal(size=(400, 2)), np.where(np.arange(400) % 25, "kept", "returned")
    with pytest.warns(DataWarning, match="never predicts 'returned'"):
        AutoClassifier(families=["logistic"]).fit(X, y)
