"""`kinlearn predict`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinlearn.auto.base import AutoModel
from kinlearn.auto.family import family_of
from kinlearn.auto.terms import linear_terms
from kinlearn.cli import files, terminal
from kinlearn.cli.applying import aligned_chunks, load_model
from kinlearn.cli.csv_fields import as_field, as_later_field
from kinlearn.data.arrays import Data, Floats
from kinlearn.persistence.atomic import replacing
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import Notes, counted, quoted
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import Column
from kinlearn.tuning.answers import among

# Every training row can tie, so explanations are found a few rows at a time, and cut short.
_EXPLAINED_AT_ONCE = 100
_MOST_LINES_LISTED = 1_000
_SIMILAR_ROWS = _LARGEST_TERMS = 5


@dataclass(frozen=True)
class Wanted:
    """The options that decide what is written for each row."""

    probabilities: bool
    threshold: float | None
    keep: tuple[str, ...]
    interval: float | None
    explain: bool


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
    schema, n_rows = model.best_estimator_.schema, 0
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        for chunk, kept in aligned_chunks(model, data, wanted.keep, reading, notes):
            columns = _after(kept, _columns(model, schema.features.encode(chunk, notes), wanted))
            rows: list[Sequence[str]] = list(zip(*columns.values(), strict=True))
            lines = map(",".join, [list(columns), *rows] if n_rows == 0 else rows)
            if file.isatty():
                lines = map(terminal.inert, lines)
            file.write("".join(f"{line}\n" for line in lines).encode())
            file.flush()
            n_rows += len(chunk)
    notes.flush()
    terminal.remark(*remarks)
    if output:
        terminal.remark(f"Wrote {counted(n_rows, 'prediction')} to {output}.")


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
