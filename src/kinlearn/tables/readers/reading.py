"""From a file of any format to tables."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from kinlearn.data.arrays import Indices
from kinlearn.tables.cells import TEXT, Cells, from_texts
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers import delimited, libsvm
from kinlearn.tables.readers.decoding import TextFile, find_encoding
from kinlearn.tables.readers.extra_rows import without_extra_rows
from kinlearn.tables.readers.formats import binary_format
from kinlearn.tables.readers.layout import Body, find_body
from kinlearn.tables.readers.notation import has_commas, learn_notation
from kinlearn.tables.readers.object_cells import from_objects
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.table import CHUNK_CELLS, CHUNK_ROWS, Notation, Record, Table


def read_table(path: Path, options: ReadingOptions, expected: Expectation, notes: Notes) -> Table:
    """Return the whole of a file, without the rows that are not data."""
    table = Table.joined(list(_noted_chunks(path, options, expected, notes)))
    if not options.all_rows and table.sparse is None:
        table = without_extra_rows(table, notes)
    notes.flush()
    if not len(table):
        raise ValueError(f"{path} has no rows of data.")
    return table


def read_chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    """Yield every row of a file, in tables of bounded size. The caller flushes the notes.

    The last row may be the first to prove the notation, so a long file is read twice.
    """
    options = replace(options, all_rows=True)
    first_pass = _noted_chunks(path, options, expected, notes)
    start = list(islice(first_pass, 2))
    later = deque(first_pass, maxlen=1)
    notation = (later or start)[-1].notation
    for chunk in _chunks(path, options, expected, Notes()) if later else start:
        for rows in np.array_split(np.arange(len(chunk)), -(-len(chunk) // CHUNK_ROWS)):
            yield replace(chunk if len(rows) == len(chunk) else chunk[rows], notation=notation)


def _noted_chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    """Yield each chunk with the notation that the file has shown so far."""
    known = None
    for chunk in _chunks(path, options, expected, notes):
        known = known or replace(
            chunk.notation,
            decimal=options.decimal or chunk.notation.decimal,
            day_first=options.day_first,
            decimal_is_given=options.decimal is not None,
            order_is_given=options.day_first is not None,
        )
        known = learn_notation(known, chunk.columns.values(), notes)
        if chunk.notation.usual_decimal is None:
            known = replace(known, usual_decimal=None)
        yield replace(chunk, notation=known)
    if known is None:
        raise ValueError(f"{path} has no rows of data.")


def _chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    is_delimited = options.delimiter or path.suffix.lower() in (".csv", ".tsv")
    kind = binary_format(path) or ("csv" if is_delimited else None)
    kind = options.format or kind
    if kind == "parquet":
        from kinlearn.tables.readers import parquet  # Slow to import, as is the workbook reader.

        return parquet.read_chunks(path, options)
    if kind == "xlsx":
        return _workbook_chunks(path, options, expected, notes)
    file = TextFile(path, options.encoding or find_encoding(path, notes), options.skip_rows or 0)
    if kind is None and libsvm.is_libsvm(file.head(20), expected=expected.sparse):
        notes.say("The file is in LIBSVM format (--format overrides).")
        kind = "libsvm"
    if kind == "libsvm":
        return libsvm.read_chunks(file, options)
    return _delimited_chunks(file, options, expected, notes)


def _workbook_chunks(
    path: Path, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    from kinlearn.tables.readers import workbook

    records = workbook.read_records(path, options.sheet, expected, notes)
    body = find_body(records, options, expected, notes, pad=True)
    rows = body.rows(chain(body.first_records, records), notes)
    while batch := list(islice(rows, _chunk_rows(body))):
        lines, fields = _transposed(batch)
        columns = map(from_objects, body.names, fields, [options.missing] * len(fields))
        yield _table(body, lines, columns, options)


def _delimited_chunks(
    file: TextFile, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    delimiter = delimited.find_delimiter(file, options, expected, notes)
    source = delimited.DelimitedRows(file, delimiter, options.quotes, notes)
    body = find_body(source.records, options, expected, notes)
    for lines, columns in _blocks(source, body, options, notes):
        chunk = _table(body, lines, columns, options)
        # Semicolons divide fields where commas are decimal marks, so they leave 1.234 open.
        is_open = delimiter == ";" or (delimiter != "," and has_commas(chunk))
        yield replace(chunk, notation=Notation()) if is_open else chunk


def _blocks(
    source: delimited.DelimitedRows, body: Body, options: ReadingOptions, notes: Notes
) -> Iterator[tuple[Indices, list[Cells]]]:
    """Yield line numbers and columns, going row by row only where the lines are not plain."""
    count, width = _chunk_rows(body), len(body.names)
    rows = body.rows(chain(body.first_records, source.records), notes)
    batch = list(islice(rows, len(body.first_records) + 1))
    while batch:
        lines, fields = _transposed(batch)
        yield lines, [from_texts(pa.array(texts, TEXT), options.missing) for texts in fields]
        while block := source.take_plain(width, options.missing):
            yield block
        batch = list(islice(rows, count))


def _chunk_rows(body: Body) -> int:
    return min(CHUNK_CELLS // len(body.names) + 1, CHUNK_ROWS)


def _transposed(records: list[Record]) -> tuple[Indices, list[tuple[object, ...]]]:
    lines, rows = zip(*records, strict=True)
    return np.array(lines), list(zip(*rows, strict=True))


def _table(body: Body, lines: Indices, columns: Iterable[Cells], options: ReadingOptions) -> Table:
    named = dict(zip(body.names, columns, strict=True))
    return Table(named, lines, body.header, Notation(usual_decimal="."), options.missing)
