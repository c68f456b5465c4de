"""Reasons beside each prediction, and the guards on a batch."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinlearn
from kinlearn.tables.readers import reading


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 40)


@pytest.fixture
def batch(fruit):
    return pd.concat([fruit] * 3, ignore_index=True)


def test_reasons_are_those_of_python(kin, kind_model, fruit, fruit_csv):
    for _ in range(2):
        kin("predict", kind_model, fruit_csv, "--reasons=3", "--keep=id", "-o", "out.csv")
    written = pd.read_csv("out.csv", keep_default_na=False)
    assert list(written) == ["id", "prediction", "reason_1", "reason_2", "reason_3"]
    assert not written.reason_3.any()
    reasons = kinlearn.load(kind_model).explain(fruit)
    found = np.array([re.fullmatch(r"Width=(\S+) ([-+]\S+)", x).groups() for x in written.reason_1])
    np.testing.assert_allclose(found[:, 0].astype(float), fruit.Width)
    np.testing.assert_allclose(found[:, 1].astype(float), reasons.values[:, 1], atol=1e-3)


def test_a_reason_is_no_formula(kin, fruit, one_fold):
    fruit[["Width", "kind"]].rename(columns={"Width": "=A1"}).to_csv("odd.csv", index=False)
    kin("train", "odd.csv", "--target=kind", "--model=logistic", "--C=1")
    written = pd.read_csv(io.StringIO(kin("predict", "odd.kin", "odd.csv", "--reasons=1").out))
    assert written.reason_1.str.startswith("'=A1=").all()


def test_a_column_that_has_moved_is_named_with_both_medians(kin, kind_model, batch):
    batch.to_csv("new.csv", index=False)
    assert "Warning" not in kin("predict", kind_model, "new.csv").err
    batch.assign(Width=batch.Width / 2.54).to_csv("new.csv", index=False)
    run = kin("predict", kind_model, "new.csv")
    usual = batch.Width.median()
    assert f"its median is {usual / 2.54:.4g} here, and was {usual:.4g} in training" in run.err
    assert run.out.count("\n") == 181


def test_a_column_far_outside_its_range_writes_nothing(kin, kind_model, batch):
    batch.loc[80:, "Width"] *= 100
    batch.to_csv("new.csv", index=False)
    Path("out.csv").write_text("prediction\nold")
    for output in ([], ["-o", "out.csv"], ["-o", "other.csv"]):
        run = kin("predict", kind_model, "new.csv", *output, fails="give --force")
        assert "Most of 'Width' lies far outside" in run.err
        assert not run.out
    assert {path.name for path in Path().iterdir()} == {"new.csv", "out.csv"}
    assert Path("out.csv").read_text() == "prediction\nold"
    run = kin("predict", kind_model, "new.csv", "--force")
    assert "Warning: Most of 'Width' lies far outside" in run.err
    assert run.out.count("\n") == 181


def test_far_rows_at_the_start_are_not_taken_for_the_whole_file(kin, kind_model, batch):
    batch = pd.concat([batch] * 3, ignore_index=True)
    batch.loc[:110, "Width"] *= 100
    batch.to_csv("new.csv", index=False)
    assert kin("predict", kind_model, "new.csv").out.count("\n") == 541


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="It needs a name for a descriptor.")
def test_a_stream_that_is_named_gets_nothing_either(kin, kind_model, batch):
    batch.assign(Width=100 * batch.Width).to_csv("new.csv", index=False)
    with Path("out").open("wb") as file:
        kin("predict", kind_model, "new.csv", f"-o/dev/fd/{file.fileno()}", fails="give --force")
    assert not Path("out").read_bytes()
