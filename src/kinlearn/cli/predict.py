"""`kinlearn predict`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinlearn.cli import files, terminal
from kinlearn.cli.applying import aligned_chunks, load_model
from kinlearn.cli.csv_fields import as_field, as_later_field
from kinlearn.data.arrays import Data
from kinlearn.persistence.atomic import replacing
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions

# Every training row can tie, so explanations are found a few rows at a time, and cut short.
_EXPLAINED_AT_ONCE = 100
_MOST_LINES_LISTED = 1_000


def run(
    model_path: Path,
    data: Path,
    output: Path | None,
    probabilities: bool,
    explain: bool,
    reading: ReadingOptions,
) -> None:
    """Write predictions chunk by chunk, so that memory does not grow with the file."""
    output = None if output == files.DASH else output
    if output:
        files.check_predictions_output(output, model_path, data)
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes = load_model(model_path), Notes(remarks.append)
    header, n_rows = _header(model, probabilities, explain), 0
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        for chunk in aligned_chunks(model, data, reading, notes, with_target=False):
            X = model.features.encode(chunk, notes)
            columns = [_predictions(model, X)]
            if probabilities:
                columns += [list(map(repr, shares)) for shares in model.probabilities(X).T.tolist()]
            if explain:
                columns.append(list(_explanations(model, X)))
            rows: list[Sequence[str]] = [*[header] * (n_rows == 0), *zip(*columns, strict=True)]
            lines = map(",".join, rows)
            if file.isatty():
                lines = map(terminal.inert, lines)
            file.write("".join(f"{line}\n" for line in lines).encode())
            file.flush()
            n_rows += len(chunk)
    notes.flush()
    terminal.remark(*remarks)
    if output:
        terminal.remark(f"Wrote {counted(n_rows, 'prediction')} to {output}.")


def _header(model: TableModel, probabilities: bool, explain: bool) -> list[str]:
    header = ["prediction"]
    if probabilities:
        if not isinstance(model.target, Classes):
            raise ValueError("--probabilities needs classes, and this is a regression model.")
        header += [as_later_field(f"probability_{label}") for label in model.target.labels]
    if explain:
        if not hasattr(model.estimator.estimator_, "neighbor_weights"):
            raise ValueError("--explain needs a model trained with --model mutual or --model knn.")
        header.append("training_lines")
    return header


def _predictions(model: TableModel, X: Data) -> list[str]:
    predicted = model.estimator.predict(X).tolist()
    if not isinstance(model.target, Classes):
        return list(map(repr, predicted))
    fields = [as_field(label) for label in model.target.labels]
    return [fields[place] for place in predicted]


def _explanations(model: TableModel, X: Data) -> Iterator[str]:
    """Yield, for each row, the lines of the training rows that voted, weightiest first."""
    rows, neighbors = model.estimator.scaled(X), model.estimator.estimator_
    for start in range(0, rows.shape[0], _EXPLAINED_AT_ONCE):
        shares = neighbors.neighbor_weights(rows[start : start + _EXPLAINED_AT_ONCE])
        for first, last in pairwise(shares.indptr):
            weights, lines = shares.data[first:last], model.lines[shares.indices[first:last]]
            lines = lines[np.lexsort((lines, -weights))][: np.count_nonzero(weights)]
            rest = len(lines) - _MOST_LINES_LISTED
            yield " ".join(map(str, lines[:_MOST_LINES_LISTED])) + f" and {rest} more" * (rest > 0)
