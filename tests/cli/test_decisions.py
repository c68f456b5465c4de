"""A threshold that is saved with the model, and columns that are copied beside the predictions."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.class_weight import compute_sample_weight

import kinlearn
from kinlearn.tables.readers import reading

pytestmark = pytest.mark.usefixtures("one_fold")


@pytest.fixture(scope="module")
def customers():
    random = np.random.default_rng(0)
    calls = random.normal(size=400).round(3)
    left = random.random(400) < 1 / (1 + np.exp(1.5 - 1.5 * calls))
    return pd.DataFrame({"calls": calls, "left": np.where(left, "yes", "no")})


def rows_of(run):
    return list(csv.reader(io.StringIO(run.out)))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_threshold_decides_and_is_saved(customers, class_weight, tmp_path):
    X, y = customers[["calls"]], customers.left
    model = kinlearn.AutoClassifier(families=["logistic"], class_weight=class_weight, threshold=0.1)
    chances = model.fit(X, y).predict_proba(X)[:, 1]
    kinlearn.save(model, tmp_path / "model.kin")
    for copy in (model, kinlearn.load(tmp_path / "model.kin"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(X).tolist() == np.where(chances >= 0.1, "yes", "no").tolist()
    score = model.score(X, y, compute_sample_weight(class_weight, y))
    assert model.best_score_ == pytest.approx(score, abs=0.03)
    moved = model.set_params(threshold=0.7).predict(X)
    assert moved.tolist() == np.where(chances >= 0.7, "yes", "no").tolist()


@pytest.mark.parametrize(
    ("threshold", "n_classes", "message"),
    [
        (0.2, 3, "needs two classes"),
        (20, 2, "at most 1"),
        (np.nan, 2, "finite"),
        ("a", 2, "number"),
    ],
)
def test_a_threshold_that_means_nothing_is_refused(threshold, n_classes, message):
    X, y = np.arange(30.0)[:, None], np.arange(30) % n_classes
    model = kinlearn.AutoClassifier(families=["logistic"], C=1).fit(X, y)
    with pytest.raises(ValueError, match=message):
        model.set_params(threshold=threshold)
    with pytest.raises(ValueError, match=message):
        kinlearn.AutoClassifier(threshold=threshold).fit(X, y)


def test_every_command_uses_the_threshold_of_training(kin, customers):
    customers.to_csv("old.csv", index=False)
    trained = kin("train", "old.csv", "--target=left", "--model=logistic", "--threshold=0")
    assert "  recall             1.0000" in trained.out
    assert trained.figure("Held-out accuracy") < 0.4
    kin("train", "old.csv", "--target=left", "--model=logistic", "--threshold=0.15")
    assert "'yes' where the probability of that is at least 0.15" in kin("info", "old.kin").out
    for threshold, options in [(0.15, []), (0.6, ["--threshold=0.6"])]:
        run = kin("predict", "old.kin", "old.csv", "--probabilities", *options)
        answers = pd.read_csv(io.StringIO(run.out))
        assert ((answers.probability_yes >= threshold) == (answers.prediction == "yes")).all()
        scores = json.loads(kin("evaluate", "old.kin", "old.csv", "--json", *options).out)
        assert scores["accuracy"] == pytest.approx(np.mean(answers.prediction == customers.left))
    kin("train", "old.csv", "--target=calls", "-oa.kin", "--threshold=0.2", fails="two classes")


def test_kept_cells_are_as_written_and_safe(kin, kind_model, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 7)
    same = ["007", "1.50", "NA", "", "12345678901234567890", "1e5", "a,b", 'x"y', "-5"] * 40
    ids = [*same, "=1+1", "a;@b"]
    pd.DataFrame({"Width": "4.50", "Code": ids, "skin": "rough"}).to_csv("new.csv", index=False)
    rows = rows_of(kin("predict", kind_model, "new.csv", "--keep=code", "--keep=Width"))
    assert rows[0] == ["Code", "Width", "prediction"]
    assert rows[1:] == [[text, "4.50", "plum"] for text in [*same, "'=1+1", "a;'@b"]]


def test_stored_identifiers_keep_every_digit(kin, kind_model):
    ids = [7, 2**53 + 1]
    pd.DataFrame({"Width": 4, "skin": "rough", "a": ids, "b": [1, 2]}).to_parquet("new.parquet")
    rows = rows_of(kin("predict", kind_model, "new.parquet", "--keep=a", "--keep=b"))
    assert rows[1:] == [["7", "1", "plum"], ["9007199254740993", "2", "plum"]]


def test_a_job_that_keeps_a_column_can_run_again(kin, kind_model, fruit_csv):
    for _ in range(2):
        kin("predict", kind_model, fruit_csv, "--keep=id", "-o", "out.csv")
    pd.read_csv("out.csv").assign(checked=1).to_csv("out.csv", index=False)
    kin("predict", kind_model, fruit_csv, "--keep=id", "-o", "out.csv", fails="is not a file of")


def test_a_column_that_cannot_be_kept_is_named(kin, kind_model):
    Path("new.csv").write_text("Width,skin,prediction,id,id\n4,rough,a,1,2\n")
    kin("predict", kind_model, "new.csv", "--keep=code", fails="There is no column 'code'")
    kin("predict", kind_model, "new.csv", "--keep=prediction", fails="a 'prediction' of its own")
    kin("predict", kind_model, "new.csv", "--keep=id", fails="repeats the name 'id'")
