"""Predictions against the literal definition, and the claims of the paper."""

import numpy as np
import pytest
from definitions import KINDS, all_shares, draw_rows, elect, mutual
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import neighbors as peer

from kinlearn import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    MutualNeighborsClassifier,
    MutualNeighborsRegressor,
)


def problem(kind, seed, n=60):
    random = np.random.default_rng(seed)
    X, queries = draw_rows(kind, random, n), draw_rows(kind, random, 30)
    return X, np.vstack([queries, 3 * queries[:8], X[:4]]), random


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("on_empty", ["knn", "zero", "nan", None])
def test_regression_follows_the_definition(kind, weights, on_empty):
    for k, algorithm in [(1, "brute"), (2, "kd_tree"), (7, "auto"), (59, "brute"), (60, "auto")]:
        X, queries, random = problem(kind, k)
        Y = random.normal(size=(len(X), 2))
        model = (
            MutualNeighborsRegressor(on_empty=on_empty) if on_empty else KNeighborsRegressor()
        ).set_params(n_neighbors=k, weights=weights, algorithm=algorithm)
        rule = {"is_mutual": bool(on_empty), "on_empty": on_empty, "weights": weights}
        shares = all_shares(X, queries, k, **rule)
        assert_allclose(model.fit(X, Y).predict(queries), shares @ Y, atol=1e-12)
        assert_allclose(model.neighbor_weights(queries).toarray(), np.nan_to_num(shares))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("is_mutual", [False, True])
def test_classification_follows_the_definition(kind, weights, is_mutual):
    for k in (1, 2, 4, 9):
        X, queries, random = problem(kind, k)
        codes = random.integers(0, 4, len(X))
        make = MutualNeighborsClassifier if is_mutual else KNeighborsClassifier
        model = make(k, weights=weights).fit(X, np.array(list("abcd"))[codes])
        shares = all_shares(X, queries, k, is_mutual=is_mutual, weights=weights)
        winners = [elect(*pair, codes) for pair in zip(shares, cdist(queries, X), strict=True)]
        probabilities = model.predict_proba(queries)
        assert_array_equal(model.predict(queries), model.classes_[winners])
        assert_array_equal(probabilities.argmax(axis=1), winners)
        assert_allclose(probabilities, shares @ np.eye(4)[codes], atol=2e-12)
        assert_allclose(probabilities.sum(axis=1), 1, atol=1e-15)


@pytest.mark.parametrize("kind", KINDS)
def test_mutual_neighbors_follows_the_definition(kind):
    X, queries, _ = problem(kind, 0)
    links = MutualNeighborsRegressor(4).fit(X, np.zeros(len(X))).mutual_neighbors(queries)
    expected = [mutual(row, cdist(X, X), 4) for row in cdist(queries, X)]
    assert_array_equal(links.toarray(), expected)
    assert links.nnz == np.sum(expected)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_without_ties_the_plain_rule_is_scikit_learns(weights):
    X, queries, random = problem("continuous", 0, n=300)
    y = random.normal(size=len(X))
    expected = peer.KNeighborsRegressor(weights=weights).fit(X, y).predict(queries)
    assert_allclose(KNeighborsRegressor(weights=weights).fit(X, y).predict(queries), expected)


@pytest.mark.parametrize("k", [1, 3, 10])
def test_without_ties_there_are_0_to_k_mutual_neighbours(k):
    X, queries, _ = problem("continuous", k, n=200)
    model = MutualNeighborsRegressor(k).fit(X, np.zeros(len(X)))
    counts = model.mutual_neighbors(queries).getnnz(axis=1)
    assert (counts.min(), counts.max()) == (0, k)


@pytest.mark.parametrize("kind", KINDS)
def test_rows_within_half_the_next_distance_are_mutual(kind):
    X, queries, _ = problem(kind, 1, n=200)
    distances, k = cdist(queries, X), 12
    inner = distances < np.sort(distances, axis=1)[:, [k]] / 2
    links = MutualNeighborsRegressor(k).fit(X, np.zeros(len(X))).mutual_neighbors(queries)
    assert inner.any()
    assert links.toarray()[inner].all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", [MutualNeighborsRegressor, MutualNeighborsClassifier])
def test_row_order_batches_and_threads_change_nothing(kind, make):
    X, queries, random = problem(kind, 2, n=3000)
    y, order = random.integers(0, 3, len(X)), random.permutation(len(X))
    model = make(max_neighbors=20).fit(X, y)
    whole = model.predict(queries)
    assert_array_equal(np.concatenate([model.predict(row[None]) for row in queries]), whole)
    alone = make(max_neighbors=20, n_jobs=1).fit(X, y)
    assert_array_equal(alone.selection_errors_, model.selection_errors_)
    assert_array_equal(alone.predict(queries), whole)
    assert_allclose(make(max_neighbors=20).fit(X[order], y[order]).predict(queries), whole)


@pytest.mark.parametrize("make", [KNeighborsRegressor, MutualNeighborsRegressor])
def test_rows_tied_at_the_last_place_all_count(make):
    assert make(1).fit([[-1], [1]], [0, 10]).predict([[0]]) == 5


@pytest.mark.parametrize("make", [KNeighborsClassifier, MutualNeighborsClassifier])
def test_the_nearer_class_wins_a_tied_vote(make):
    model = make(2).fit([[0], [1]], ["a", "b"])
    assert model.predict([[0.9], [0.5]]).tolist() == ["b", "a"]
    assert model.predict_proba([[0.9]]).tolist() == [[0.5 - 1e-12, 0.5 + 1e-12]]


@pytest.mark.parametrize(("on_empty", "expected"), [("knn", 30), ("zero", 0), ("nan", np.nan)])
def test_a_query_without_mutual_neighbours(on_empty, expected):
    model = MutualNeighborsRegressor(1, on_empty=on_empty).fit([[0], [1], [2]], [10, 20, 30])
    assert_array_equal(model.predict([[50]]), [expected])
    assert model.mutual_neighbors([[50]]).nnz == 0


@pytest.mark.parametrize("n_neighbors", [5, "auto"])
def test_masses_of_repeated_rows(n_neighbors):
    X = np.repeat([[1.0], [2.0]], 100_000, axis=0)
    model = MutualNeighborsRegressor(n_neighbors).fit(X, 10 * X[:, 0])
    assert_array_equal(model.predict(X), 10 * X[:, 0])
    assert model.predict([[1.5]]) == 15
    assert model.kneighbors()[1][100_000, 0] == 100_001
