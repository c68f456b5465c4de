import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1, make_moons
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinlearn
from kinlearn import AutoClassifier, AutoRegressor
from kinlearn.auto import FAMILIES, rotation

X, y = make_moons(150, noise=0.2, random_state=0)
X = X * [1e-3, 1e4] + [0, 1e8]
QUICK = {"cv": 2, "families": ["svm"], "C": 4, "gamma": 0.2}


def board(model):
    return {standing.family: standing for standing in model.leaderboard_}


UNEQUAL = {
    f"check_sample_weight_equivalence_on_{form}_data": "scaling counts a repeated row many times"
    for form in ("dense", "sparse")
}


@parametrize_with_checks(
    [AutoClassifier(), AutoRegressor()], expected_failed_checks=lambda _: UNEQUAL
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fitted():
    return AutoClassifier(cv=KFold(3, shuffle=True, random_state=0)).fit(X, y)


def test_a_curved_boundary_is_found_in_unscaled_columns(fitted):
    assert set(board(fitted)) == set(FAMILIES)
    assert fitted.best_score_ > max(standing.score for standing in fitted.leaderboard_) - 0.03
    assert fitted.best_score_ > 0.9 > board(fitted)["linear"].score
    assert fitted.leaderboard_[0].note.startswith("chosen")
    assert list(pd.DataFrame(fitted.leaderboard_).family) == list(board(fitted))


def test_each_score_is_that_of_scaling_and_fitting_inside_the_folds(fitted):
    assert board(fitted)["landmarks"].note.startswith("left out: with so few rows")
    for standing in fitted.leaderboard_[:-1]:
        scores = cross_val_score(standing.estimator, X, y, cv=fitted.cv)
        scores = scores[:2] if standing.note.startswith("dropped") else scores
        # A metric draws its batches by the order of the rows, which a search shuffles.
        slack = 0.05 if "learned_metric" in standing.params else 1e-9
        assert (standing.score, standing.std) == pytest.approx(
            (scores.mean(), scores.std()), abs=slack
        )


def test_the_winner_refits_without_a_search_and_survives_a_model_file(fitted, tmp_path):
    kinlearn.save(fitted, tmp_path / "model.kin")
    for model in kinlearn.load(tmp_path / "model.kin"), clone(fitted.best_estimator_).fit(X, y):
        assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_gives_probabilities_and_is_scored_by_them(family):
    labels = np.array(["b", "a", "c"])[y + (X[:, 0] > 1e-3)]
    model = AutoClassifier(
        cv=2, scoring="neg_log_loss", families=[family], C=4, gamma=0.5, n_neighbors=15
    )
    shares = model.fit(sparse.csr_array(X), labels).predict_proba(X)
    assert_array_equal(model.classes_[shares.argmax(axis=1)], model.predict(X))
    assert_allclose(shares.sum(axis=1), 1)
    assert shares[np.arange(len(X)), model.classes_.searchsorted(labels)].mean() > 0.6


def test_the_unit_of_the_target_does_not_matter():
    rows, targets = make_friedman1(120, 5, random_state=0)
    small, large = (AutoRegressor(cv=2).fit(rows, unit * targets) for unit in (2.0**-30, 2.0**30))
    assert small.best_score_ > 0.8
    assert_allclose(large.predict(rows), 2.0**60 * small.predict(rows))
    for unit in 1e-200, 1e200:
        with pytest.raises(ValueError, match="Change its unit"):
            AutoRegressor().fit(rows, unit * targets)


def test_groups_stop_near_twins_from_vouching_for_each_other():
    rng = np.random.default_rng(0)
    groups = np.arange(240) % 60
    rows, noise = rng.normal(size=(60, 3))[groups], rng.normal(size=60)[groups]
    rows += 1e-6 * rng.normal(size=rows.shape)
    model = AutoRegressor(families=["knn"])
    assert model.fit(rows, noise).best_score_ > 0.8
    assert model.fit(rows, noise, groups).best_score_ < 0.1


@pytest.mark.parametrize("kind", [AutoClassifier, AutoRegressor])
def test_groups_that_allow_no_fold_are_named(kind):
    model = kind(**QUICK).fit(X, y, groups=np.zeros(150))
    assert model.leaderboard_[0].note == "chosen untuned: too few rows or groups to hold any out"
    with pytest.raises(ValueError, match="groups mixes"):
        model.fit(X, y, groups=["a", "b", None] * 50)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scoring", "rare", "least"),
    [("neg_log_loss", [2, 3], np.log(0.5)), ("roc_auc_ovr", [2, 2], 0.6)],
)
def test_folds_that_lack_a_rare_class_do_not_stop_the_search(scoring, rare, least):
    model = AutoClassifier(**{**QUICK, "cv": 3}, scoring=scoring).fit(X, np.append(y[:-2], rare))
    assert model.best_score_ > least


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc", "f1"])
def test_any_score_is_that_of_the_calibrated_model_on_each_fold(scoring, as_function):
    scorer, folds = get_scorer(scoring), KFold(3, shuffle=True, random_state=0)
    model = AutoClassifier(**{**QUICK, "cv": folds}, scoring=scorer if as_function else scoring)
    scores = cross_val_score(
        model.fit(X, y).leaderboard_[0].estimator, X, y, cv=folds, scoring=scorer
    )
    assert model.best_score_ == pytest.approx(scores.mean(), abs=1e-3)


def test_the_positive_class_is_1_or_else_the_second():
    def recall(labels):
        rare = np.array(labels)[1 * (np.arange(150) % 15 == 0)]
        return AutoClassifier(scoring="recall", families=["logistic"]).fit(X, rare).best_score_

    with pytest.warns(kinlearn.DataWarning, match="never predicts"):
        assert [recall(labels) for labels in (["a", "b"], [0, 1], [1, 2])] == [0, 0, 1]


@pytest.mark.filterwarnings("ignore:The scorer takes no sample_weight")
@pytest.mark.parametrize("kind", [AutoRegressor, kinlearn.SVRCV])
def test_a_scorer_that_takes_no_weights_goes_without(kind):
    rows, targets = make_friedman1(60, 5, random_state=0)
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        model = kind(scoring="neg_max_error").fit(rows, targets, sample_weight=1 + rows[:, 0])
    assert -20 < model.best_score_ < 0


def test_frames_as_scikit_learn_s_output_change_nothing():
    rows, targets = make_friedman1(120, 5, random_state=0)
    expected = AutoRegressor(families=["ridge"]).fit(rows, targets).predict(rows)
    with config_context(transform_output="pandas"):
        assert_array_equal(
            AutoRegressor(families=["ridge"]).fit(rows, targets).predict(rows), expected
        )


@pytest.mark.parametrize("scale", [True, False])
def test_wide_rows_are_rotated_once_a_fold_and_score_the_same(scale, monkeypatch):
    calls, space = [], rotation.RowSpace
    monkeypatch.setattr(rotation, "RowSpace", lambda rows: calls.append(1) or space(rows))
    rows, _ = make_classification(30, 100, n_redundant=80, random_state=0)
    rows, targets = rows * np.arange(1, 101) + 1e6, rows[:, 0]
    model = AutoRegressor(cv=KFold(2), C=1, n_neighbors=3, scale=scale).fit(rows, targets)
    assert len(calls) == 2
    for standing in model.leaderboard_[:-3]:
        scores = cross_val_score(standing.estimator, rows, targets, cv=model.cv)
        assert standing.score == pytest.approx(scores.mean(), abs=2e-3)


@pytest.mark.parametrize(("kernel", "rows"), [("rbf", ["ab", "ba"] * 75), ("spectrum", X)])
def test_a_kernel_for_another_kind_of_row_is_refused(kernel, rows):
    with pytest.raises(ValueError, match="string kernel"):
        AutoClassifier(kernel=kernel).fit(rows, y)


def test_class_weight_moves_the_boundary_and_the_score():
    rng = np.random.default_rng(0)
    rare = np.arange(400) < 20
    rows = rng.normal(size=(400, 1)) + 1.5 * rare[:, None]
    model = AutoClassifier(cv=2, class_weight="balanced", C=1, gamma=0.1).fit(rows, rare)
    assert model.predict(rows[rare]).mean() > 0.6
    assert model.best_score_ < 0.9
    assert board(model)["knn"].estimator.fit(rows, rare).predict(rows[rare]).mean() > 0.6


def test_a_weighted_class_may_be_missing_from_a_fold():
    model = AutoClassifier(cv=2, class_weight={2: 50}, families=["logistic"], C=1)
    assert model.fit(X, np.append(y[:-1], 2)).best_score_ > 0.5


def test_strings_get_the_kernel_that_suits_them():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ACGT"), 12)) for _ in range(150)]
    labels = [text[5] in "AC" for text in texts]
    model = AutoClassifier(cv=2, families=["linear", "svm", "knn"]).fit(
        pd.DataFrame({"dna": texts}), labels
    )
    assert "WeightedDegree" in model.best_params_["kernel"]
    assert model.score(texts, labels) > 0.95
    assert "strings" in board(model)["linear"].note


def test_a_histogram_kernel_takes_negative_columns():
    model = AutoClassifier(cv=2, families=["svm"], kernel="exp_chi_square").fit(X, y)
    assert model.best_score_ > 0.85
    assert model.predict(-X).shape == y.shape


def test_other_estimators_can_be_compared_and_may_fail():
    lines, entrants = [], [("bayes", GaussianNB()), "logistic"]
    model = AutoClassifier(cv=2, families=entrants, refit=False)
    assert board(model.fit(X, y, progress=lines.append))["bayes"].score > 0.8
    assert lines[0].startswith("bayes: 0.8")
    assert "dense" in board(model.fit(sparse.csr_array(X), y))["bayes"].note
    with pytest.raises(ValueError, match=r"No family could be fitted.*dense"):
        model.set_params(families=entrants[:1]).fit(sparse.csr_array(X), y)


@pytest.mark.parametrize(
    "bad",
    [
        {"C": -1},
        {"gamma": 0},
        {"n_neighbors": 0},
        {"cv": 1},
        {"time_limit": 0},
        {"kernel": "round"},
        {"scoring": "luck"},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        AutoClassifier(**bad).fit(X, y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_tiny_and_hostile_tables_get_a_sound_model(seed):
    rng = np.random.default_rng(seed)
    n_rows, width = rng.choice([2, 3, 5, 12]), rng.choice([1, 2, 30])
    rows = (rng.integers(3, size=(n_rows, width)) + rng.choice([0, 1e9])) * 10 ** rng.uniform(
        -12, 12, width
    )
    rows = sparse.csr_array(rows) if rng.random() < 0.3 else rows
    targets = np.append([0, 1], rng.integers(4, size=n_rows - 2))
    if seed % 2:
        model = AutoClassifier(cv=2).fit(rows, targets)
        assert_array_equal(
            model.classes_[model.predict_proba(rows).argmax(axis=1)], model.predict(rows)
        )
    else:
        assert np.abs(AutoRegressor(cv=2).fit(rows, targets).predict(rows) - 1.5).max() < 4


def test_a_name_as_groups_gets_an_error_that_says_what_to_pass():
    with pytest.raises(ValueError, match=r"such as X\['island'\]"):
        AutoClassifier().fit(np.eye(4), [0, 1, 0, 1], groups="island")
