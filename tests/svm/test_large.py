"""The paths that only wide rows, many classes or many passes take."""

import tracemalloc
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optimality import blobs
from sklearn import svm
from sklearn.model_selection import cross_val_score

from kinlearn import SVC, SVCCV, KNeighborsClassifier, LogisticRegression
from kinlearn.svm import training

solver = import_module("kinlearn.solvers.dual.solve")


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_many_classes_give_scikit_learns_machines(kernel, monkeypatch):
    monkeypatch.setattr(solver, "_BATCH_VARIABLES", 1000)
    monkeypatch.setattr("kinlearn.solvers.expansion._CHUNK_VALUES", 20_000)
    X, y = blobs(330, 5, 40)
    settings = {"kernel": kernel, "tol": 1e-8, "decision_function_shape": "ovo"}
    model, peer = SVC(**settings).fit(X, y), svm.SVC(**settings).fit(X, y)
    values = model.decision_function(X)
    assert_allclose(values, peer.decision_function(X), atol=2e-3)
    assert_array_equal(SVC(**settings, n_jobs=1).fit(X, y).decision_function(X), values)
    for count in (1, 3, 9):
        assert_array_equal(model.decision_function(X[:count]), values[:count])
    first, second = np.triu_indices(40, 1)
    votes = [np.bincount(np.where(own >= 0, first, second), minlength=40) for own in values]
    assert_array_equal(model.set_params(break_ties=False).predict(X), np.argmax(votes, axis=1))


def test_one_query_gets_the_bits_that_it_gets_in_a_batch():
    X, y = blobs(2500, 203, 2)
    model = SVC(C=0.1).fit(X, y)
    for dtype in ("f4", "f8"):
        queries = X[:40].astype(dtype)
        assert_array_equal(
            model.decision_function(queries[:1]), model.decision_function(queries)[:1]
        )


def test_a_stored_matrix_gives_the_scores_of_plain_fits():
    X, y = blobs(700, 60)
    search = SVCCV(Cs=[0.3, 3], gammas=[0.005, 0.02], cv=3, tol=1e-6).fit(X, y)
    for params, score in zip(
        *map(search.cv_results_.get, ("params", "mean_test_score")), strict=True
    ):
        assert cross_val_score(SVC(tol=1e-6, **params), X, y, cv=3).mean() == pytest.approx(score)


@pytest.mark.parametrize(
    "model",
    [SVC(cache_size=1), KNeighborsClassifier(), KNeighborsClassifier(metric="cosine")],
    ids=str,
)
def test_float32_rows_are_not_widened_whole(model):
    X, y = blobs(16_000, 500)
    X = (X + y[:, None]).astype("f4")
    expected = model.fit(X.astype("f8"), y).predict(X[:100])
    tracemalloc.start()
    found = model.fit(X, y).predict(X[:100])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(found, expected)
    assert peak < 1.5 * X.nbytes


def test_a_linear_model_scores_float32_rows_in_float64():
    X, y = blobs(500, 70, 15)
    model, rows = LogisticRegression().fit(X, y), X.astype("f4")
    assert_allclose(model.predict_proba(rows), model.predict_proba(rows.astype("f8")), rtol=1e-12)


@pytest.mark.parametrize(("gigabytes", "expected"), [(1, 200), (8, 512), (64, 1000)])
def test_the_default_cache_is_a_cores_share_of_the_memory(gigabytes, expected, monkeypatch):
    monkeypatch.setattr(training, "machine_memory", lambda: gigabytes * 2**30)
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    assert training._cache_bytes(None) == expected * 2**20
    assert training._cache_bytes(3000) == 3000 * 2**20
