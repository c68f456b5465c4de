import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import kinlearn


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.csv --target a", "absent.csv: No such file"),
        ("train empty.csv --target a", "empty.csv is empty"),
        ("train ragged.csv --target a", "Line 3 has 1 field"),
        ("train one.csv --target b", "only one class, 'x'"),
        ("train tiny.csv --target b", "too few different rows"),
        ("train lopsided.csv --target b", "Only one class has rows enough"),
        ("train fruit.csv", "Give the column to predict with --target"),
        ("train fruit.csv --target knid", "no column 'knid'. The nearest names are 'kind'"),
        ("train fruit.csv --target kind --drop colour", "no column 'colour'"),
        ("train fruit.csv --target kind --task regression", "cannot be a regression"),
        ("train fruit.csv --target kind --scoring acuracy", "Try 'accuracy'"),
        ("train fruit.csv --target grams --scoring accuracy", "does not suit this target"),
        ("train fruit.csv --target grams --class-weight balanced", "this is a regression"),
        ("train fruit.csv --target kind --class-weight fig=2", "The labels are 'plum'"),
        ("train fruit.csv --target kind --model knn --C 1", "--model knn does not take --C"),
        ("train fruit.csv --target kind --neighbors 3 --C 1", "No one model takes"),
        ("train fruit.csv --target kind --gamma 1 --sigma 1", "not both"),
        ("train fruit.csv --target kind --kernel spectrum", "needs a lone column of text"),
        ("train fruit.csv --target kind --C nan", "not a positive number"),
        ("train fruit.csv --target kind --encoding klingon", "no text encoding"),
        ("train fruit.csv --target kind -o fruit.csv", "would replace an input"),
        ("train fruit.csv --target kind -o absent/m.kin", "Cannot write"),
        ("train fruit.csv --traget kind", "--target"),
        ("predict absent.kin fruit.csv", "absent.kin: No such file"),
        ("predict fruit.csv kind.kin", "not a kinlearn model file"),
        ("predict cut.kin fruit.csv", "cut short"),
        ("predict newer.kin fruit.csv", "newer"),
        ("predict plain.kin fruit.csv", "knows no columns"),
        ("predict kind.kin narrow.csv", "lacks 1 column that the model needs: 'skin'"),
        ("predict kind.kin sparse", "trained on a table, but this is a LIBSVM file"),
        ("evaluate kind.kin narrow.csv", "'skin', 'kind'"),
    ],
)
def test_a_mistake_gets_one_clear_line(kin, fruit_csv, kind_model, command, message):
    shutil.copy(fruit_csv, ".")
    shutil.copy(kind_model, ".")
    files = {
        "empty.csv": "",
        "ragged.csv": "a,b\n1,x\n2\n3,y\n",
        "one.csv": "a,b\n1,x\n2,x\n",
        "tiny.csv": "a,b\n1,x\n1,x\n2,y\n",
        "lopsided.csv": "a,b\n1,x\n2,x\n3,x\n4,x\n5,y\n",
        "narrow.csv": "Width\n4\n",
        "sparse": "1:4 2:1\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    Path("cut.kin").write_bytes(kind_model.read_bytes()[:-40])
    kinlearn.save(kinlearn.SVC(), "plain.kin")
    with zipfile.ZipFile("newer.kin", "w") as archive:
        archive.writestr("model.json", '{"format": "kinlearn model", "version": 99}')
    kin(*command.split(), fails=message)


def test_a_users_text_cannot_drive_the_terminal(kin):
    rows = "".join(f"{n},\x1b[2J[bold]a\n{n + 50},=b\x9b\n" for n in range(10))
    Path("odd.csv").write_text("x\x07,y\n" + rows, encoding="utf-8")
    trained = kin("train", "odd.csv", "--target=y", "--model=linear", "--C=1")
    shown = trained.out + kin("evaluate", "odd.kin", "odd.csv").out
    assert r"\x1b[2J[bold]a" in shown
    assert not set(shown) & set("\x1b\x9b\x07")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "kinlearn", "train", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in run.stdout
    assert "numpy" not in run.stderr
