"""Ordinary, dirty files through the commands, each with its right value."""

import gzip
import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinlearn
from kinlearn.tables.readers import reading

pytestmark = pytest.mark.usefixtures("one_fold")

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.uniform(1, 60, 200).round(1)
LINEAR = "--target=y", "--model=linear", "--C=100"


def predictions(run):
    return pd.read_csv(io.StringIO(run.out)).prediction.tolist()


@pytest.mark.parametrize(
    ("cells", "asked", "expected"),
    [
        ([f"{s}K" if s > 5 else f"{1000 * s:.0f}" for s in SIZES], ["20K", "900"], [20, 0.9]),
        ([f"${s}M" for s in SIZES], ["$2.5M", "$900K"], [2.5, 0.9]),
        ([f"{s} kg" if s > 9 else f"{1000 * s:.0f} g" for s in SIZES], ["300 g"], [0.3]),
        ([f"{s}%" if s % 2 < 1.5 else s for s in SIZES], ["15%", "15"], [15, 15]),
        ([f"{s}%" for s in SIZES], ["15", "40"], [15, 40]),
        (SIZES, ["15%", "<2", ">25"], [15, 2, 25]),
    ],
)
def test_a_cell_keeps_its_meaning(kin, cells, asked, expected):
    pd.DataFrame({"x": cells, "y": SIZES}).to_csv("old.csv", index=False)
    pd.DataFrame({"x": asked}).to_csv("new.csv", index=False)
    assert kin("train", "old.csv", *LINEAR).figure("Held-out") > 0.999
    assert predictions(kin("predict", "old.kin", "new.csv")) == pytest.approx(expected, abs=0.01)


def test_two_digit_births_and_postcodes(kin):
    born = [f"03/15/{(2004 - int(age)) % 100:02}" for age in SIZES]
    areas = RANDOM.choice(["02139", "10001", "90210"], 200)
    y = SIZES.astype(int) + 30 * (areas == "10001") + 9 * (areas == "02139")
    pd.DataFrame({"born": born, "area": areas, "y": y}).to_csv("old.csv", index=False)
    run = kin("train", "old.csv", *LINEAR)
    assert run.figure("Held-out") > 0.999
    assert "Two-digit years in 'born' are read as 1945 to 2003" in run.out
    assert kinlearn.load("old.kin").score(pd.read_csv("old.csv"), y) > 0.999


def test_a_late_row_settles_the_date_order_of_the_whole_file(kin, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 100)
    days = pd.date_range("2024-01-01", periods=200)
    pd.DataFrame({"d": days.strftime("%m/%d/%Y"), "y": range(200)}).to_csv("old.csv", index=False)
    kin("train", "old.csv", *LINEAR)
    Path("new.csv").write_text("d,z\n" + "01/03/2024,1\n" * 900 + "13/03/2024,1\n")
    assert predictions(kin("predict", "old.kin", "new.csv")) == pytest.approx(
        [60] * 900 + [72], abs=0.1
    )


def test_a_model_of_decimal_commas_does_not_guess_at_a_point(kin):
    pd.DataFrame({"x": SIZES, "y": SIZES}).to_csv("old.csv", index=False, sep=";", decimal=",")
    kin("train", "old.csv", *LINEAR)
    Path("new.csv").write_text("x,z\n45.000,a\n")
    kin("predict", "old.kin", "new.csv", fails="'45.000' in column 'x', line 2")


def test_a_repeated_name_is_refused_unless_the_copy_is_dropped(kin):
    Path("old.csv").write_text("v,y,y\n" + "".join(f"{s},{s},{s}\n" for s in SIZES))
    kin("train", "old.csv", *LINEAR, fails="Column 3 repeats the name 'y'")
    kin("train", "old.csv", *LINEAR, "--drop=3")
    Path("new.csv").write_text("v,v\n1,2\n")
    kin("predict", "old.kin", "new.csv", fails="Column 2 repeats the name 'v'")


@pytest.mark.parametrize("header", ["firm,a,b\n", ""])
def test_predict_writes_a_row_for_each_row(kin, header):
    rows = pd.DataFrame({"firm": "Acme", "a": SIZES, "b": SIZES[::-1], "y": SIZES})
    rows.to_csv("old.csv", index=False)
    kin("train", "old.csv", *LINEAR)
    first = "Acme,-,-\n" if header else ",7,\n"
    Path("new.csv").write_text(header + first + "Bolt,1,0\n,,\nCrane,900,0\nTotal,901,0\n")
    run = kin("predict", "old.kin", "new.csv")
    near, far, farther = np.array(predictions(run))[[1, 3, 4]]
    assert near == pytest.approx(1, abs=0.1)
    assert 2 * max(SIZES) < far < farther
    assert "Values of 'a' far outside the training range: 2" in run.err


def test_mistakes_are_named_and_cost_nothing(kin):
    rows = pd.DataFrame(RANDOM.normal(size=(400, 2)).round(3), columns=["a", "b"])
    rows["y"] = np.sin(rows.a) + rows.b
    dirty = rows.copy()
    dirty.loc[3, "y"], dirty.loc[[5, 9], "b"] = 10_000, 999_999
    dirty.to_csv("old.csv", index=False)
    run = kin("train", "old.csv", "--target=y", "--model=svm", "--gamma=0.2")
    assert "typing mistakes, left out: 1 (line 5, '10000')" in run.out
    assert "The score leaves out 1 target" in run.out
    assert "Placeholders in 'b', read as gaps: 2 (first on line 7, '999999.0')" in run.out
    assert kinlearn.load("old.kin").score(rows, rows.y) > 0.99


def test_a_parquet_model_takes_other_units_and_the_frame_of_its_file(kin):
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(SIZES, "s").as_unit("ns"),
            "e": list(RANDOM.integers(-9, 9, (200, 3)).astype(np.int8)),
        },
        index=pd.date_range("2024-01-01", periods=200, name="day"),
    )
    frame["y"] = SIZES + np.stack(frame.e)[:, 1] + np.arange(200) / 10
    frame.to_parquet("old.parquet")
    frame.assign(wait=frame.wait.dt.as_unit("ms")).to_parquet("new.parquet")
    kin("train", "old.parquet", *LINEAR)
    expected = predictions(kin("predict", "old.kin", "old.parquet"))
    assert expected == pytest.approx(frame.y.tolist(), abs=0.05)
    assert predictions(kin("predict", "old.kin", "new.parquet")) == pytest.approx(
        expected, abs=0.01
    )
    assert kinlearn.load("old.kin").predict(pd.read_parquet("old.parquet")) == pytest.approx(
        expected
    )


def test_libsvm_queries_stay_together_and_a_kernel_matrix_is_refused(kin, monkeypatch):
    monkeypatch.setattr("kinlearn.evaluation.experiment.SMALL_TABLE", 2000)
    centres, labels = RANDOM.normal(size=60), RANDOM.integers(2, size=60)
    lines = (
        f"{labels[q]} qid:{q} 1:{centres[q] + n * 1e-6}\n" for q in range(60) for n in range(4)
    )
    Path("queries").write_text("".join(lines))
    assert kin("train", "queries", "--model=knn", "--neighbors=1").figure("Held-out") < 0.75
    Path("matrix").write_text("".join(f"{n % 2} 0:{n} 1:1 2:0.5 3:0 4:2\n" for n in range(1, 5)))
    kin("train", "matrix", fails="precomputed kernel matrix")


def test_labels_that_were_never_seen_are_errors(kin, kind_model):
    Path("new.csv").write_text("Width,skin,kind\n" + "4,rough,plum\n" * 2 + "4,rough,fig\n" * 98)
    run = kin("evaluate", kind_model, "new.csv", "--json")
    assert json.loads(run.out)["accuracy"] == 0.02
    assert "'fig'" in run.err


def test_a_linear_model_holds_no_text_and_another_says_that_it_does(kin):
    notes = [f"patient {n} secretly {'coughs' if n % 2 else 'limps'} at night" for n in range(80)]
    pd.DataFrame({"note": notes, "y": ["a", "b"] * 40}).to_csv("old.csv", index=False)
    run = kin("train", "old.csv", *LINEAR)
    assert run.figure("Held-out") == 1
    assert "keeps" not in run.out
    assert not any(
        "secretly".encode(code) in Path("old.kin").read_bytes() for code in ("utf-8", "utf-32-le")
    )
    assert (
        "training texts in its file"
        in kin("train", "old.csv", "--target=y", "--model=svm", "--C=1").out
    )


def test_a_short_time_limit_gives_a_usable_model_and_says_so(kin):
    X = RANDOM.normal(size=(3000, 4)).round(3)
    pd.DataFrame(X).add_prefix("x").assign(y=X.argmax(axis=1)).to_csv("old.csv", index=False)
    run = kin("train", "old.csv", "--target=y", "--model=landmarks", "--time-limit=1e-6")
    assert "cut the search short" in run.out
    assert json.loads(kin("evaluate", "old.kin", "old.csv", "--json").out)["accuracy"] > 0.8


def test_only_an_earlier_output_is_replaced(kin, fruit_csv):
    quick = "--model=linear", "--C=1"
    Path("notes.csv").write_text("mine")
    kin(
        "train", fruit_csv, "--target=kind", *quick, "-o", "notes.csv", fails="not a kinlearn model"
    )
    kin("train", fruit_csv, "--target=kind", *quick)
    kin("train", fruit_csv, "--target=grams", *quick, fails="holds a model of 'kind'")
    kin("train", fruit_csv, "--target=grams", *quick, "-o", "fruit.kin")
    kin("predict", "fruit.kin", fruit_csv, "-o", "notes.csv", fails="not a file of predictions")
    for _ in range(2):
        kin("predict", "fruit.kin", fruit_csv, "-o", "out.csv", "--interval=0.5", "--explain")
    assert Path("notes.csv").read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/stdout")
def test_standard_input_is_read_and_standard_output_is_appended_to(kind_model, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    command = [sys.executable, "-m", "kinlearn", "predict", kind_model, "-", "-o", "/dev/stdout"]
    with log.open("a") as file:
        subprocess.run(
            command, input=gzip.compress(b"Width,skin\n4,rough\n"), stdout=file, check=True
        )
    assert log.read_text() == "earlier\nprediction\nplum\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch SIGTERM")
def test_termination_leaves_no_draft(tmp_path):
    program = (
        "import signal; from kinlearn.persistence.atomic import replacing\n"
        "with replacing('out'): signal.raise_signal(signal.SIGTERM)"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGTERM
    )
    assert list(tmp_path.iterdir()) == []


def test_a_placeholder_is_no_target_to_evaluate_by(kin, fruit, fruit_csv):
    kin("train", fruit_csv, "--target=grams", "--model=linear", "-o", "grams.kin")
    fruit.assign(grams=fruit.grams.mask(fruit.index < 4, -999)).to_csv("new.csv", index=False)
    scores = json.loads(kin("evaluate", "grams.kin", "new.csv", "--json").out)
    assert scores["rows"] == 56
    assert scores["r2"] > 0.99
