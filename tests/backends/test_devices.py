"""`device=` without PyTorch."""

import subprocess
import sys

import pytest
from optimality import blobs

from kinlearn import SVC, AutoRegressor, KNeighborsClassifier, Landmarks, backends


@pytest.mark.parametrize("kind", [SVC, KNeighborsClassifier, Landmarks, AutoRegressor])
def test_a_missing_pytorch_or_an_unknown_name_is_told(kind, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match="pip install torch"):
        kind(device="cuda").fit(*blobs(30))
    with pytest.raises(ValueError, match="device must be"):
        kind(device="gpu").fit(*blobs(30))


def test_nothing_imports_pytorch_unasked():
    script = "import sys, kinlearn; kinlearn.SVC().fit([[0], [1]], [0, 1])"
    script += "; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_device_has_one_plain_name():
    names = {"cpu:0": "cpu", "mps:0": "mps", "cuda": "cuda", "cuda:0": "cuda:0"}
    assert {name: backends.device_name(name) for name in names} == names
    with pytest.raises(ValueError, match="device must be"):
        backends.device_name("mps:1")
