from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from kinlearn.cli.main import main
from kinlearn.evaluation import experiment, held_out


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    def figure(self, start):
        line = next(line for line in self.out.splitlines() if line.startswith(start))
        return float(line.split(": ")[1].split()[0])


@pytest.fixture
def kin(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder. It must succeed, unless `fails` gives its message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(held_out, "RESAMPLES", 3)

    def run(*arguments, fails=None):
        result = Run(main([str(argument) for argument in arguments]), *capsys.readouterr())
        if fails is None:
            assert result.status == 0, result.err
        else:
            assert result.status != 0
            assert result.err.count("\n") == 1
            assert fails in result.err
        return result

    return run


@pytest.fixture
def one_fold(monkeypatch):
    """Treats every table as large, which takes one search in place of six."""
    monkeypatch.setattr(experiment, "SMALL_TABLE", 0)
    monkeypatch.setattr(experiment, "FEW_GROUPS", 0)


@pytest.fixture(scope="session")
def fruit():
    """`kind` follows `Width` alone, and `grams` follows `Width` and `skin`."""
    random = np.random.default_rng(0)
    is_plum, is_rough = random.permutation(60) < 24, random.random(60) < 0.5
    width = (np.where(is_plum, 4, 8) + random.normal(size=60) / 2).round(2)
    return pd.DataFrame(
        {
            "id": np.arange(60) + 1,
            "Width": width,
            "skin": np.where(is_rough, "rough", "smooth"),
            "grams": (20 * width + 10 * is_rough).round(1),
            "kind": np.where(is_plum, "plum", "Äpfel"),
        }
    )


@pytest.fixture(scope="session")
def fruit_csv(fruit, tmp_path_factory):
    path = tmp_path_factory.mktemp("fruit") / "fruit.csv"
    fruit.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def kind_model(fruit_csv):
    path = fruit_csv.with_name("kind.kin")
    options = ["--target=kind", "--drop=grams", "--model=knn", "--neighbors=3", f"-o{path}"]
    assert main(["train", str(fruit_csv), *options]) == 0
    return path
