"""From what a Python caller has, such as a DataFrame or a dict, to a table."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from kinlearn.data.arrays import Floats, Input
from kinlearn.data.inputs import holds_strings
from kinlearn.data.rows import as_dense
from kinlearn.tables.cells import DATE, Cells
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.readers.arrow_cells import from_arrow
from kinlearn.tables.readers.notation import learn_notation
from kinlearn.tables.readers.object_cells import from_objects
from kinlearn.tables.readers.options import MISSING
from kinlearn.tables.table import Column, Notation, Table, distinct_names

_FROM_PYTHON = Notation(usual_decimal=".", is_file=False)


def is_table(X: Input) -> bool:
    """Tell whether `X` has columns with names: a DataFrame, or rows given as dicts."""
    is_records = isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    is_dict = isinstance(X, Mapping) and not sparse.issparse(X)
    return is_records or is_dict or isinstance(X, Table) or hasattr(X, "columns")


def as_table(
    X: Input, missing: tuple[str, ...] = MISSING, wanted: Collection[str] | None = None
) -> Table:
    """Return the table that the same data would give in a file.

    If all the `wanted` columns are there, others are not read. If not, the index of a pandas frame
    is read too, since Parquet stores that as columns.
    """
    if isinstance(X, Table):
        return X
    if hasattr(X, "columns"):
        labels, parts = _from_frame(X, missing, wanted)
    elif is_table(X):
        labels, parts = _from_dicts([X] if isinstance(X, Mapping) else X, missing, wanted)
    else:
        labels, parts = _from_array(X, missing)
    if not parts or not len(parts[0][1]):
        named = f" under {quoted(parts[0][0])}" if parts else ""
        raise ValueError(
            f"X has no {'rows' if parts else 'columns'}{named}: at least one is required."
        )
    header = labels != list(range(len(labels)))
    names = distinct_names([name if header else "" for name, _ in parts])
    columns = dict(zip(names, (cells for _, cells in parts), strict=True))
    table = Table(columns, np.arange(len(parts[0][1])), header, _FROM_PYTHON, missing)
    # Of one row, only a number or a date would prove anything, and words are far commoner.
    if len(table) == 1 and not any(_starts_with_digit(cells) for cells in columns.values()):
        return table
    return replace(table, notation=learn_notation(_FROM_PYTHON, table, Notes()))


def as_column(name: str, values: Input) -> Column:
    """Return a flat array, a list or a series as a column."""
    if np.ndim(values) != 1:
        values = column_or_1d(values)
    cells = _parts(name, values, MISSING)[0][1]
    table = Table({name: cells}, np.arange(len(cells)), True, _FROM_PYTHON, MISSING)
    return replace(table, notation=learn_notation(_FROM_PYTHON, table, Notes())).column(name)


def date_index(X: Input) -> Floats | None:
    """Return the index of a pandas frame in days, if it holds dates."""
    levels = (_parts(name, level, ())[0][1] for name, level in _index_levels(X))
    return next((np.asarray(cells.values) for cells in levels if cells.unit == DATE), None)


def _starts_with_digit(cells: Cells) -> bool:
    return cells.texts is not None and any(map(str.isdigit, (cells.texts[0].as_py() or "")[:3]))


def _from_frame(
    frame: Input, missing: tuple[str, ...], wanted: Collection[str] | None
) -> tuple[list[Any], list[tuple[str, Cells]]]:
    labels = list(getattr(frame, "column_names", None) or frame.columns)
    if repeated := [label for label, n in Counter(map(str, labels)).items() if n > 1]:
        raise ValueError(f"The DataFrame has more than one column named {quoted(repeated[0])}.")
    columns = nw.from_native(frame, eager_only=True).iter_columns()
    named = [
        (str(label), column.to_native()) for label, column in zip(labels, columns, strict=True)
    ]
    if wanted and set(wanted) <= set(labels):
        named = [column for column in named if column[0] in wanted]
    elif wanted and labels != list(range(len(labels))):
        named += [level for level in _index_levels(frame) if level[0] not in labels]
    return labels, [part for name, values in named for part in _parts(name, values, missing)]


def _index_levels(frame: Input) -> Iterator[tuple[str, Any]]:
    index = getattr(frame, "index", None)
    if hasattr(index, "get_level_values") and (index.name or not hasattr(index, "step")):  # type: ignore[union-attr]
        for level, name in enumerate(index.names):  # type: ignore[union-attr]
            label = f"__index_level_{level}__" if name is None else str(name)
            yield label, index.get_level_values(level)  # type: ignore[union-attr]


def _parts(name: str, values: Any, missing: tuple[str, ...]) -> list[tuple[str, Cells]]:
    """Return one column of a frame as typed columns."""
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise ValueError(f"Complex data not supported, in column {quoted(name)}.")
    if hasattr(values, "sparse"):
        values = values.sparse.to_dense()
    elif hasattr(values, "cat") and str(
        getattr(values.dtype, "categories", np.empty(0)).dtype
    ).startswith(("interval", "period")):
        values = values.cat.rename_categories(str)
    elif hasattr(values, "to_timestamp") and str(values.dtype).startswith("period"):
        values = getattr(values, "dt", values).to_timestamp()
    # Arrow would make one type of a mixture, such as True and 2, and has no type for some others.
    holds_objects = str(getattr(values, "dtype", "object")).lower() == "object"
    if holds_objects and not isinstance(values, pa.ChunkedArray):
        values = list(values)
        if not any(isinstance(item, list | tuple | dict | np.ndarray | bytes) for item in values):
            return [(name, from_objects(name, values, missing))]
    try:
        own = values.to_arrow() if hasattr(values, "to_arrow") else values
        array = (
            own if isinstance(own, pa.ChunkedArray | pa.Array) else pa.array(own, from_pandas=True)
        )
    except (pa.ArrowException, TypeError, OverflowError):
        return [(name, from_objects(name, list(values), missing))]
    return list(from_arrow(name, array, missing))


def _from_dicts(
    rows: Sequence[Mapping[Any, Any]], missing: tuple[str, ...], wanted: Collection[str] | None
) -> tuple[list[Any], list[tuple[str, Cells]]]:
    if not all(isinstance(row, Mapping) for row in rows):
        raise ValueError("X mixes dicts with other things. Give a dict for each row.")
    labels = list(dict.fromkeys(label for row in rows for label in row))
    parts = []
    for label in wanted if wanted and set(wanted) <= set(labels) else labels:
        values = [row.get(label) for row in rows]
        if any(isinstance(item, list | tuple | dict | np.ndarray) for item in values):
            parts += _parts(str(label), values, missing)
        else:
            parts.append((str(label), from_objects(str(label), values, missing)))
    return labels, parts


def _from_array(X: Input, missing: tuple[str, ...]) -> tuple[list[Any], list[tuple[str, Cells]]]:
    if holds_strings(X):
        return [0], [
            ("", from_objects("column 1", np.asarray(X, object).ravel().tolist(), missing))
        ]
    values = check_array(
        X, accept_sparse=True, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X"
    )
    columns = as_dense(values).T
    return list(range(len(columns))), [("", Cells(None, column)) for column in columns]


def from_sparse(X: Input, first_index: int) -> Table:
    """Return a matrix as the table that a LIBSVM file gives."""
    matrix = sparse.csr_array(X, dtype=np.float64)
    n_rows, width = matrix.shape
    parts = matrix.data, matrix.indices + first_index, matrix.indptr
    shifted = sparse.csr_array(parts, shape=(n_rows, width + first_index))
    return Table({}, np.arange(n_rows), False, _FROM_PYTHON, MISSING, shifted)
