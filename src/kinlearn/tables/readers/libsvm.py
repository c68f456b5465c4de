"""Reading LIBSVM format: a label, then index:value for each column that is not zero."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse
from sklearn.datasets import load_svmlight_file

from kinlearn.data.arrays import Data
from kinlearn.tables.numbers import LARGEST
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import CHUNK_CELLS, CHUNK_ROWS, Notation, Record, Table, as_cells

LARGEST_INDEX = 100_000_000
LABEL = "label"

_PAIR = r"\d+:[-+.\deE]+"
_ROW = re.compile(rf"\s*([^\s,;:]+\s+)?(qid:\d+\s+)?{_PAIR}(\s+{_PAIR}\s|(\s+{_PAIR})?\s*(#|$))")


def is_libsvm(lines: Iterable[str]) -> bool:
    """Return whether any of these lines starts like a row in LIBSVM format."""
    return any(_ROW.match(line) for line in lines)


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
        records.append((line, [label, content[len(label) :]]))
        n_pairs += content.count(":")
        if n_pairs >= CHUNK_CELLS or len(records) >= CHUNK_ROWS:
            yield _as_table(records, options)
            records, n_pairs = [], 0
    if records:
        yield _as_table(records, options)


def _as_table(records: list[Record], options: ReadingOptions) -> Table:
    labels = as_cells((fields[:1] for _, fields in records), options.missing, width=1)
    lines = np.array([line for line, _ in records])
    return Table([LABEL], labels, lines, False, Notation("."), _as_matrix(records))


def _as_matrix(records: list[Record]) -> Data:
    text = "".join(f"0 {pairs}\n" for _, (_, pairs) in records)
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
