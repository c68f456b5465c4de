"""From a file of any format to tables."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import scipy.sparse

from kinlearn.data.arrays import Input
from kinlearn.tables.dates import day_first_shown
from kinlearn.tables.notes import Notes
from kinlearn.tables.numbers import decimal_shown
from kinlearn.tables.readers import delimited, libsvm
from kinlearn.tables.readers.decoding import TextFile, find_encoding
from kinlearn.tables.readers.layout import Body, find_body
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.table import CHUNK_CELLS, CHUNK_ROWS, Notation, Table, as_cells, distinct_names

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Excel workbook. Save it as plain xlsx or as CSV.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
}


def read_table(path: Path, options: ReadingOptions, expected: Expectation, notes: Notes) -> Table:
    """Return the whole of a file."""
    chunks = list(read_chunks(path, options, expected, notes))
    notes.flush()
    last = chunks[-1]
    return replace(
        last,
        cells=np.concatenate([chunk.cells for chunk in chunks]),
        lines=np.concatenate([chunk.lines for chunk in chunks]),
        sparse=None if last.sparse is None else scipy.sparse.vstack([c.sparse for c in chunks]),
    )


def from_frame(frame: Input, missing: Collection[str]) -> Table:
    """Return a DataFrame, of pandas or of Polars, as the table that its file would give."""
    labels = list(frame.columns)
    if not labels or len(set(labels)) < len(labels):
        raise ValueError("The DataFrame must have columns, each with a name of its own.")
    columns = [list(map(_as_text, frame[label].to_list())) for label in labels]
    cells = as_cells(zip(*columns, strict=True), missing, len(labels))
    notation = _learn_notation(Notation("."), "\n".join(cells.ravel().tolist()), Notes())
    header = labels != list(range(len(labels)))
    names = distinct_names([str(label) if header else "" for label in labels])
    return Table(names, cells, np.arange(1, len(cells) + 1), header, notation)


def _as_text(value: object) -> str:
    is_gap = not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>")
    return "" if is_gap else str(value)


def read_chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    """Yield a file as one or more tables of bounded size. The caller flushes the notes."""
    chunk = None
    for chunk in _chunks(path, options, expected, notes):
        yield chunk
    if chunk is None:
        raise ValueError(f"{path} has no rows of data.")


def _chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    kind = _format_by_signature(path, options)
    if kind == "parquet":
        from kinlearn.tables.readers import parquet  # Slow to import, as is the workbook reader.

        records = parquet.read_records(path)
        body = Body(distinct_names(next(records)[1]), True, records)
        return _in_chunks(body, options, notes, decimal=".")
    if kind == "xlsx":
        from kinlearn.tables.readers import workbook

        records = workbook.read_records(path, options.sheet, expected, notes)
        body = find_body(records, options, expected, notes, pad=True)
        return _in_chunks(body, options, notes, decimal=".")

    file = TextFile(path, options.encoding or find_encoding(path, notes), options.skip_rows or 0)
    if kind is None and libsvm.is_libsvm(file.head(20)):
        notes.say("The file is in LIBSVM format (--format overrides).")
        kind = "libsvm"
    if kind == "libsvm":
        return libsvm.read_chunks(file, options)
    delimiter = delimited.find_delimiter(file, options, expected, notes)
    records = delimited.read_records(file, delimiter, options.quotes, notes)
    body = find_body(records, options, expected, notes)
    return _in_chunks(body, options, notes, delimiter=delimiter)


def _format_by_signature(path: Path, options: ReadingOptions) -> str | None:
    """Return the format, or `None` for text that may be delimited or LIBSVM."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a pipe, not a file.")
    with path.open("rb") as file:
        start = file.read(4)
    if not start:
        raise ValueError(f"{path} is empty.")
    for signature, reason in _UNREADABLE.items():
        if start.startswith(signature):
            raise ValueError(f"{path} {reason}")
    is_delimited = options.delimiter or path.suffix.lower() in (".csv", ".tsv")
    return options.format or _SIGNATURES.get(start) or ("csv" if is_delimited else None)


def _in_chunks(
    body: Body,
    options: ReadingOptions,
    notes: Notes,
    *,
    delimiter: str = ",",
    decimal: str | None = None,
) -> Iterator[Table]:
    """Yield the rows as tables. `decimal` is the mark of a format that stores numbers as such."""
    width = len(body.names)
    shown = Notation(
        options.decimal or decimal,
        options.day_first,
        decimal_is_given=options.decimal is not None,
        order_is_given=options.day_first is not None,
    )
    while records := list(islice(body.records, min(CHUNK_CELLS // width + 1, CHUNK_ROWS))):
        cells = as_cells((fields for _, fields in records), options.missing, width)
        text = "\n".join(cells.ravel().tolist())
        shown = _learn_notation(shown, text, notes)
        # Semicolons divide fields where commas are decimal marks, so they leave 1.234 open.
        usual = "." if delimiter == "," or (delimiter != ";" and "," not in text) else None
        notation = replace(shown, decimal=shown.decimal or usual)
        lines = np.array([line for line, _ in records])
        yield Table(body.names, cells, lines, body.header, notation)


def _learn_notation(known: Notation, text: str, notes: Notes) -> Notation:
    """Add to what is known of a file's notation whatever these cells, one a line, prove."""
    decimal, day_first = known.decimal, known.day_first
    if decimal is None and (decimal := decimal_shown(text)) == ",":
        notes.say("Numbers have decimal commas (--decimal overrides).")
    if day_first is None and (day_first := day_first_shown(text)) is not None:
        first, other = ("day", "month") if day_first else ("month", "day")
        notes.say(f"Dates start with the {first} (--{other}-first overrides).")
    return replace(known, decimal=decimal, day_first=day_first)
