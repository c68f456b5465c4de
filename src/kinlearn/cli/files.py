"""The files that a command is given: copies of piped input, and outputs that may be replaced."""

import csv
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from kinlearn.persistence.archive import DOCUMENT, load
from kinlearn.persistence.atomic import is_stream, unwinding_on_termination
from kinlearn.tables.notes import quoted

DASH = Path("-")

_PREDICTION_COLUMN = re.compile(
    r"prediction|probability_.*|lower|upper|training_lines|largest_terms|reason_\d+", re.DOTALL
)
_COMPRESSED = (".gz", ".bz2", ".xz")


@contextmanager
def readable(data: Path) -> Iterator[Path]:
    """Yield the file or folder itself, or a temporary copy of a pipe, since it is read twice."""
    if data != DASH and (data.is_file() or data.is_dir() or not data.exists()):
        yield data
        return
    # Windows cannot delete an open file, and that failure must not hide the error in the data.
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with unwinding_on_termination(), scratch as folder:
        copy = Path(folder, "standard input" if data == DASH else data.name)
        source = nullcontext(sys.stdin.buffer) if data == DASH else data.open("rb")
        with source as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        if not copy.stat().st_size:
            raise ValueError(f"Nothing came from {copy.name}.")
        yield copy


def default_model_path(data: Path) -> Path:
    """Return the data's name with `.kin`, in the current folder."""
    if data.is_dir():
        return Path(f"{data.resolve().stem}.kin")
    if data == DASH or is_stream(data):
        return Path("model.kin")
    return Path(f"{(Path(data.stem) if data.suffix.lower() in _COMPRESSED else data).stem}.kin")


def check_model_output(output: Path, data: Path) -> None:
    if output == DASH:
        raise ValueError("A model is saved to a file, not to standard output. Give -o a name.")
    _check_output(output, [data], "a kinlearn model", _is_model)


def check_same_target(output: Path, target: str) -> None:
    """Under a name that the user did not choose, replace only a model of the same column."""
    if output.is_file() and output.stat().st_size:
        earlier = getattr(load(output), "target_", None)
        if earlier is None or earlier.name != target:
            held = f"a model of {quoted(earlier.name)}" if earlier else "a model saved from Python"
            raise ValueError(
                f"{output} holds {held}. Give another name with -o, or -o {output} to replace it."
            )


def check_predictions_output(output: Path, model: Path, data: Path, n_kept: int) -> None:
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", *_COMPRESSED):
        name = output.name.partition(".")[0]
        raise ValueError(f"Predictions are written as plain CSV, so name the file {name}.csv.")
    _check_output(output, [model, data], "a file of predictions", partial(_is_predictions, n_kept))


def check_report_output(output: Path, data: Path) -> None:
    if output == DASH:
        raise ValueError("The report is written to a file, not to standard output. Give it a name.")
    _check_output(output, [data], "a kinlearn report", lambda p: "<title>Models for" in _start(p))


def check_graph_output(output: Path, model: Path) -> None:
    if output == DASH:
        raise ValueError("A graph is written to a file, not to standard output. Give -o a name.")
    _check_output(output, [model], "an earlier export", _is_export)


def _check_output(
    output: Path, inputs: list[Path], kind: str, is_of_kind: Callable[[Path], bool]
) -> None:
    """Refuse before the work, not after it, a file that cannot or must not be written."""
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"Writing {output} would replace an input. Choose another name.")
    if is_stream(output):
        return
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"Cannot write {output}: its folder is missing, or it is read-only.")
    if output.exists() and output.stat().st_size and not is_of_kind(output):
        raise ValueError(f"{output} exists, and is not {kind}. Choose another name, or delete it.")


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        return False
    return [name for name in names if not name.endswith(".npy")] == [DOCUMENT]


def _is_export(path: Path) -> bool:
    """An ONNX file starts with two bytes for its version, and then the field of its producer."""
    with path.open("rb") as file:
        return file.read(12)[2:] == b"\x12\x08kinlearn"


def _is_predictions(n_kept: int, path: Path) -> bool:
    """A file to which somebody has added a column is no longer only predictions."""
    header = next(csv.reader(_start(path).splitlines(keepends=True)))
    own = header if header[:1] == ["prediction"] else header[n_kept:]
    return own[:1] == ["prediction"] and all(map(_PREDICTION_COLUMN.fullmatch, own))


def _start(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(100_000)
