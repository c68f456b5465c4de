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
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions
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
        files.check_predictions_output(output, model_path, data)
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes, n_rows = load_model(model_path, device), Notes(remarks.append), 0
    _check(model, wanted)
    schema = model.best_estimator_.schema
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        for chunk in aligned_chunks(schema, model.target_.name, data, reading, notes):
            columns = _columns(model, schema.features.encode(chunk, notes), wanted)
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
    if wanted.threshold is not None and len(labels) != 2:
        raise ValueError(
            f"--threshold needs two classes, and this model has {len(labels) or 'none'}."
        )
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


def _numbers(values: Floats) -> list[str]:
    return list(map(repr, values.tolist()))


def _of_classes(
    model: AutoModel, labels: list[str], X: Data, wanted: Wanted
) -> dict[str, list[str]]:
    best, shares = model.best_estimator_, None
    if wanted.probabilities or wanted.threshold is not None:
        shares = among(model.classes_, best.classes_, best.probabilities_scaled(X), 0)
    if shares is not None and wanted.threshold is not None:
        codes = 1 * (shares[:, 1] >= wanted.threshold)
    else:
        codes = np.asarray(np.searchsorted(model.classes_, best.predict_scaled(X)))
    fields = list(map(as_field, labels))
    columns = {"prediction": [fields[code] for code in codes.tolist()]}
    if shares is not None and wanted.probabilities:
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
