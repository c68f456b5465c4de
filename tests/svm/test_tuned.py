import numpy as np
import pytest
from numpy.testing import assert_allclose
from optimality import blobs
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinlearn import SVC, SVCCV, SVR, SVRCV
from kinlearn.kernels import Gaussian, Spectrum

CS, GAMMAS = [10.0, 0.1, 100.0], [0.01, 0.3]


def assert_same_search(ours, theirs):
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for fold in range(theirs.n_splits_):
        key = f"split{fold}_test_score"
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-5)
    assert ours.best_params_ == theirs.best_params_
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=1e-5)


@pytest.mark.parametrize(
    ("classes", "search", "fixed"),
    [
        (2, {}, {}),
        (3, {"scoring": "f1_macro"}, {"class_weight": "balanced"}),
        (3, {"cv": ShuffleSplit(2, random_state=0)}, {"multi_class": "ovr"}),
        (2, {"cv": [(np.arange(200) ** 2 % 149, np.arange(150))]}, {}),
        (2, {"scoring": "neg_log_loss", "cv": 2}, {"probability": True, "random_state": 0}),
    ],
)
def test_fold_scores_equal_a_grid_search(classes, search, fixed):
    X, y = blobs(150, classes=classes + 1)
    y = np.minimum(y, classes - 1)
    ours = SVCCV(CS, GAMMAS, tol=1e-8, **search, **fixed).fit(X, y)
    theirs = GridSearchCV(SVC(tol=1e-8, **fixed), {"C": CS, "gamma": GAMMAS}, **search).fit(X, y)
    assert_same_search(ours, theirs)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X))


def test_a_warm_start_from_a_tiny_C_loses_nothing():
    X, y = blobs(150)
    grid, scoring = {"C": [1e-14, 10.0], "gamma": [0.3]}, lambda m, X, y: m.decision_function(X)[0]
    ours = SVCCV(*grid.values(), scoring=scoring, tol=1e-8).fit(X, y)
    theirs = GridSearchCV(SVC(tol=1e-8), grid, scoring=scoring).fit(X, y)
    key = "mean_test_score"
    assert ours.cv_results_[key][1] == pytest.approx(theirs.cv_results_[key][1], abs=1e-6)


def test_regression_scores_equal_a_grid_search():
    X, y = blobs(150, classes=9)
    ours = SVRCV(CS, GAMMAS, epsilon=0.2, tol=1e-8).fit(X, y)
    theirs = GridSearchCV(SVR(epsilon=0.2, tol=1e-8), {"C": CS, "gamma": GAMMAS}).fit(X, y)
    assert_same_search(ours, theirs)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_units_of_target_and_features_do_not_matter(kernel):
    X, _ = blobs(120, width=2)
    y = np.sin(X[:, 0]) + X[:, 1]
    plain = SVRCV(kernel=kernel, tol=1e-6).fit(X, y)
    rescaled = SVRCV(kernel=kernel, tol=1e-6).fit(1e3 * X + 5e4, 1e5 * y + 1e7)
    assert plain.best_score_ > 0.8
    assert_allclose((rescaled.predict(1e3 * X + 5e4) - 1e7) / 1e5, plain.predict(X), atol=1e-3)


def test_the_grid_widens_past_an_edge():
    X = np.random.default_rng(0).random((300, 1))
    search = SVCCV().fit(X, np.sin(40 * X[:, 0]) > 0)
    assert search.best_params_["gamma"] > 10 / X.var()
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("kernel", "searched"),
    [("linear", {"C"}), (Gaussian(sigma=2), {"C"}), (Gaussian(), {"C", "gamma"})],
)
def test_gamma_is_searched_only_where_it_is_open(kernel, searched):
    assert set(SVCCV(kernel=kernel).fit(*blobs(60)).best_params_) == searched


def test_strings_and_their_matrix():
    texts, y = ["abab", "baba", "ababab", "aabb", "bbaa", "aaabbb"] * 3, [0, 0, 0, 1, 1, 1] * 3
    search = SVCCV(kernel=Spectrum(2)).fit(texts, y)
    matrix = SVCCV(kernel="precomputed").fit(Spectrum(2)(texts), y)
    assert search.predict(["abababab", "aaaabbbb"]).tolist() == [0, 1]
    assert_allclose(matrix.cv_results_["mean_test_score"], search.cv_results_["mean_test_score"])


def test_groups_stay_together():
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(60), 5)
    X, y = rng.normal(size=(60, 5))[groups], rng.integers(0, 2, 60)[groups]
    assert SVCCV([100], [1]).fit(X, y).best_score_ == 1
    assert SVCCV([100], [1]).fit(X, y, groups=groups).best_score_ < 0.75


def test_folds_shrink_to_fit():
    assert SVCCV().fit([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]).n_splits_ == 3
    assert SVCCV().fit([[0], [9]], [0, 1]).predict([[1], [8]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "params",
    [{"Cs": []}, {"Cs": [-1]}, {"gammas": 3}, {"cv": 1}, {"cv": []}, {"scoring": "neg_log_loss"}],
)
def test_a_bad_grid_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        SVCCV(**params).fit(*blobs(30))


@parametrize_with_checks(
    [SVCCV([1, 10], [0.1], cv=2), SVRCV([1, 10], [0.1], cv=2)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "repeating rows changes the folds"
        for form in ("dense", "sparse")
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
