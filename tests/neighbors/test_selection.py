"""The errors of every k against really holding rows out."""

import tracemalloc

import numpy as np
import pytest
from definitions import KINDS, all_shares, draw_rows, leave_one_out_error
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kinlearn import (
    DataSplit,
    KNeighborsClassifier,
    KNeighborsRegressor,
    MutualNeighborsClassifier,
    MutualNeighborsRegressor,
)
from kinlearn.neighbors import selection
from kinlearn.search import index

RULES = [
    {"is_mutual": is_mutual, "on_empty": on_empty, "weights": weights}
    for is_mutual, on_empty in [(False, "knn"), (True, "knn"), (True, "zero")]
    for weights in ("uniform", "distance")
]


def regressor(n_neighbors, is_mutual, on_empty, **options):
    if is_mutual:
        return MutualNeighborsRegressor(n_neighbors, on_empty=on_empty, **options)
    return KNeighborsRegressor(n_neighbors, **options)


def problem(kind, n, seed=0):
    random = np.random.default_rng(seed)
    X = draw_rows(kind, random, n)
    return X, X[:, :2] + 2 + random.normal(size=(n, 2))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("n", "most"), [(36, 6), (12, 50)])
def test_auto_equals_leaving_out_each_row(kind, rule, n, most):
    X, Y = problem(kind, n)
    model = regressor("auto", max_neighbors=most, **rule).fit(X, Y)
    expected = [leave_one_out_error(X, Y, k, **rule) for k in range(1, min(most + 1, n))]
    assert_allclose(model.selection_errors_, expected)
    assert model.n_neighbors_ == 1 + np.argmax(np.isclose(expected, min(expected), 1e-10, 0))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", [KNeighborsClassifier, MutualNeighborsClassifier])
def test_a_classifier_is_scored_on_class_indicators(kind, make):
    X, _ = problem(kind, 40)
    codes = np.random.default_rng(1).permutation(40) % 3
    rule = {"is_mutual": make is MutualNeighborsClassifier}
    expected = [leave_one_out_error(X, np.eye(3)[codes], k, **rule) for k in range(1, 7)]
    assert_allclose(make("auto", max_neighbors=6).fit(X, codes).selection_errors_, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rule", RULES)
def test_data_split_is_the_papers_rule(kind, rule):
    X, Y = problem(kind, 41)
    model = regressor(DataSplit(shuffle=False, refit=False), max_neighbors=20, **rule).fit(X, Y)
    estimates = [all_shares(X[:20], X[20:], k, **rule) @ Y[:20] for k in range(1, 21)]
    expected = [np.mean((estimate - Y[20:]) ** 2) for estimate in estimates]
    assert_allclose(model.selection_errors_, expected)
    assert model.n_neighbors_ == 1 + np.argmax(np.isclose(expected, min(expected), 1e-10, 0))
    assert_allclose(model.predict(X[20:]), estimates[model.n_neighbors_ - 1])


def test_data_split_shuffles_by_the_seed_and_refits_on_all_rows():
    X, Y = problem("continuous", 80)
    first, again, other = (
        MutualNeighborsRegressor(DataSplit(), random_state=seed).fit(X, Y) for seed in (0, 0, 1)
    )
    assert_array_equal(first.selection_errors_, again.selection_errors_)
    assert first.selection_errors_[0] != other.selection_errors_[0]
    fixed = MutualNeighborsRegressor(first.n_neighbors_).fit(X, Y)
    assert_array_equal(first.predict(X + 0.1), fixed.predict(X + 0.1))


def test_without_refitting_indices_still_point_at_the_rows_as_given():
    X, Y = problem("continuous", 50)
    model = MutualNeighborsRegressor(DataSplit(refit=False), random_state=0).fit(X, Y)
    distances, indices = model.kneighbors(X, 3)
    assert len(np.unique(indices)) == 25
    assert_allclose(distances, np.take_along_axis(cdist(X, X), indices, axis=1))
    predicted = model.predict(X)
    assert_allclose(model.neighbor_weights(X) @ Y, predicted)
    model.set_params(metric="precomputed").fit(cdist(X, X), Y)
    assert_allclose(model.predict(cdist(X, X)), predicted)


def test_nan_is_scored_with_the_fallback():
    X, Y = problem("continuous", 50)
    nan, knn = (MutualNeighborsRegressor(on_empty=rule).fit(X, Y) for rule in ("nan", "knn"))
    assert_array_equal(nan.selection_errors_, knn.selection_errors_)


def test_the_range_doubles_while_the_best_k_is_in_its_upper_half():
    random = np.random.default_rng(0)
    X = random.random((1500, 1))
    clean = KNeighborsRegressor("auto").fit(X, X[:, 0])
    assert len(clean.selection_errors_) == 32
    noisy = KNeighborsRegressor("auto").fit(X, X[:, 0] + random.normal(size=1500))
    assert len(noisy.selection_errors_) in (128, 256, 512, 1024)
    assert 32 < noisy.n_neighbors_ <= len(noisy.selection_errors_) / 2


def test_a_constant_or_offset_target_does_not_confuse_the_choice():
    X, Y = problem("whole", 200)
    assert MutualNeighborsRegressor().fit(X, np.full(200, 0.1)).n_neighbors_ == 1
    Y = np.round(Y * 64) / 64
    near, far = (MutualNeighborsRegressor().fit(X, Y + offset) for offset in (0, 1e12))
    assert_allclose(far.selection_errors_, near.selection_errors_, rtol=1e-12)


def test_errors_of_exactly_zero_stay_tied():
    X = np.random.default_rng(0).random((120, 2)) + np.repeat([[0], [10], [20]], 40, axis=0)
    model = MutualNeighborsClassifier(weights="distance").fit(X, np.arange(120) // 40)
    assert not model.selection_errors_.any()
    assert model.n_neighbors_ == 1


def test_a_single_row_gets_one_neighbour():
    assert MutualNeighborsRegressor().fit([[1.0]], [3.0]).predict([[5.0]]) == 3


def test_large_data_is_scored_on_a_seeded_sample(monkeypatch):
    X, Y = problem("continuous", 100)
    Y = X[:, 0]
    monkeypatch.setattr(selection, "ROOM", 20 * 32)
    errors = MutualNeighborsRegressor(random_state=3).fit(X, Y).selection_errors_
    misses = [
        all_shares(np.delete(X, i, 0), X[[i]], 5, is_mutual=True) @ np.delete(Y, i) - Y[i]
        for i in np.random.RandomState(3).permutation(100)[:20]
    ]
    assert_allclose(errors[4], np.mean(np.square(misses)))


def test_without_a_seed_the_sample_is_the_same_each_time(monkeypatch):
    X, Y = problem("continuous", 100)
    monkeypatch.setattr(selection, "ROOM", 20 * 32)
    first, again = (MutualNeighborsRegressor().fit(X, Y).selection_errors_ for _ in range(2))
    assert_array_equal(first, again)


def test_data_split_scores_a_sample_of_a_large_second_half(monkeypatch):
    X, _ = problem("continuous", 100)
    monkeypatch.setattr(selection, "ROOM", 20 * 32)
    model = MutualNeighborsRegressor(DataSplit(shuffle=False), random_state=3).fit(X, X[:, 0])
    tried = len(model.selection_errors_)
    asked = X[50 + np.random.RandomState(3).permutation(50)[: 20 * 32 // tried]]
    misses = all_shares(X[:50], asked, 5, is_mutual=True) @ X[:50, 0] - asked[:, 0]
    assert_allclose(model.selection_errors_[4], np.mean(misses**2))


@pytest.mark.parametrize("n_neighbors", ["auto", DataSplit()])
def test_choosing_k_keeps_to_its_room(monkeypatch, n_neighbors):
    random = np.random.default_rng(0)
    X = random.random((4000, 1))
    y = X[:, 0] + random.normal(size=4000)
    monkeypatch.setattr(selection, "ROOM", 2**17)
    monkeypatch.setattr(index, "BATCH_ENTRIES", 2**14)
    tracemalloc.start()
    model = MutualNeighborsRegressor(n_neighbors, random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model.selection_errors_) >= 128
    # The lists themselves belong to the core, and are not traced.
    assert peak < 24 * selection.ROOM


@pytest.mark.parametrize("n_neighbors", ["auto", DataSplit(shuffle=False)])
def test_ties_too_many_to_keep_are_scored_in_passes(monkeypatch, n_neighbors):
    X, y = np.eye(240), np.arange(240.0) ** 2
    monkeypatch.setattr(index, "BATCH_ENTRIES", 1000)
    errors = MutualNeighborsRegressor(n_neighbors, max_neighbors=3).fit(X, y).selection_errors_
    misses = y - (y.sum() - y) / 239 if n_neighbors == "auto" else y[120:] - y[:120].mean()
    assert_allclose(errors, [np.mean(misses**2)] * 3)


@pytest.mark.parametrize("make", [KNeighborsRegressor, MutualNeighborsRegressor])
def test_a_range_that_cannot_fit_is_refused_with_its_size(make):
    X = np.arange(500_000.0)[:, None]
    with pytest.raises(MemoryError, match=r"max_neighbors=250,000 .* 2,000\.0 GB"):
        make("auto", max_neighbors=250_000).fit(X, X[:, 0])
