"""`kinlearn export` writes a graph whole, and over nothing but an earlier one."""

import sys
from pathlib import Path

import onnx
import pytest
from numpy.testing import assert_allclose
from onnxruntime import InferenceSession

import kinlearn

pytestmark = pytest.mark.filterwarnings("ignore:Likely leak")


@pytest.fixture
def model(kin, fruit):
    fitted = kinlearn.AutoClassifier(families=["logistic"], cv=2, threshold=0.3)
    kinlearn.save(fitted.fit(fruit[["Width", "skin"]], fruit.kind), "fruit.kin")
    return fitted


@pytest.mark.usefixtures("one_fold")
def test_the_graph_of_a_trained_model_answers_as_it_does(kin, fruit):
    fruit.to_csv("fruit.csv", index=False)
    kin("train", "fruit.csv", "--target", "kind", "--drop", "grams", "--model", "logistic")
    printed = kin("export", "fruit.kin").out
    assert "A category" in printed
    assert printed.endswith("Outputs: 'label', 'probabilities'.\nSaved fruit.onnx.\n")
    inputs = {"Width": fruit.Width.to_numpy(), "skin": fruit.skin.to_numpy(str)}
    labels, probabilities = InferenceSession("fruit.onnx").run(None, inputs)
    assert labels.tolist() == fruit.kind.tolist()
    assert_allclose(probabilities, kinlearn.load("fruit.kin").predict_proba(fruit), atol=1e-9)


def test_only_an_earlier_export_is_replaced(kin, model):
    for _ in range(2):
        kin("export", "fruit.kin", "-o", "ours.onnx")
    theirs = onnx.load("ours.onnx")
    theirs.producer_name = "another"
    onnx.save(theirs, "theirs.onnx")
    kin("export", "fruit.kin", "-o", "theirs.onnx", fails="is not an earlier export")
    assert onnx.load("theirs.onnx") == theirs
    kin("export", "fruit.kin", "-o", "fruit.kin", fails="would replace an input")
    kin("export", "fruit.kin", "-o", "-", fails="not to standard output")
    kin("export", "fruit.kin", "-o", "absent/ours.onnx", fails="its folder is missing")


def test_a_refusal_leaves_the_earlier_export(kin, model, fruit):
    kin("export", "fruit.kin")
    before = {path: path.read_bytes() for path in Path().iterdir() if path.suffix != ".kin"}
    kinlearn.save(model.set_params(families=["knn"]).fit(fruit[["Width"]], fruit.kind), "fruit.kin")
    kin("export", "fruit.kin", fails="KNeighborsClassifier, which cannot be exported")
    assert before == {path: path.read_bytes() for path in Path().iterdir() if path.suffix != ".kin"}


def test_without_the_extra_it_says_what_to_install(kin, model, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("kinlearn.onnx")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "onnx", None)
    kin("export", "fruit.kin", fails="pip install skl2onnx")
