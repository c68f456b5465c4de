"""Successive halving, the paired test, and the time limit."""

import sys
import time
import types
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_friedman1
from sklearn.tree import DecisionTreeRegressor

from kinlearn import AutoClassifier, AutoRegressor, teams
from kinlearn.auto import entries, family, race
from kinlearn.auto.families import svm
from kinlearn.auto.judging import Contender
from kinlearn.auto.rungs import metric_rows, rungs_of
from kinlearn.ridge import LocalKernelRidgeClassifier
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.axes import ParameterAxis
from kinlearn.tuning.folds import make_folds

RINGS = make_circles(2400, noise=0.15, factor=0.5, random_state=0)


def board(model):
    return {standing.family: standing for standing in model.leaderboard_}


def with_losses(losses):
    shares = np.asarray(losses) / len(losses)
    return Contender(0, None, "", None, (), (), loss=shares.sum(), losses=shares)


def five_folds(n_rows):
    zeros = np.zeros(n_rows, int)
    return make_folds(5, None, zeros, zeros, None, np.random.RandomState(0))


def test_the_paired_test_seldom_finds_a_lead_that_is_not_there_and_sees_a_small_steady_one():
    rng = np.random.default_rng(0)
    shared = rng.exponential(size=(400, 500))
    pairs = shared + 0.1 * rng.normal(size=(2, 400, 500))
    false = [with_losses(one).beats(with_losses(other)) for one, other in zip(*pairs, strict=True)]
    assert 0.005 < np.mean(false) < 0.05
    assert with_losses(pairs[0, 0] - 0.03).beats(with_losses(pairs[1, 0]))


def test_a_huge_error_does_not_shield_a_model_from_being_beaten():
    rng = np.random.default_rng(0)
    better, worse = rng.exponential(size=(2, 300)) * [[1], [1.5]]
    for blunder in (0, 100, 1e4, 1e9):
        assert with_losses(better).beats(with_losses(worse + blunder * (np.arange(300) == 0)))


def test_a_small_lead_that_rests_on_one_row_does_not_count():
    even = np.ones(300)
    assert not with_losses(even).beats(with_losses(even + 30 * (np.arange(300) == 0)))


@pytest.mark.parametrize(
    ("n_rows", "width", "sizes"),
    [
        (200, 5, [160, 160]),
        (10_000, 5, [888, 2666, 8000]),
        (10_000, 4000, [666, 2000]),
        (200_000, 5, [740, 2222, 6666, 20_000, 100_000]),
    ],
)
def test_rungs_grow_to_all_the_rows_unless_those_are_wide(n_rows, width, sizes):
    rungs = rungs_of(five_folds(n_rows), np.zeros((3, width)))
    assert [len(rung[0].train) for rung in rungs] == sizes
    assert [len(rung) for rung in rungs] == [2] * (len(sizes) - 1) + [5]


def test_no_metric_learns_from_a_row_that_a_fold_sharing_it_holds_out():
    folds = five_folds(100)
    found = [metric_rows(folds, number) for number in range(5)]
    assert [first for first, _ in found] == [0, 0, 2, 2, 4]
    for fold, (_, rows) in zip(folds, found, strict=True):
        assert len(rows) >= 60
        assert not np.isin(rows, fold.test).any()


def test_a_large_table_is_tuned_on_a_sample_and_refitted_whole():
    X, y = make_friedman1(6500, 6, noise=0.5, random_state=0)
    model = AutoRegressor().fit(X[:6000], y[:6000])
    assert model.leaderboard_[0].n_rows == board(model)["ridge"].n_rows == 4800
    assert board(model)["knn"].n_rows == 533
    assert board(model)["knn"].note == "dropped in round 1"
    assert board(model)["linear"].note == f"beaten by {model.best_family_}"
    assert len(model.fitted_rows_) == 6000
    assert model.score(X[6000:], y[6000:]) == pytest.approx(model.best_score_, abs=0.005)
    assert model.best_score_ > 0.98


def test_with_no_metric_landmarks_stand_in_for_the_exact_machine_on_many_rows():
    X, y = make_circles(100_001, noise=0.1, factor=0.5, random_state=0)
    model = AutoClassifier(cv=2, C=1, gamma=0.5, n_neighbors=1, refit=False).fit(X, y)
    assert "slow past" in board(model)["svm"].note
    assert (model.best_family_, model.leaderboard_[0].n_rows) == ("landmarks", 50_000)
    assert model.best_score_ > 0.98


def test_on_many_rows_ridge_is_local_and_still_explains_itself():
    X, y = make_circles(9000, noise=0.2, factor=0.5, random_state=0)
    model = AutoClassifier(families=["ridge"]).fit(X[:7000], y[:7000])
    assert isinstance(model.best_estimator_.estimator_, LocalKernelRidgeClassifier)
    shares = model.predict_proba(X[7000:])[:, 1]
    for band in np.array_split(shares.argsort(), 3):
        assert shares[band].mean() == pytest.approx(y[7000:][band].mean(), abs=0.04)
    assert model.similar_rows(X[:50], n=1)[0].max() < 1e-6
    assert np.abs(X[model.similar_rows(X[:50], n=1)[1][:, 0]] - X[:50]).max() < 0.05
    assert model.feature_importances_ == pytest.approx([0.5, 0.5], abs=0.15)


def test_a_new_family_is_one_module_and_its_name(monkeypatch):
    def spaces(setting):
        yield DecisionTreeRegressor(), (ParameterAxis("max_depth", [1, 2, 3, 4]),)

    record = family.Family("tree", (DecisionTreeRegressor,), spaces)
    monkeypatch.setitem(
        sys.modules, "kinlearn.auto.families.tree", types.SimpleNamespace(FAMILY=record)
    )
    for module in (entries, family, race):
        monkeypatch.setattr(module, "FAMILIES", ("linear", "tree"))
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = AutoRegressor().fit(X, (X[:, 0] > 0) * (X[:, 1] > 1) * 1.0)
    assert (model.best_family_, model.best_params_) == ("tree", {"max_depth": 2})
    assert model.similar_rows(X[:1])[1][0, 0] == 0


def test_a_winner_with_no_time_to_fit_every_row_fits_fewer(monkeypatch):
    monkeypatch.setattr(svm, "FAMILY", replace(svm.FAMILY, growth=50.0))
    X, y = make_circles(6000, noise=0.15, factor=0.5, random_state=0)
    model = AutoClassifier(1000, families=["svm", "logistic"], gamma=0.5).fit(X, y)
    assert model.best_family_ == "svm"
    assert (
        "the time limit cut the search short; there was time to fit only"
        in board(model)["svm"].note
    )
    assert board(model)["logistic"].n_rows <= board(model)["svm"].n_rows
    assert model.best_estimator_.estimator_.shape_fit_[0] == len(model.fitted_rows_) < 6000


def test_a_refit_that_is_cut_short_gives_way_to_a_smaller_one(monkeypatch):
    machine = svm.SVC.fit_by
    monkeypatch.setattr(
        svm.SVC,
        "fit_by",
        lambda self, until, X, y: Stop.DEADLINE if len(y) == 2400 else machine(self, until, X, y),
    )
    model = AutoClassifier(1000, families=["svm"], C=1, gamma=0.5).fit(*RINGS)
    assert len(model.fitted_rows_) == 1920
    assert model.score(*RINGS) > 0.9


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("limit", [1, 30, 300])
def test_every_stage_stops_by_the_clock(limit, monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "perf_counter", lambda: float(next(ticks)))
    model = AutoClassifier(limit, n_jobs=1).fit(*RINGS)
    assert next(ticks) < limit + 150
    assert model.predict_proba(RINGS[0]).shape == (2400, 2)
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_past_its_deadline_a_fit_takes_no_step_of_the_metric():
    model = AutoRegressor(families=["ridge"])
    model.fit_by(Deadline(0), *make_friedman1(300, 6, random_state=0))
    assert model.best_estimator_.metric_.n_iter_ == 1
    assert model.leaderboard_[0].note.startswith("chosen untuned: there was no time")


def test_one_job_starts_no_thread(monkeypatch):
    monkeypatch.setattr(teams, "ThreadPoolExecutor", None)
    X, y = make_friedman1(1300, 6, noise=1, random_state=0)
    rows = [dict(zip("abcdef", map(str, row), strict=True)) for row in X]
    assert AutoRegressor(n_jobs=1).fit(rows, y).best_score_ > 0.9
