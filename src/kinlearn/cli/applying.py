"""Opening a saved model, and reading a file for it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kinlearn.cli.files import readable
from kinlearn.persistence.archive import load
from kinlearn.tables.columns.features import SparseColumns
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import MISSING, ReadingOptions
from kinlearn.tables.readers.reading import read_chunks
from kinlearn.tables.table import Table


def load_model(path: Path) -> TableModel:
    """Return a model that `kinlearn train` saved."""
    model = load(path)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} holds a plain {type(model).__name__}, which knows no columns. "
            "Use it from Python, or make a model with `kinlearn train`."
        )
    return model


def aligned_chunks(
    model: TableModel, data: Path, reading: ReadingOptions, notes: Notes, *, with_target: bool
) -> Iterator[Table]:
    """Yield a file in chunks that hold the model's columns."""
    if reading.missing == MISSING:
        reading = replace(reading, missing=model.missing)
    with readable(data) as path:
        chunks = read_chunks(path, reading, model.expectation(with_target=with_target), notes)
        for number, chunk in enumerate(chunks):
            aligned = model.align(chunk, with_target=with_target)
            by_name = model.header and chunk.header
            if not (number or by_name or isinstance(model.features, SparseColumns)):
                notes.say("Columns are matched to those of the training file by position.")
            yield aligned
