"""`device=` on every estimator that has it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from device_estimators import TAKE_A_DEVICE, answers, quick_settings
from numpy.testing import assert_allclose
from optimality import blobs
from scipy import sparse

from kinlearn import SVC, AutoClassifier, KernelRidge, NearestNeighbors, load, save
from kinlearn.backends.torch.device import traffic
from kinlearn.cli.main import main


@pytest.mark.parametrize("kind", TAKE_A_DEVICE)
def test_tensors_on_the_device_give_the_answers_of_the_cpu(kind, device):
    X, y = blobs(120)
    X = X.astype(np.float32)
    settings = quick_settings(kind)
    expected, before = answers(kind(**settings).fit(X, y), X), traffic["uploads"]
    name = device.removeprefix("torch:")
    rows, labels = torch.tensor(X, device=name, requires_grad=True), torch.tensor(y, device=name)
    assert_allclose(
        answers(kind(**settings, device=device).fit(rows, labels), rows), expected, atol=1e-5
    )
    assert traffic["uploads"] > before


def test_kernel_ridge_iterates_on_the_device(device):
    X, y = blobs(3500)
    model = KernelRidge(kernel="rbf", device=device).fit(X, y)
    assert model.n_iter_ > 1
    assert_allclose(
        model.predict(X[:50]), KernelRidge(kernel="rbf").fit(X, y).predict(X[:50]), atol=1e-6
    )


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (SVC(kernel="spectrum"), ["abc", "abd"] * 5, "not strings"),
        (SVC(kernel=lambda A, B: A @ B.T), np.eye(10), "a function"),
        (SVC(), sparse.eye_array(10), "dense rows"),
        (NearestNeighbors(), sparse.eye_array(10, 1000), "dense rows"),
        (NearestNeighbors(p=1), np.eye(10), "Euclidean or the cosine"),
        (AutoClassifier(), ["abc", "abd"] * 5, "dense rows"),
    ],
)
def test_what_the_device_lacks_is_refused(model, X, cause, device):
    with pytest.raises(ValueError, match=cause):
        model.set_params(device=device).fit(X, [0, 1] * 5)


def test_a_missing_gpu_is_named():
    with pytest.raises(ValueError, match=r"'cuda:99' is not available: .*GPU"):
        SVC(device="cuda:99").fit(*blobs(20))


def test_a_saved_model_predicts_the_same_without_pytorch(device, tmp_path, capsys):
    X, y = blobs(150)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(data := tmp_path / "rows.csv", index=False)
    model, before = str(tmp_path / "rows.kin"), traffic["uploads"]
    options = f"--target=y --model=svm --C=1 --gamma=0.2 --device={device}".split()
    assert main(["train", str(data), *options, "-o", model]) == 0
    assert traffic["uploads"] > before
    arguments, before = ["predict", model, str(data)], traffic["uploads"]
    assert main([*arguments, "--device=cpu"]) == 0
    assert traffic["uploads"] == before
    capsys.readouterr()
    assert main(arguments) == 0
    script = f"""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
from kinlearn.cli.main import main
sys.exit(main({arguments}) or "torch" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == capsys.readouterr().out


def test_a_torch_device_is_saved_as_its_name_and_the_cpu_s_takes_text(tmp_path):
    texts, cpu = ["a red apple", "a blue car", "red apples", "blue cars"] * 6, torch.device("cpu")
    for model, X in (
        (SVC(device=cpu), blobs(24)[0]),
        (AutoClassifier(families=["svm"], device=cpu), texts),
    ):
        save(model.fit(X, [0, 1] * 12), tmp_path / "model.kin")
        loaded = load(tmp_path / "model.kin")
        assert loaded.device == "cpu"
        assert (loaded.predict(X) == model.predict(X)).all()
