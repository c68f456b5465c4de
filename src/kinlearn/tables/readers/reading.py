"""From a file of any format to tables."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kinlearn.tables.cells import Cells, from_texts
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers import libsvm
from kinlearn.tables.readers.decoding import TextFile, find_encoding
from kinlearn.tables.readers.delimited import Dialect, RowsByWidth, find_delimiter
from kinlearn.tables.readers.extra_rows import without_extra_rows
from kinlearn.tables.readers.formats import find_format
from kinlearn.tables.readers.layout import HEAD_ROWS, Body, find_body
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
    kind = find_format(path, options.format) or ("csv" if is_delimited else None)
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
    rows = body.rows(body.records, notes)
    while batch := list(islice(rows, min(CHUNK_CELLS // len(body.names) + 1, CHUNK_ROWS))):
        yield _from_records(body, batch)


def _delimited_chunks(
    file: TextFile, options: ReadingOptions, expected: Expectation, notes: Notes
) -> Iterator[Table]:
    delimiter = find_delimiter(file, options, expected, notes)
    dialect = Dialect.of(file, delimiter, options.quotes, notes)
    # An error's traceback would otherwise keep the file open, and Windows could not delete it.
    with closing(dialect.stretches(file)) as stretches:
        head: list[Record] = []
        for stretch in stretches:
            head += _records(dialect.rows_by_width(*stretch, notes))
            if sum(any(fields) for _, fields in head) >= HEAD_ROWS:
                break
        body = find_body(head, options, expected, notes)
        first = _from_records(body, list(body.rows(body.records, notes)))
        rest = (_split(dialect, body, *stretch, notes) for stretch in stretches)
        for chunk in filter(None, chain([first], rest)):
            # Semicolons divide fields where commas are decimal marks, so they leave 1.234 open.
            is_open = delimiter == ";" or (delimiter != "," and has_commas(chunk))
            yield replace(chunk, notation=Notation()) if is_open else chunk


def _split(dialect: Dialect, body: Body, lines: range, text: str, notes: Notes) -> Table:
    """Return a stretch of text as a table, going row by row only where lines are not rows."""
    width, starts = len(body.names), np.arange(lines.start, lines.stop)
    columns = dialect.columns(text, max(width, body.usual or 0), ("", *body.missing))
    if len(columns[0]) < len(lines) or any(extra.drop_null() for extra in columns[width:]):
        rows = dialect.rows_by_width(lines, text, notes)
        starts, columns = rows.pop(width, (starts[:0], []))
        if (others := list(body.rows(_records(rows), notes))) or not columns:
            return _from_records(body, sorted(others + _records({width: (starts, columns)})))
    elif text.isascii() and " " not in text and ("\t" not in text or dialect.delimiter == "\t"):
        return _table(body, starts, map(Cells, columns[:width]))
    return _table(body, starts, map(from_texts, columns[:width], repeat(body.missing)))


def _records(rows: RowsByWidth) -> list[Record]:
    return sorted(
        (line, fields)
        for lines, columns in rows.values()
        for line, *fields in zip(lines, *(column.to_pylist() for column in columns), strict=True)
    )


def _from_records(body: Body, records: list[Record]) -> Table:
    columns = ([fields[place] for _, fields in records] for place in range(len(body.names)))
    cells = map(from_objects, body.names, columns, repeat(body.missing))
    return _table(body, [line for line, _ in records], cells)


def _table(body: Body, lines: ArrayLike, columns: Iterable[Cells]) -> Table:
    named = dict(zip(body.names, columns, strict=True))
    return Table(named, np.asarray(lines), body.header, Notation(usual_decimal="."), body.missing)
