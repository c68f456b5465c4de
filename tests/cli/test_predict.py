import csv
import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest

import kinlearn
from kinlearn.cli.csv_fields import as_field
from kinlearn.tables.readers import reading


def frame(run):
    return pd.read_csv(io.StringIO(run.out))


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: rows.iloc[:, ::-1].rename(columns=str.upper).to_csv("new", index=False),
        lambda rows: rows[["skin", "Width"]].assign(z="1,234").to_csv("new", sep=";", decimal=","),
        lambda rows: rows.to_csv("new", index=False, header=False),
        lambda rows: rows.drop(columns="kind").to_csv("new", index=False, header=False),
        lambda rows: rows.to_excel(Path("new"), engine="openpyxl", startrow=2, startcol=1),
    ],
)
def test_columns_are_matched_however_they_come(kin, kind_model, fruit, save, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 25)
    save(fruit)
    kin("predict", kind_model, "new", "-o", "out.csv")
    assert pd.read_csv("out.csv").to_dict("list") == {"prediction": fruit.kind.tolist()}


def test_gaps_and_unseen_categories_still_get_a_row(kin, kind_model):
    Path("new.csv").write_text("width,skin\n4,furry\nNA,?\n8,\n")
    run = kin("predict", kind_model, "new.csv")
    assert frame(run).prediction.tolist() == ["plum", "Äpfel", "Äpfel"]
    assert "Unseen categories in 'skin': 3 (first on line 2, 'furry')" in run.err


def test_probabilities_and_the_training_rows_used(kin, kind_model, fruit):
    Path("new.csv").write_text("Width,skin\n20,rough\n")
    row = frame(kin("predict", kind_model, "new.csv", "--probabilities", "--explain")).iloc[0]
    assert row.iloc[:3].to_dict() == {
        "prediction": "Äpfel",
        "probability_plum": pytest.approx(0, abs=0.02),
        "probability_Äpfel": pytest.approx(1, abs=0.02),
    }
    model = kinlearn.load(kind_model)
    step = model.best_estimator_.view_.scaler.spread[0]
    distances = ((fruit.Width - 20) / step) ** 2 + 2 * (fruit.skin != "rough")
    assert set(map(int, row.training_lines.split())) == set(distances.nsmallest(3).index + 2)


def test_memory_does_not_grow_with_the_file(kin, kind_model, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 500)
    monkeypatch.setattr("kinlearn.tables.readers.decoding._BLOCK", 1_000)
    peaks = []
    for n_rows in (2_000, 2_000, 20_000):
        Path("new.csv").write_text("Width,skin\n" + "4.5,rough\n" * n_rows)
        tracemalloc.start()
        kin("predict", kind_model, "new.csv", "-o", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_a_failure_late_in_the_file_leaves_the_old_output(kin, kind_model, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 100)
    Path("new.csv").write_text("Width,skin\n" + "4,rough\n" * 300 + "4\n")
    Path("out.csv").write_text("prediction\nold")
    kin("predict", kind_model, "new.csv", "-o", "out.csv", fails="Line 302 has 1 field")
    assert Path("out.csv").read_text() == "prediction\nold"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", '=A("x",1)', "-inf"])
def test_a_formula_is_written_as_text(text):
    assert next(csv.reader([as_field(text)])) == ["'" + text]


@pytest.mark.parametrize("text", ["-1", "+1", "-2.5e3", "-", "<=50K", "a;=1", 'say "a", b'])
@pytest.mark.parametrize("delimiter", ",;")
def test_other_labels_are_written_unchanged(text, delimiter):
    assert next(csv.reader([as_field(text)], delimiter=delimiter)) == [text]


def test_a_data_frame_is_matched_like_a_file(kind_model, fruit):
    model = kinlearn.load(kind_model)
    rows = pd.DataFrame({"SKIN": ["rough", None], "width": pd.array([4, None], dtype="Int64")})
    assert model.predict(rows).tolist() == ["plum", "Äpfel"]
    assert model.classes_[model.predict_proba(fruit).argmax(axis=1)].tolist() == list(fruit.kind)
    with pytest.raises(ValueError, match="lacks 1 column that the model needs: 'skin'"):
        model.predict(rows[["width"]])
    with pytest.raises(ValueError, match="X has 7 features"):
        model.predict(np.zeros((1, 7)))


def test_evaluate_gives_scores_and_a_confusion_matrix(kin, kind_model):
    rows = "Width,skin,kind\n4,rough,plum\n8,rough,plum\n8,rough,Äpfel\n4,rough,fig\n4,rough,\n"
    Path("new.csv").write_text(rows, encoding="utf-8")
    run = kin("evaluate", kind_model, "new.csv", "--json")
    scores = json.loads(run.out)
    assert (scores["rows"], scores["accuracy"], scores["balanced_accuracy"]) == (4, 0.5, 0.5)
    assert (scores["confusion"], scores["unseen_labels"]) == ([[1, 1], [0, 1]], {"fig": 1})
    assert "never saw 'fig', so it is wrong on 1 row" in run.err
    assert (
        "Rows with no target, left out (--missing sets what counts as a gap): 1 (line 6)" in run.err
    )
    matrix = kin("evaluate", kind_model, "new.csv").out.splitlines()[-2:]
    assert matrix == ["  plum      1      1", "  Äpfel     0      1"]


def test_labels_spelt_another_way_are_named_and_can_be_matched(kin, kind_model):
    Path("new.csv").write_text("Width,skin,kind\n4,rough,plum.\n")
    kin("evaluate", kind_model, "new.csv", fails="give --same-label plum. plum")
    run = kin("evaluate", kind_model, "new.csv", "--same-label", "plum.", "plum", "--json")
    assert json.loads(run.out)["accuracy"] == 1


def test_evaluate_a_regression(kin, fruit, fruit_csv):
    kin("train", fruit_csv, "--target=grams", "--model=linear", "--C=0.01")
    errors = kinlearn.load("fruit.kin").predict(fruit) - fruit.grams
    scores = json.loads(kin("evaluate", "fruit.kin", fruit_csv, "--json").out)
    assert scores["r2"] == pytest.approx(1 - np.mean(errors**2) / np.var(fruit.grams))
    assert scores["mean_absolute_error"] == pytest.approx(errors.abs().mean())
    kin("predict", "fruit.kin", fruit_csv, "--probabilities", fails="this is a regression model")
    kin("predict", "fruit.kin", fruit_csv, "--threshold=0.2", fails="needs two classes")


def test_a_lone_column_is_not_split_at_its_decimal_commas(kin, one_fold):
    Path("old.csv").write_text("x,y\n" + "".join(f"{n / 20},{n > 10}\n" for n in range(20)))
    Path("new.csv").write_text("x\n0,1\n0,9\n0,8\n")
    kin("train", "old.csv", "--target=y", "--model=knn", "--neighbors=1")
    assert kin("predict", "old.kin", "new.csv").out.split()[1:] == ["False", "True", "True"]


def test_no_formula_appears_where_a_spreadsheet_divides_at_semicolons(kin, fruit, one_fold):
    fruit.replace("plum", "a;=1+1;b").to_csv("odd.csv", index=False)
    kin("train", "odd.csv", "--target=kind", "--model=knn", "--neighbors=1")
    out = kin("predict", "odd.kin", "odd.csv", "--probabilities").out
    cells = [cell for row in csv.reader(io.StringIO(out), delimiter=";") for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_csv_is_not_written_under_a_workbook_s_name(kin, kind_model, fruit_csv):
    kin("predict", kind_model, fruit_csv, "-o", "out.xlsx", fails="out.csv")


def test_a_polars_frame_predicts_as_a_pandas_frame_does(kind_model, fruit):
    model = kinlearn.load(kind_model)
    columns = {"Width": [None, *fruit["Width"]], "skin": [*fruit["skin"], None]}
    expected = model.predict_proba(pd.DataFrame(columns))
    np.testing.assert_array_equal(model.predict_proba(polars.DataFrame(columns)), expected)
