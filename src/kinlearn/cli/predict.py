"""`kinlearn predict`."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.auto.base import AutoModel
from kinlearn.auto.family import family_of
from kinlearn.auto.model import ScaledModel
from kinlearn.auto.terms import linear_terms
from kinlearn.cli import files, terminal
from kinlearn.cli.applying import encoded_chunks, load_model
from kinlearn.cli.csv_fields import as_field, as_later_field
from kinlearn.data.arrays import Data, Floats
from kinlearn.persistence.atomic import is_stream, replacing
from kinlearn.reasons.shapley import rows_at_once
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import Notes, counted, quoted
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import Column, Table
from kinlearn.tuning.answers import among

# Every training row can tie, so explanations are found a few rows at a time, and cut short.
_EXPLAINED_AT_ONCE = 100
_MOST_LINES_LISTED = 1_000
_SIMILAR_ROWS = _LARGEST_TERMS = 5

# Longer output waits in a temporary file.
_MOST_BYTES_HELD = 1_000_000


@dataclass(frozen=True)
class Wanted:
    """The options that decide what is written for each row."""

    probabilities: bool
    threshold: float | None
    keep: tuple[str, ...]
    interval: float | None
    reasons: int | None
    explain: bool
    force: bool


def run(
    model_path: Path,
    data: Path,
    output: Path | None,
    wanted: Wanted,
    reading: ReadingOptions,
    device: str | None,
) -> None:
    """Write predictions chunk by chunk, so that memory does not grow with the file."""
    output = None if output == files.DASH else output
    if output:
        files.check_predictions_output(output, model_path, data, len(wanted.keep))
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes = load_model(model_path, device, wanted.threshold), Notes(remarks.append)
    _check(model, wanted)
    best, n_rows = model.best_estimator_, 0
    guard = best.guard()
    with _destination(output, held_back=not wanted.force) as (file, is_terminal):
        for chunk, encoded, kept in encoded_chunks(model, data, wanted.keep, reading, notes):
            guard.add(encoded)
            columns = _columns(model, encoded, wanted)
            if wanted.reasons:
                columns |= _reasons(best, encoded, chunk, wanted.reasons)
            columns = _after(kept, columns)
            rows: list[Sequence[str]] = list(zip(*columns.values(), strict=True))
            lines = map(",".join, [list(columns), *rows] if n_rows == 0 else rows)
            if is_terminal:
                lines = map(terminal.inert, lines)
            file.write("".join(f"{line}\n" for line in lines).encode())
            file.flush()
            n_rows += len(chunk)
        alarms = guard.alarms()
        if (far := [alarm.text for alarm in alarms if alarm.is_far]) and not wanted.force:
            raise ValueError(
                f"{' '.join(far)} Nothing was written. To predict anyway, give --force."
            )
    notes.flush()
    terminal.remark(*remarks, *(f"Warning: {alarm.text}" for alarm in alarms))
    if output:
        terminal.remark(f"Wrote {counted(n_rows, 'prediction')} to {output}.")


@contextmanager
def _destination(output: Path | None, *, held_back: bool) -> Iterator[tuple[IO[bytes], bool]]:
    """Yield a file to write to, and whether that is for a terminal.

    What a stream has been given cannot be taken back, so it can be `held_back` until the end.
    """
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        if not held_back or (output and not is_stream(output)):
            yield file, file.isatty()
            return
        with SpooledTemporaryFile(_MOST_BYTES_HELD) as draft:
            yield draft, file.isatty()
            draft.seek(0)
            shutil.copyfileobj(draft, file)
            file.flush()


def _check(model: AutoModel, wanted: Wanted) -> None:
    labels = model.target_.labels if isinstance(model.target_, Classes) else []
    if wanted.probabilities and not labels:
        raise ValueError("--probabilities needs classes, and this is a regression model.")
    if wanted.interval is not None and labels:
        raise ValueError("--interval is for a regression. For classes, give --probabilities.")
    best = model.best_estimator_
    needs_more = family_of(best.estimator_).explains_by != "votes"
    if wanted.explain and needs_more and best.importances_ is None:
        raise ValueError(
            "kinlearn 0.1 saved this model without what --explain needs. Train it again."
        )


def _columns(model: AutoModel, encoded: Data, wanted: Wanted) -> dict[str, list[str]]:
    """Return the fields under each heading."""
    best = model.best_estimator_
    X = best.view_.mapped(encoded)
    if isinstance(model.target_, Classes):
        columns = _of_classes(model, model.target_.labels, X, wanted)
    else:
        columns = {"prediction": _numbers(best.predict_scaled(X))}
    if wanted.interval is not None:
        lower, upper = model.explained("out-of-fold errors").bounds(encoded, wanted.interval).T
        columns |= {"lower": _numbers(lower), "upper": _numbers(upper)}
    if wanted.explain:
        explains_by = family_of(best.estimator_).explains_by
        if explains_by == "votes":
            columns["training_lines"] = list(_voters(model, X))
        elif explains_by == "rows":
            lines = model.lines_[model.similar_places(X, _SIMILAR_ROWS)[1]].tolist()
            columns["training_lines"] = [" ".join(map(str, own)) for own in lines]
        else:
            columns["largest_terms"] = list(_largest_terms(model, X))
    return columns


def _after(kept: list[Column], columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """Put the columns that were kept in front."""
    fields = {}
    for column in kept:
        if (heading := as_later_field(column.name)) in columns:
            raise ValueError(f"The output has a {quoted(column.name)} of its own. Rename it.")
        texts, codes = column.cells.distinct
        safe = list(map(as_later_field, texts))
        fields[heading] = [safe[code] for code in codes.tolist()]
    return fields | columns


def _numbers(values: Floats) -> list[str]:
    return list(map(repr, values.tolist()))


def _of_classes(
    model: AutoModel, labels: list[str], X: Data, wanted: Wanted
) -> dict[str, list[str]]:
    best = model.best_estimator_
    codes = np.asarray(np.searchsorted(model.classes_, best.predict_scaled(X)))
    fields = list(map(as_later_field if wanted.keep else as_field, labels))
    columns = {"prediction": [fields[code] for code in codes.tolist()]}
    if wanted.probabilities:
        shares = among(model.classes_, best.classes_, best.probabilities_scaled(X), 0)
        headings = (as_later_field(f"probability_{label}") for label in labels)
        columns |= dict(zip(headings, map(_numbers, shares.T), strict=True))
    return columns


def _reasons(best: ScaledModel, encoded: Data, chunk: Table, count: int) -> dict[str, list[str]]:
    """A row that fewer columns moved has empty fields."""
    rows, n_columns = [], len(best.schema.inputs)
    for part in gen_batches(len(chunk), rows_at_once(n_columns)):
        explanation = best.explanation(encoded[part], chunk[np.arange(part.start, part.stop)])
        rows += [
            explanation.top(row, count) + [""] * count for row in range(part.stop - part.start)
        ]
    return {f"reason_{n + 1}": [as_later_field(row[n]) for row in rows] for n in range(count)}


def _voters(model: AutoModel, X: Data) -> Iterator[str]:
    """Yield, for each row, the lines of the training rows that voted, weightiest first."""
    for start in range(0, X.shape[0], _EXPLAINED_AT_ONCE):
        shares = model.best_estimator_.estimator_.neighbor_weights(
            X[start : start + _EXPLAINED_AT_ONCE]
        )
        for first, last in pairwise(shares.indptr):
            weights, lines = shares.data[first:last], model.lines_[shares.indices[first:last]]
            lines = lines[np.lexsort((lines, -weights))][: np.count_nonzero(weights)]
            rest = len(lines) - _MOST_LINES_LISTED
            yield " ".join(map(str, lines[:_MOST_LINES_LISTED])) + f" and {rest} more" * (rest > 0)


def _largest_terms(model: AutoModel, X: Data) -> Iterator[str]:
    """Yield, for each row, the columns that move a linear model's score most, and by how much."""
    names = model.best_estimator_.schema.inputs
    for start in range(0, X.shape[0], _EXPLAINED_AT_ONCE):
        for terms in linear_terms(model.best_estimator_, X[start : start + _EXPLAINED_AT_ONCE]):
            largest = np.argsort(-np.abs(terms), kind="stable")[:_LARGEST_TERMS]
            parts = (f"{names[place]} {terms[place]:+.3g}" for place in largest if terms[place])
            yield as_later_field(" | ".join(parts))
