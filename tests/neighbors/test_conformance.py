"""Living with scikit-learn, with threads and with bad input."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinlearn import (
    DataSplit,
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsTransformer,
    LocalOutlierFactor,
    MutualNeighborsClassifier,
    MutualNeighborsRegressor,
    NearestNeighbors,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
    kernels,
)
from kinlearn.search import index

X, y = load_iris(return_X_y=True)


def differences(model):
    known = {}
    if "n_neighbors" in model.get_params():
        for form in ("dense", "sparse"):
            why = "a weight scales a vote, but a repeated row takes more of the k places"
            known[f"check_sample_weight_equivalence_on_{form}_data"] = why
    if model.metric == "precomputed":
        known["check_estimator_sparse_tag"] = "its graph has no neighbours for some rows"
    return known


@parametrize_with_checks(
    [
        KNeighborsClassifier(),
        KNeighborsRegressor(),
        KNeighborsTransformer(),
        KNeighborsTransformer(mutual=True),
        LocalOutlierFactor(),
        LocalOutlierFactor(novelty=True),
        MutualNeighborsClassifier(),
        MutualNeighborsRegressor(),
        MutualNeighborsRegressor(metric="precomputed"),
        NearestNeighbors(),
        RadiusNeighborsClassifier(outlier_label="most_frequent"),
        RadiusNeighborsRegressor(),
    ],
    expected_failed_checks=differences,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_nested_parameters_can_be_searched_in_a_pipeline():
    model = MutualNeighborsClassifier(DataSplit(), metric=kernels.Laplacian(), random_state=0)
    grid = {
        "mutualneighborsclassifier__n_neighbors__refit": [False, True],
        "mutualneighborsclassifier__metric__gamma": [0.1, 1],
    }
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=3).fit(X, y)
    assert search.best_score_ > 0.9
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_the_model_owns_its_data_and_its_metric():
    rows, targets = X.copy(), y.astype(float)
    model = MutualNeighborsRegressor(5, metric=kernels.Gaussian(1), weights="distance")
    before = pickle.loads(pickle.dumps(model.fit(rows, targets))).predict(X + 0.01)
    rows[:], targets[:], model.metric.gamma = 0, 0, 100
    assert_array_equal(model.predict(X + 0.01), before)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X + 0.01), before)


@pytest.mark.parametrize("width", [3, 40])
def test_one_model_predicts_from_several_threads(width):
    rows = np.random.default_rng(0).normal(size=(1500, width))
    model = MutualNeighborsRegressor(5).fit(rows, rows[:, 0])
    fresh = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(fresh.predict, np.split(rows + 0.1, 10)))
    assert_array_equal(np.concatenate(parts), model.predict(rows + 0.1))


def test_ties_between_distinct_rows_take_bounded_memory(monkeypatch):
    n = 1500
    rows, targets = sparse.eye_array(n, format="csr"), np.arange(float(n))
    monkeypatch.setattr(index, "BATCH_ENTRIES", 2**14)
    tracemalloc.start()
    predicted = MutualNeighborsRegressor(3).fit(rows, targets).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(predicted, targets.mean())
    assert peak < n * n


@pytest.mark.parametrize(
    "damage", [{"_y": y[:75] + 9}, {"_y": y[:9]}, {"_kept": np.arange(75) + 999}]
)
def test_arrays_that_do_not_fit_together_are_refused(damage):
    model = KNeighborsClassifier(DataSplit(refit=False), random_state=0).fit(X, y)
    vars(model).update(damage)
    with pytest.raises(ValueError, match="damaged"):
        model.neighbor_weights(X), model.predict(X)


def test_a_failed_fit_leaves_no_model():
    model = KNeighborsRegressor().fit(X, y)
    with pytest.raises(ValueError, match="n_neighbors is 5, but n_samples = 3"):
        model.fit(X[:3], y[:3])
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_neighbors": 151}, "n_neighbors is 151, but n_samples = 150"),
        ({"n_neighbors": 0}, "n_neighbors must be"),
        ({"n_neighbors": 2.5}, "n_neighbors must be"),
        ({"n_neighbors": "best"}, "n_neighbors must be"),
        ({"n_neighbors": DataSplit(shuffle="no")}, "shuffle must be"),
        ({"max_neighbors": 0}, "max_neighbors must be"),
        ({"on_empty": "zero"}, "on_empty must be one of 'knn'"),
        ({"weights": "inverse"}, "weights must be"),
        ({"metric": "humming"}, "metric must be"),
        ({"metric": kernels.Sigmoid()}, "gives no metric"),
        ({"metric": kernels.Precomputed()}, "metric='precomputed'"),
        ({"metric": "precomputed"}, "must be square"),
        ({"metric": "minkowski", "p": 0}, "p must be"),
        ({"algorithm": "fast"}, "algorithm must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        MutualNeighborsClassifier(**parameters).fit(X, y)


@pytest.mark.parametrize(
    ("rows", "targets", "message"),
    [
        ([[np.nan], [1]], [0, 1], "X contains NaN"),
        ([[np.inf], [1]], [0, 1], "X contains infinity"),
        ([[0], [1]], [0, np.nan], "y contains NaN"),
        ([[0], [1]], [0, 1e200], "cannot hold its squares"),
        ([[0], [1]], [0, 1e-200], "cannot hold its squares"),
        (np.empty((0, 2)), [], "0 sample"),
        ([[0], [1]], [0], "X has 2 rows and y has 1"),
    ],
)
def test_bad_data_is_named(rows, targets, message):
    with pytest.raises(ValueError, match=message):
        MutualNeighborsRegressor().fit(rows, targets)


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        ([[0, -1], [-1, 0]], "Negative values"),
        ([[0, 1], [2, 0]], "symmetric"),
        (sparse.csr_array([[0, -1], [1, 0]]), "Negative values"),
    ],
)
def test_bad_precomputed_distances_are_named(distances, message):
    with pytest.raises(ValueError, match=message):
        MutualNeighborsRegressor(metric="precomputed").fit(distances, [0, 1])


def test_a_missing_label_is_named():
    with pytest.raises(ValueError, match="missing"):
        KNeighborsClassifier(1).fit([[0], [1]], ["a", None])


def test_a_row_is_not_counted_among_its_own_neighbours():
    with pytest.raises(ValueError, match="not its own neighbour"):
        NearestNeighbors(n_neighbors=2).fit([[0], [1]]).kneighbors()
