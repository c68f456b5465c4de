"""Reading LIBSVM format: a label, then index:value for each column that is not zero."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse
from sklearn.datasets import load_svmlight_file

from kinlearn.data.arrays import Data
from kinlearn.tables.notes import quoted
from kinlearn.tables.numbers import LARGEST
from kinlearn.tables.readers.object_cells import from_objects
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import CHUNK_CELLS, CHUNK_ROWS, Notation, Record, Table

LARGEST_INDEX = 100_000_000
LABEL, QUERY = "label", "qid"

_PAIR = r"\d+:[-+.\deE]+"
_ROW = re.compile(rf"\s*([^\s,;:]+\s+)?(qid:\d+\s+)?{_PAIR}(\s+{_PAIR}\s|(\s+{_PAIR})?\s*(#|$))")
_TIMES = re.compile(r"\s*(\S+\s+)?([0-2]?\d:[0-5]\d\s*){1,2}")
_QUERY = re.compile(r"\s*qid:(\S+)")


def is_libsvm(lines: Iterable[str], *, expected: bool) -> bool:
    """Return whether any of these lines starts like a row in LIBSVM format, and not like a time."""
    return any(_ROW.match(line) and (expected or not _TIMES.fullmatch(line)) for line in lines)


def refuse_kernel_matrix(table: Table) -> None:
    """Refuse LIBSVM's precomputed format, in which index 0 numbers the rows of a kernel matrix."""
    matrix = table.sparse
    serials = np.sort(matrix.data[matrix.indices == 0])
    if len(serials) != len(table) or len(table) < 3:
        return
    are_distinct = (serials == np.round(serials)).all() and (np.diff(serials) > 0).all()
    if are_distinct and serials[0] >= 1 and serials[-1] <= max(len(table), matrix.indices.max()):
        raise ValueError(
            "Index 0 numbers the rows, so this is a precomputed kernel matrix. Give the rows' "
            "features, or fit SVC(kernel='precomputed') on the matrix from Python."
        )


def read_chunks(lines: Iterable[str], options: ReadingOptions) -> Iterator[Table]:
    """Yield the rows in chunks. Column j of each matrix is index j, however high the file goes."""
    records: list[Record] = []
    n_pairs = 0
    for line, text in enumerate(lines, start=1):
        content = text.partition("#")[0].strip()
        if not content:
            continue
        first = content.split(maxsplit=1)[0]
        label = "" if ":" in first else first
        if "," in label:
            raise ValueError(
                f"Line {line} has several labels, {quoted(label)}. kinlearn takes one for each row."
            )
        pairs = content[len(label) :]
        query = _QUERY.match(pairs)
        records.append((line, [label, query and query[1], pairs[query.end() if query else 0 :]]))
        n_pairs += content.count(":")
        if n_pairs >= CHUNK_CELLS or len(records) >= CHUNK_ROWS:
            yield _as_table(records, options)
            records, n_pairs = [], 0
    if records:
        yield _as_table(records, options)


def _as_table(records: list[Record], options: ReadingOptions) -> Table:
    columns = {
        name: from_objects(name, [fields[place] for _, fields in records], options.missing)
        for place, name in enumerate((LABEL, QUERY))
    }
    lines = np.array([line for line, _ in records])
    return Table(columns, lines, False, Notation("."), options.missing, _as_matrix(records))


def _as_matrix(records: list[Record]) -> Data:
    text = "".join(f"0 {pairs}\n" for _, (_, _, pairs) in records)
    try:
        matrix = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)[0]
        if matrix.shape[1] > LARGEST_INDEX + 1:
            raise OverflowError
        if not (np.abs(matrix.data) <= LARGEST).all():
            raise ValueError("a value is not a finite number of ordinary size")
    except (ValueError, OverflowError) as error:
        if len(records) > 1:
            # The parser does not say which line it refused, so halve until one is left.
            _as_matrix(records[: len(records) // 2])
            _as_matrix(records[len(records) // 2 :])
        if isinstance(error, OverflowError):
            reason = f"has an index above the limit of {LARGEST_INDEX:,}"
        else:
            reason = f"is not in LIBSVM format: {str(error)[:100].rstrip('.')}"
        raise ValueError(f"Line {records[0][0]} {reason}.") from None
    parts = matrix.data, matrix.indices, matrix.indptr
    return scipy.sparse.csr_array(parts, shape=(len(records), LARGEST_INDEX + 1))
