"""`Auto*` on Dask frames: on two worker processes on loopback, and on the default scheduler."""

import os
import subprocess
import sys

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from clusters import two_workers
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import kinlearn
from kinlearn import AutoClassifier, AutoRegressor
from kinlearn.cli.main import main
from kinlearn.streaming import fitting

# A fixed kernel needs no metric, which would take most of the time.
QUICK = {"kernel": "rbf", "gamma": 0.3}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def from_parts(parts):
    return dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[0][:0], verify_meta=False)


def fit(model, frame, **beside):
    X = frame.drop(columns=["height", *beside.values()])
    return model.fit(X, frame["height"], **{key: frame[name] for key, name in beside.items()})


def test_two_workers_give_the_model_of_the_streamed_file(client, hills, tmp_path, monkeypatch):
    monkeypatch.setattr("kinlearn.ridge.local.bounded._LANDMARKS_ONLY_UP_TO", 50)
    monkeypatch.setattr("kinlearn.ridge.local.bounded._CELL_SIZE", 40)
    monkeypatch.chdir(tmp_path)
    (frame := hills(6000)).to_parquet("rows.parquet")
    assert main(["train", "rows.parquet", "--stream", "--target=height"]) == 0
    streamed = kinlearn.load("rows.kin")

    def only_on_a_worker(part, client_id=os.getpid()):  # noqa: B008
        assert os.getpid() != client_id
        return part

    lazy = dd.from_pandas(frame, npartitions=7)
    lazy = lazy.map_partitions(only_on_a_worker, meta=lazy._meta)
    model = fit(AutoRegressor(), lazy)
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert model.best_score_ == pytest.approx(streamed.best_score_, abs=1e-6)
    assert model.feature_names_in_.tolist() == ["a", "b", "unrelated", "soil"]

    predicted, bounds = model.predict(lazy), model.predict_interval(lazy, 0.5)
    assert isinstance(predicted, dd.Series)
    assert_allclose(predicted.compute(), streamed.predict(frame), atol=1e-6)
    assert_allclose(bounds.compute()[["lower", "upper"]], model.predict_interval(frame, 0.5))
    kinlearn.save(model, "dask.kin")
    assert_array_equal(kinlearn.load("dask.kin").predict(frame), model.predict(frame))


def test_a_worker_that_dies_in_mid_fit_changes_nothing(client, hills, tmp_path, monkeypatch):
    lazy, fuse = dd.from_pandas(hills(4000), npartitions=8), tmp_path / "fuse"
    with dask.config.set(scheduler="synchronous"):
        expected = fit(AutoRegressor(**QUICK), lazy)

    def die_once(part):
        if part.index[0] == 3000 and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return part

    # The fuse is lit between the passes, so the worker dies while the sums are being taken.
    split, before = fitting.split_sample, set(client.run(os.getpid).values())
    monkeypatch.setattr(fitting, "split_sample", lambda *given: fuse.touch() or split(*given))
    model = fit(AutoRegressor(**QUICK), lazy.map_partitions(die_once, meta=lazy._meta))
    assert not fuse.exists()
    assert before - set(client.run(os.getpid).values())
    assert model.standings_[0].n_rows == expected.standings_[0].n_rows
    assert_allclose(model.predict(hills(200, 1)), expected.predict(hills(200, 1)), atol=1e-5)


@pytest.mark.filterwarnings("ignore:Labels that may stand for a gap")
@pytest.mark.parametrize("labels", [("NA", "low", "odd"), (7, 3, 5)])
def test_a_partition_may_be_empty_or_bring_a_new_class_or_category(hills, labels):
    frame = hills(3000)
    frame["height"] = np.where(frame.height > 0.5, *labels[:2])
    last = frame[2999:].assign(height=labels[2], soil="peat")
    lazy = from_parts([frame[:0], frame[:2000], frame[:0], frame[2000:2999], last])
    model = fit(AutoClassifier(class_weight={labels[0]: 2}, **QUICK), lazy)
    assert model.classes_.tolist() == sorted(labels)
    rows = pd.concat([frame[:2999], last])
    assert model.score(lazy, lazy["height"]) == model.score(rows, rows.height) > 0.85
    assert model.predict(lazy).compute().tolist() == model.predict(rows).tolist()
    shares = model.predict_proba(lazy).compute()
    assert shares.columns.tolist() == sorted(labels)
    assert_allclose(shares, model.predict_proba(rows))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda part: part.drop(columns="b"), "In partition 1: X lacks 'b'"),
        (lambda part: part.assign(b=list("wxyz") * 25), "'b' holds numbers in partition 0, but"),
        (lambda part: part.assign(height=np.nan), "In partition 1: "),
    ],
)
def test_a_partition_that_disagrees_is_named_and_leaves_no_model(hills, spoil, message):
    parts = [hills(100), spoil(hills(100))]
    X = from_parts([part.drop(columns="height") for part in parts])
    model = AutoRegressor(families=["ridge"], **QUICK).fit(hills(30)[["a"]], hills(30).height)
    with pytest.raises(ValueError, match=message):
        model.fit(X, from_parts([part.height for part in parts]))
    with pytest.raises(NotFittedError):
        model.predict(parts[0])


def test_predictions_are_lazy_and_name_a_partition_that_lacks_a_column(hills):
    frame = hills(60)
    model = AutoRegressor(families=["linear"]).fit(frame[["a", "b"]], frame.height)
    predicted = model.predict(from_parts([frame, frame.drop(columns="b")]))
    with pytest.raises(ValueError, match=r"In partition 1: .* 'b'"):
        predicted.compute()


def test_weights_count_in_the_sums(hills):
    frame = hills(4500).assign(weight=np.tile([3.0, 1.0, 0.0], 1500))
    frame["height"] += np.tile([0, 2, 500], 1500)
    model = fit(AutoRegressor(**QUICK), dd.from_pandas(frame, 3), sample_weight="weight")
    new = hills(1000, seed=1)
    assert np.mean(model.predict(new) - new.height) == pytest.approx(0.5, abs=0.15)


def test_groups_and_a_date_index_decide_what_is_held_out(hills):
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(200, 6)), columns=[*"abcde", "height"])
    frame = people.reset_index(names="person").sample(8000, replace=True, random_state=0)
    frame["a"] += 1e-3 * random.normal(size=len(frame))
    lazy = dd.from_pandas(frame.reset_index(drop=True), 3)
    assert fit(AutoRegressor(**QUICK), lazy, groups="person").best_score_ < 0.15

    frame = hills(3000).set_index(pd.date_range("2020", periods=3000, freq="min"))
    frame.iloc[2650:, -1] += 4
    with pytest.warns(kinlearn.DataWarning, match="in the order of 'index'"):
        assert fit(AutoRegressor(**QUICK), dd.from_pandas(frame, 3)).best_score_ < -1


def test_what_cannot_be_streamed_is_refused_by_name(hills):
    lazy = dd.from_pandas(frame := hills(50), 2)
    for name, value in {"time_limit": 9, "families": ["svm"], "cv": [], "refit": False}.items():
        with pytest.raises(ValueError, match=f"leave out {name}:"):
            fit(AutoRegressor(**{name: value}), lazy)
    for y in (frame.height, lazy[["a", "b"]], lazy.height.repartition(npartitions=1)):
        with pytest.raises(ValueError, match="y must be one Dask Series"):
            AutoRegressor().fit(lazy, y)
    with pytest.raises(ValueError, match="no rows"):
        fit(AutoRegressor(), lazy[lazy.a < 0])


def test_dask_is_not_imported_for_other_data():
    code = "import sys, kinlearn.auto, kinlearn.cli.train; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
