"""A search on a real Dask cluster: two worker processes on loopback."""

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.datasets import make_moons

from kinlearn import AutoClassifier


@pytest.fixture
def client(tmp_path):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=str(tmp_path),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_the_workers_do_the_search_on_data_sent_once(client, monkeypatch):
    X, y = make_moons(300, noise=0.3, random_state=0)
    local = AutoClassifier(cv=2, families=["svm", "mutual"]).fit(X, y)
    sent, scatter = [], client.scatter
    monkeypatch.setattr(
        client, "scatter", lambda data, **how: sent.append(data) or scatter(data, **how)
    )

    with joblib.parallel_config(backend="dask"):
        remote = AutoClassifier(**local.get_params(deep=False)).fit(X, y)

    tasks_done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(tasks_done) == 2
    assert min(tasks_done.values()) > 0
    assert [problem.X.shape for (problem,) in sent] == [X.shape]
    for ours, theirs in zip(local.leaderboard_, remote.leaderboard_, strict=True):
        assert (ours.family, ours.params, ours.score) == (
            theirs.family,
            theirs.params,
            theirs.score,
        )
    assert_allclose(remote.predict_proba(X), local.predict_proba(X))
