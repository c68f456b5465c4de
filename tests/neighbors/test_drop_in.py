"""Scripts written for scikit-learn's neighbours give the same results."""

import numpy as np
import pytest
from definitions import KINDS, draw_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import neighbors as peer

import kinlearn

RANDOM = np.random.default_rng(0)
X, QUERIES, Y = RANDOM.random((80, 3)), RANDOM.random((20, 3)), RANDOM.integers(0, 3, 80)
PREDICTORS = ["KNeighborsRegressor", "KNeighborsClassifier"]


def both(name, **options):
    return (getattr(library, name)(**options).fit(X, Y) for library in (kinlearn, peer))


def estimates(model):
    return getattr(model, "predict_proba", model.predict)(QUERIES)


@pytest.mark.parametrize("name", [*PREDICTORS, "NearestNeighbors"])
def test_every_parameter_has_the_same_default(name):
    ours, theirs = both(name)
    assert theirs.get_params().items() <= ours.get_params().items()


@pytest.mark.parametrize("name", PREDICTORS)
@pytest.mark.parametrize(
    "options",
    [
        {"weights": None},
        {"weights": lambda d: np.exp(-d / d.mean(axis=1, keepdims=True))},
        {"p": 1},
        {"p": np.inf},
        {"metric": "l2", "p": None},
        {"p": None, "metric_params": {"p": 3}},
    ],
)
def test_options_mean_the_same(name, options):
    ours, theirs = both(name, **options)
    assert_allclose(estimates(ours), estimates(theirs), atol=2e-12)
    assert ours.effective_metric_ == theirs.effective_metric_
    assert ours.effective_metric_params_.get("p") == theirs.effective_metric_params_.get("p")
    assert ours.n_samples_fit_ == theirs.n_samples_fit_


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_new_k_needs_no_new_fit(name):
    ours, theirs = (model.set_params(n_neighbors=11) for model in both(name))
    assert_allclose(estimates(ours), estimates(theirs), atol=2e-12)
    assert_array_equal(ours.kneighbors()[1], theirs.kneighbors()[1])
    with pytest.raises(ValueError, match="n_neighbors is 81"):
        ours.set_params(n_neighbors=81).predict(QUERIES)


def test_a_function_weighs_lists_of_any_length():
    rows, queries = draw_rows("whole", RANDOM, 80), 4 * QUERIES
    made, named = (
        kinlearn.MutualNeighborsRegressor(3, weights=weights, on_empty="nan").fit(rows, Y)
        for weights in (np.reciprocal, "distance")
    )
    assert_allclose(made.predict(queries), named.predict(queries))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.negative}, "0 or more"),
        ({"weights": np.sum}, "for each distance"),
        ({"weights": np.zeros_like}, "every neighbour"),
        ({"weights": np.exp, "n_neighbors": "auto"}, "must be a number"),
        ({"metric_params": {"V": np.ones(3)}}, "cannot take .*'V'"),
    ],
)
def test_what_cannot_be_honoured_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        kinlearn.KNeighborsRegressor(**options).fit(X, Y).predict(QUERIES)


@pytest.mark.parametrize("queries", [None, QUERIES])
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_the_radius_graph_is_the_same(queries, mode):
    ours, theirs = both("NearestNeighbors", radius=0.5)
    graphs = (model.radius_neighbors_graph(queries, mode=mode) for model in (ours, theirs))
    assert_allclose(*(graph.toarray() for graph in graphs))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("radius", [0, 0.25, 2, np.inf])
@pytest.mark.parametrize("own", [False, True])
def test_a_radius_takes_in_its_boundary_and_every_copy(kind, radius, own):
    rows = draw_rows(kind, np.random.default_rng(0), 150)
    found = kinlearn.NearestNeighbors().fit(rows).radius_neighbors(None if own else rows, radius)
    for i, (exact, distances, indices) in enumerate(zip(cdist(rows, rows), *found, strict=True)):
        assert set(indices) == set(np.flatnonzero(exact <= radius)) - ({i} if own else set())
        assert_allclose(distances, exact[indices])
        assert_array_equal(np.lexsort((indices, distances)), np.arange(len(indices)))
