"""Weights, several outputs, training rows as queries, and votes within a radius."""

import numpy as np
import pytest
from definitions import KINDS, all_shares, draw_rows, shares
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import kinlearn as kl

REGRESSORS = [(kl.KNeighborsRegressor, False), (kl.MutualNeighborsRegressor, True)]


def problem(kind):
    random = np.random.default_rng(0)
    return draw_rows(kind, random, 70), draw_rows(kind, random, 25), random


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("estimator", "is_mutual"), REGRESSORS)
def test_a_weight_scales_a_vote_and_0_removes_the_row(kind, estimator, is_mutual):
    X, queries, random = problem(kind)
    y, weights = random.normal(size=70), random.integers(0, 4, 70)
    kept = weights > 0
    votes = all_shares(X[kept], queries, 4, is_mutual=is_mutual) * weights[kept]
    found = estimator(4).fit(X, y, weights).predict(queries)
    assert_allclose(found, votes @ y[kept] / votes.sum(axis=1))


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_queries_each_row_is_predicted_from_the_others(kind):
    X, _, random = problem(kind)
    y, between, others = random.normal(size=70), cdist(X, X), ~np.eye(70, dtype=bool)
    expected = [
        shares(between[i, rest], None, 4, is_mutual=False) @ y[rest]
        for i, rest in enumerate(others)
    ]
    assert_allclose(kl.KNeighborsRegressor(4).fit(X, y).predict(None), expected)


@pytest.mark.parametrize(
    "model",
    [kl.KNeighborsClassifier(4), kl.MutualNeighborsClassifier(4), kl.RadiusNeighborsClassifier(3)],
)
def test_each_output_is_that_of_a_model_of_its_own(model):
    X, queries, random = problem("whole")
    Y = np.array(list("abc"))[random.integers(0, [2, 3], (70, 2))]
    labels, probabilities = model.fit(X, Y).predict(queries), model.predict_proba(queries)
    for output, y in enumerate(Y.T):
        assert_array_equal(labels[:, output], model.fit(X, y).predict(queries))
        assert_allclose(probabilities[output], model.predict_proba(queries))


def test_a_class_weight_moves_the_vote_and_not_the_probabilities():
    X, queries, random = problem("continuous")
    y = random.random(70) < 0.2
    weighted = kl.KNeighborsClassifier(9, class_weight={True: 3, False: 1}).fit(X, y)
    plain = kl.KNeighborsClassifier(9).fit(X, y).predict_proba(queries)
    assert_allclose(weighted.predict_proba(queries), plain)
    assert_array_equal(weighted.predict(queries), plain[:, 1] > 0.25)


@pytest.mark.parametrize("kind", KINDS)
def test_every_row_within_the_radius_votes(kind):
    X, queries, random = problem(kind)
    y, weights, whole = random.integers(0, 3, 70), random.random(70), cdist(queries, X)
    for radius in (1.01 * np.sort(whole)[:, 5] + 1e-9, 1.01 * whole.min(axis=1).max() + 1e-9):
        votes = (whole <= np.reshape(radius, (-1, 1))) * weights
        votes /= votes.sum(axis=1, keepdims=True)
        assert_allclose(
            kl.RadiusNeighborsRegressor(radius).fit(X, y, weights).predict(queries), votes @ y
        )
        model = kl.RadiusNeighborsClassifier(radius).fit(X, y, weights)
        assert_allclose(model.predict_proba(queries), votes @ np.eye(3)[y], atol=1e-11)
        assert_array_equal(model.predict(queries), (votes @ np.eye(3)[y]).argmax(axis=1))


def test_a_query_with_no_row_in_range():
    X, y, queries = [[0], [1], [5]], [3, 3, 4], [[5], [20]]
    with pytest.warns(UserWarning, match="get NaN: 1 here"):
        assert_array_equal(kl.RadiusNeighborsRegressor().fit(X, y).predict(queries), [4, np.nan])
    with pytest.raises(ValueError, match="first on row 1"):
        kl.RadiusNeighborsClassifier().fit(X, y).predict(queries)
    model = kl.RadiusNeighborsClassifier(outlier_label="most_frequent").fit(X, y)
    assert_array_equal(model.predict(queries), [4, 3])


def test_an_infinite_weight_takes_the_whole_vote():
    model = kl.KNeighborsRegressor(2, weights=lambda d: np.where(d > 0, 1, np.inf))
    assert_array_equal(model.fit([[0], [1]], [2, 4]).predict([[0], [0.3]]), [2, 3])


def test_a_fitted_search_stands_for_its_rows():
    X, queries, _ = problem("continuous")
    model = kl.KNeighborsRegressor().fit(kl.NearestNeighbors().fit(X), X[:, 0])
    assert_array_equal(model.predict(queries), model.fit(X, X[:, 0]).predict(queries))


def test_a_model_that_left_rows_out_does_not_stand_for_them():
    X, _, _ = problem("continuous")
    model = kl.KNeighborsRegressor().fit(X, X[:, 0], np.arange(70) >= 30)
    for ask in (
        model.kneighbors_graph,
        lambda: model.predict(None),
        lambda: kl.NearestNeighbors().fit(model),
    ):
        with pytest.raises(ValueError, match="left some out"):
            ask()
