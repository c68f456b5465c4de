"""A search on a real Dask cluster: two worker processes on loopback."""

import joblib
import numpy as np
import pytest
from clusters import two_workers
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_moons

from kinlearn import SVCCV, AutoClassifier

X, y = make_moons(200, noise=0.3, random_state=0)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        two_workers(tmp_path_factory.mktemp("dask")) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def fit_remotely(client, monkeypatch):
    """Fit a copy on the cluster, and check that both workers worked on data that was sent once."""
    sent, scatter = [], client.scatter
    monkeypatch.setattr(
        client, "scatter", lambda data, **how: sent.append(data) or scatter(data, **how)
    )

    def tasks_done():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    def fit(model):
        before = tasks_done()
        with joblib.parallel_config(backend="dask"):
            remote = clone(model).fit(X, y)
        assert [done > before[worker] for worker, done in tasks_done().items()] == [True, True]
        assert [shared.X.shape for (shared,) in sent] == [X.shape]
        return remote

    return fit


def test_an_automatic_search_gives_the_local_result(fit_remotely):
    local = AutoClassifier(cv=2, families=["svm", "mutual"], C=4, n_neighbors=9).fit(X, y)
    remote = fit_remotely(local)
    for ours, theirs in zip(local.leaderboard_, remote.leaderboard_, strict=True):
        assert (ours.params, ours.score) == (theirs.params, theirs.score)
    assert_allclose(remote.predict_proba(X), local.predict_proba(X))


def test_a_grid_search_gives_the_local_result(fit_remotely):
    local = SVCCV(Cs=[0.1, 1, 10], gammas=np.geomspace(0.01, 100, 12), cv=3).fit(X, y)
    remote = fit_remotely(local)
    assert_array_equal(remote.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])
    assert_array_equal(remote.decision_function(X), local.decision_function(X))


def test_a_search_survives_the_loss_of_its_data_and_runs_on_one_thread(client):
    model, lost = AutoClassifier(cv=2, families=["logistic", "knn"]), []

    def lose_workers(news):
        if not lost:
            lost.append(client.restart_workers(list(client.nthreads())))

    with joblib.parallel_config(backend="dask", n_jobs=1):
        remote = clone(model).fit(X, y, progress=lose_workers)
    assert lost
    assert_allclose(remote.predict_proba(X), model.fit(X, y).predict_proba(X))
