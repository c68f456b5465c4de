"""Opening a saved model, and reading a file for it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kinlearn.auto.table_model import TableModel
from kinlearn.backends import backend_for
from kinlearn.cli.files import readable
from kinlearn.persistence.archive import load
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import MISSING, ReadingOptions
from kinlearn.tables.readers.reading import read_chunks, read_table
from kinlearn.tables.table import Table


def load_model(path: Path, device: str | None = None) -> TableModel:
    """Return a model that `kinlearn train` saved, or one that `Auto*` fitted to a table."""
    model = load(path)
    if getattr(getattr(model, "best_estimator_", None), "schema_", None):
        model = TableModel.around(model.best_estimator_)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} holds a plain {type(model).__name__}, which knows no columns. "
            "Use it from Python, or make a model with `kinlearn train`."
        )
    if device:
        backend_for(None, device)
        if hasattr(inner := model.estimator.estimator_, "device"):
            inner.device = device
    return model


def aligned_chunks(
    model: TableModel, data: Path, reading: ReadingOptions, notes: Notes
) -> Iterator[Table]:
    """Yield every row of a file, in chunks that hold the model's columns."""
    with readable(data) as path:
        expected = model.expectation(with_target=False)
        for number, chunk in enumerate(
            read_chunks(path, _reading(model, reading), expected, notes)
        ):
            yield _aligned(model, chunk, (), Notes() if number else notes)


def aligned_table(model: TableModel, data: Path, reading: ReadingOptions, notes: Notes) -> Table:
    """Return the model's columns and its target, from a file that is read as for training."""
    if not model.target.name:
        raise ValueError(
            "This model was fitted in Python, so it does not know the target's column. "
            "Call its score(X, y) in Python, or make the model with `kinlearn train`."
        )
    with readable(data) as path:
        table = read_table(
            path, _reading(model, reading), model.expectation(with_target=True), notes
        )
    return _aligned(model, table, (model.target.name,), notes)


def _reading(model: TableModel, reading: ReadingOptions) -> ReadingOptions:
    return replace(reading, missing=model.schema.missing) if reading.missing == MISSING else reading


def _aligned(model: TableModel, table: Table, also: tuple[str, ...], notes: Notes) -> Table:
    aligned = model.schema.align(table, also)
    if not (model.schema.is_sparse or (model.schema.header and table.header)):
        notes.say("Columns are matched to those of the training file by position.")
    return aligned
