"""`kinlearn train` on folders, and on rows that it streams."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import kinlearn
from kinlearn.cli.main import main
from kinlearn.streaming import files, fitting

# A fixed kernel needs no metric, which would take most of the time.
QUICK = ("--kernel=rbf", "--gamma=0.3")


@pytest.fixture
def kin(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(list(arguments)) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def train(kin):
    """Streams a frame from one Parquet file. Returns what was printed, and the model."""

    def run(frame, *options, target="height"):
        frame.to_parquet("rows.parquet")
        said = kin("train", "rows.parquet", "--stream", f"--target={target}", "-om.kin", *options)
        return said, kinlearn.load("m.kin")

    return run


def write(parts, suffix="parquet"):
    Path("rows").mkdir()
    for number, part in enumerate(parts):
        getattr(part, f"to_{suffix}")(f"rows/part.{number}.{suffix}", index=False)


def held_out(said):
    return float(said.partition("Held-out ")[2].split()[1])


def test_rows_too_many_for_memory_are_streamed(kin, hills, monkeypatch):
    monkeypatch.setattr(files, "spare_memory", lambda: 10**7)
    frame, new = hills(9000).sort_values("a"), hills(3000, seed=1)
    write([frame[:5000], frame[:0], frame[5000:]])
    Path("rows/_SUCCESS").touch()
    said = kin("train", "rows", "--target=height")
    assert "Streaming the rows, since they are too many for memory" in said
    assert "Fitted on all 9,000 rows" in said
    assert "or as empty: 'part.1.parquet'" in said

    model = kinlearn.load("rows.kin")
    assert type(model) is kinlearn.AutoRegressor
    assert np.std(model.predict(new) - new.height) < 0.33
    assert held_out(said) == pytest.approx(model.score(new, new.height), abs=0.06)
    assert model.best_score_ == pytest.approx(held_out(said), abs=1e-4)
    lower, upper = model.predict_interval(new, 0.8).T
    assert np.mean((lower < new.height) & (new.height < upper)) == pytest.approx(0.8, abs=0.12)
    assert model.feature_importances_.argmin() == list(model.feature_names_in_).index("unrelated")
    with pytest.raises(ValueError, match=r"keeps no training rows"):
        model.similar_rows(new[:1])

    assert "ridge" in kin("info", "rows.kin")
    kin("predict", "rows.kin", "rows", "-oout.csv")
    assert_allclose(pd.read_csv("out.csv").prediction, model.predict(frame))


def test_the_model_solves_the_equations_of_every_row(train, hills):
    frame = hills(4000)
    best = train(frame, *QUICK)[1].best_estimator_
    local, X = best.estimator_, best.scaled(frame)
    features = np.column_stack([local.kernel_(X, local.landmarks_), np.ones(len(X))])
    penalty = local.alpha * np.pad(local.kernel_(local.landmarks_, local.landmarks_), (0, 1))
    right = features.T @ best.view_.modelled(frame.height.to_numpy(), X)
    coef = np.linalg.solve(features.T @ features + penalty, right)
    assert_allclose(local.predict(X), features @ coef, atol=1e-3)


def test_files_and_batches_do_not_change_a_model_with_cells(kin, train, hills, monkeypatch):
    monkeypatch.setattr("kinlearn.ridge.local.bounded._LANDMARKS_ONLY_UP_TO", 50)
    monkeypatch.setattr("kinlearn.ridge.local.bounded._CELL_SIZE", 40)
    frame = hills(4000).round(6)
    whole = train(frame, *QUICK)[1]
    assert len(whole.best_estimator_.estimator_.cell_centers_) > 5
    monkeypatch.setattr(fitting, "_BATCH_NUMBERS", 5000)
    write([frame[:700], frame[700:].iloc[:, ::-1]], "csv")
    kin("train", "rows", "--stream", "--target=height", *QUICK)
    assert_allclose(kinlearn.load("rows.kin").predict(frame), whole.predict(frame), atol=1e-4)


def test_mistaken_targets_are_found_among_all_the_rows(train, hills):
    frame = hills(6000)
    frame.loc[4000, "height"], frame.loc[10:16, "height"] = 1e7, -999
    frame.loc[50:52, "height"], frame.loc[5000:5001, "a"] = np.nan, 99999
    said, model = train(frame, *QUICK)
    of_all = said.partition("Of all 6,000 rows")[2]
    assert "typing mistakes, left out: 1 (line 4001" in of_all
    assert "Targets that are placeholders, left out: 7 " in of_all
    assert "Placeholders in 'a', read as gaps: 2 " in of_all
    assert "Fitted on all 5,989 rows" in said
    new = hills(500, seed=1)
    assert np.std(model.predict(new) - new.height) < 0.4


def test_estimates_add_up_to_far_targets_that_the_sample_lacks(train, hills):
    frame = hills(20_000)
    frame["height"] += 10
    frame.loc[np.arange(8) * 2000, "height"] = np.linspace(3000, 6000, 8)
    model = train(frame, *QUICK)[1]
    assert model.predict(frame).mean() == pytest.approx(frame.height.mean(), rel=0.02)


def test_classes_are_calibrated_and_a_lone_one_is_known(train, hills):
    frame, new = hills(6000), hills(4000, seed=1)
    frame["height"] = np.where(frame.height > 0.5, "high", "low")
    frame.loc[5555, "height"], frame.loc[5556, "soil"] = "lost", "peat"
    said, model = train(frame, *QUICK)
    assert model.classes_.tolist() == ["high", "lost", "low"]
    assert "Unseen categories in 'soil': 1 (line 5557, 'peat')" in said
    shares = model.predict_proba(new)[:, 0]
    assert shares[shares > 0.5].mean() == pytest.approx(
        np.mean(new.height[shares > 0.5] > 0.5), abs=0.08
    )
    assert np.mean((shares > 0.5) == (new.height > 0.5)) > 0.88


@pytest.mark.parametrize("are_copies", [True, False])
def test_copies_and_groups_of_held_out_rows_are_held_out(train, are_copies):
    """Each person's target is noise, so only a model that has seen the person can score."""
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(250, 6)), columns=[*"abcde", "height"])
    frame = people.reset_index(names="person").sample(20_000, replace=True, random_state=0)
    if are_copies:
        said = train(frame.drop(columns="person"), *QUICK)[0]
    else:
        frame["a"] += 1e-3 * random.normal(size=len(frame))
        assert held_out(train(frame.drop(columns="person"), *QUICK)[0]) > 0.7
        said = train(frame, "--group=person", *QUICK)[0]
    assert held_out(said) < 0.15
    assert "Fitted on all 20,000 rows" in said


def test_later_rows_are_held_out_to_score_and_then_fitted(train, hills):
    frame = hills(6000).assign(day=pd.date_range("2020", periods=6000, freq="min"))
    frame.loc[5300:, "height"] += 4
    said, model = train(frame, *QUICK)
    assert "the latest" in said
    assert held_out(said) < -1
    rise = model.predict(frame[5700:]).mean() - model.predict(frame[:5000]).mean()
    assert rise == pytest.approx(4, abs=1)


def test_short_series_end_to_end_are_seen_to_be_in_order(train, hills):
    days = np.tile(pd.date_range("2020", periods=20), 1000)
    frame = hills(20_000).assign(day=days)
    assert "in the order of 'day'" in train(frame, *QUICK)[0]
    assert "in the order of" not in train(frame, "--split=random", *QUICK)[0]


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda part: part.drop(columns="b"), "The columns of part.1.{} lack 'b'"),
        (lambda part: part.assign(c=1), "The columns of part.0.{} lack 'c'"),
        (lambda part: part.assign(b=list("wxyz") * 25), "but text in part.1.{}"),
    ],
)
def test_a_file_that_disagrees_is_named(kin, hills, stream, suffix, spoil, message):
    write([hills(100), spoil(hills(100))], suffix)
    assert message.format(suffix) in kin("train", "rows", stream, "--target=height", status=1)
    assert not list(Path().glob("*.kin*"))


def test_a_file_that_changes_between_passes_gives_no_model(kin, hills, monkeypatch):
    write([hills(500), hills(500, seed=1)])
    split = fitting.split_sample

    def cut_a_file_short(*arguments):
        hills(400, seed=1).to_parquet("rows/part.1.parquet")
        return split(*arguments)

    monkeypatch.setattr(fitting, "split_sample", cut_a_file_short)
    said = kin("train", "rows", "--stream", "--target=height", *QUICK, status=1)
    assert "from 1,000 rows to 900" in said
    assert not list(Path().glob("*.kin*"))


@pytest.mark.parametrize("option", ["--model=svm", "--time-limit=5", "--neighbors=3", "--C=1"])
def test_options_that_cannot_stream_are_refused_by_name(kin, hills, option):
    write([hills(50)])
    said = kin("train", "rows", "--stream", "--target=height", option, status=1)
    assert f"leave out {option.partition('=')[0]}:" in said
    assert "give --no-stream" in said


def test_a_threshold_is_kept_and_stated(train, hills):
    frame = hills(200)
    said, model = train(frame.assign(height=frame.height > 0.5), "--threshold=0.2", *QUICK)
    assert "where the probability of that is at least 0.2." in said
    is_second = model.predict(frame) == model.classes_[1]
    assert (is_second == (model.predict_proba(frame)[:, 1] >= 0.2)).all()


def test_backups_and_checksums_in_a_folder_are_not_read(kin, hills):
    write([hills(50)], "csv")
    hills(30, seed=1).to_csv("rows/more.CSV.gz", index=False)
    Path("rows/part.0.csv.bak").write_bytes(Path("rows/part.0.csv").read_bytes())
    Path("rows/part.0.csv.md5").write_text("0123 part.0.csv")
    said = kin("train", "rows", "--target=height", "--model=linear", "--C=1")
    assert "Read 80 rows" in said
    assert "as empty: 'part.0.csv.bak', 'part.0.csv.md5'" in said


def test_a_small_folder_is_one_table_with_the_columns_of_its_folders(kin, hills):
    frame = hills(200)
    frame.to_parquet("rows", partition_cols=["soil"], index=False)
    said = kin("train", "rows", "--target=height", "--model=linear")
    assert "Read 200 rows and 5 columns from 2 files in rows" in said
    assert "Streaming" not in said
    assert kinlearn.load("rows.kin").kinds_["soil"] == "category"
    assert "200 rows" in kin("evaluate", "rows.kin", "rows")

    frame.drop(columns=["soil", "b"]).to_parquet("rows/soil=sand/odd.parquet")
    assert "In soil=sand/odd.parquet: " in kin("predict", "rows.kin", "rows", "-oo.csv", status=1)
    assert not Path("o.csv").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="macOS and Windows enforce no such cap")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_ulimit_counts_as_the_memory(kind):
    code = (
        "import resource; from kinlearn.resources import machine_memory, spare_memory;"
        f"resource.setrlimit(resource.{kind}, (10**9, 10**9));"
        "print(machine_memory(), spare_memory())"
    )
    whole, spare = map(int, subprocess.check_output([sys.executable, "-c", code]).split())
    assert spare < whole == 10**9
