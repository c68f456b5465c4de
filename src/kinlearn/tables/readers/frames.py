"""From what a Python caller has, such as a DataFrame or a dict, to a table."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sized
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
    """Tell whether `X` has columns with names: a DataFrame, dicts, or a structured array."""
    is_records = isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    is_dict = isinstance(X, Mapping) and not sparse.issparse(X)
    is_structured = isinstance(X, np.ndarray) and X.dtype.names is not None
    # To ask a lazy frame for its columns would start work on it.
    is_frame = hasattr(type(X), "columns") or hasattr(X, "columns")
    return is_records or is_dict or is_structured or is_frame or isinstance(X, Table)


def as_table(
    X: Input, missing: tuple[str, ...] = MISSING, wanted: Collection[str] | None = None
) -> Table:
    """Return the table that the same data would give in a file.

    If all the `wanted` columns are there, others are not read. If not, the index of a pandas frame
    is read too, since Parquet stores that as columns.
    """
    if isinstance(X, Table):
        return X
    header = False
    if is_table(X):
        labels, given = _labelled_columns(X, wanted or ())
        if repeated := [label for label, n in Counter(map(str, labels)).items() if n > 1]:
            raise ValueError(f"X has more than one column named {quoted(repeated[0])}.")
        header = labels != list(range(len(labels)))
        found = dict(zip(map(str, labels), given, strict=True))
        if wanted and set(wanted) <= set(found):
            found, header = {name: found[name] for name in wanted}, True
        elif wanted and header:
            found |= {name: level for name, level in _index_levels(X) if name not in found}
        parts = [part for name in found for part in _parts(name, found[name], missing)]
    else:
        parts = _from_array(X, missing)
    if not parts or not len(parts[0][1]):
        lacking = f"rows under {quoted(parts[0][0])}" if parts else "columns"
        raise ValueError(f"X has no {lacking}: at least one is required.")
    names = distinct_names([name for name, _ in parts])
    columns = dict(zip(names, (cells for _, cells in parts), strict=True))
    table = Table(columns, np.arange(len(parts[0][1])), header, _FROM_PYTHON, missing)
    # Of one row, only a number or a date would prove anything, and words are far commoner.
    worded = (cells for cells in columns.values() if cells.texts is not None)
    telling = [cells for cells in worded if len(cells) > 1 or re.search(r"\d", cells.text_at(0))]
    return replace(table, notation=learn_notation(_FROM_PYTHON, telling, Notes()))


def as_column(name: str, values: Input) -> Column:
    """Return a flat array, a list or a series as a column."""
    return as_table({name: values if np.ndim(values) == 1 else column_or_1d(values)}).column(name)


def date_index(X: Input) -> Floats | None:
    """Return the index of a pandas frame in days, if it holds dates."""
    levels = (_parts(name, level, ())[0][1] for name, level in _index_levels(X))
    return next((np.asarray(cells.values) for cells in levels if cells.unit == DATE), None)


def _labelled_columns(X: Input, wanted: Collection[str]) -> tuple[list[Any], list[Any]]:
    """Return the labels of a table's columns, and the values of each as the table holds them."""
    if isinstance(X, np.ndarray):
        return list(X.dtype.names or ()), [X[name] for name in X.dtype.names or ()]
    if isinstance(X, Mapping) and _holds_columns(X, wanted):
        if len({len(values) for values in X.values()}) > 1:
            raise ValueError("X is a dict of columns, but they are not all of one length.")
        indexes = [values.index for values in X.values() if hasattr(values, "iloc")]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise ValueError("The Series in X differ in their index. Join them in a DataFrame.")
        return list(X), list(X.values())
    if isinstance(X, Mapping | list | tuple):
        rows = [X] if isinstance(X, Mapping) else X
        if not all(isinstance(row, Mapping) for row in rows):
            raise ValueError("X mixes dicts with other things. Give a dict for each row.")
        labels = list(dict.fromkeys(label for row in rows for label in row))
        return labels, [[row.get(label) for row in rows] for label in labels]
    if nw.dependencies.is_pandas_dataframe(X):
        return list(X.columns), [values for _, values in X.items()]
    if isinstance(X, pa.Table | pa.RecordBatch):
        return X.column_names, X.columns
    frame = nw.from_native(X)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame.columns, [column.to_native() for column in frame.iter_columns()]


def _holds_columns(X: Mapping[Any, Any], wanted: Collection[str]) -> bool:
    """Tell a dict of columns from one row, even a row that holds only an embedding."""
    are_lists = (isinstance(v, Sized) and not isinstance(v, str | bytes | dict) for v in X.values())
    spread = (values for label, values in X.items() if f"{label}[1]" in wanted)
    return all(are_lists) and all(isinstance(next(iter(v), ()), Sized | None) for v in spread)


def _index_levels(frame: Input) -> Iterator[tuple[str, Any]]:
    index = getattr(frame, "index", None)
    if hasattr(index, "get_level_values") and (index.name or not hasattr(index, "step")):  # type: ignore[union-attr]
        for level, name in enumerate(index.names):  # type: ignore[union-attr]
            label = f"__index_level_{level}__" if name is None else str(name)
            yield label, index.get_level_values(level)  # type: ignore[union-attr]


def _parts(name: str, values: Any, missing: tuple[str, ...]) -> list[tuple[str, Cells]]:
    """Return one column of a frame as typed columns."""
    dtype = getattr(values, "dtype", "object")
    categories = getattr(dtype, "categories", None)
    if getattr(dtype, "kind", "") == "c":
        raise ValueError(f"Complex data not supported, in column {quoted(name)}.")
    if hasattr(values, "sparse"):
        values = values.sparse.to_dense()
    elif str(getattr(categories, "dtype", "")).startswith(("interval", "period")):
        values = getattr(values, "cat", values).rename_categories(str)
    elif hasattr(values, "to_timestamp") and str(dtype).startswith("period"):
        values = getattr(values, "dt", values).to_timestamp()
    # Arrow would make one type of a mixture, such as True and 2, and has no type for some others.
    holds_objects = str(dtype).lower() == "object" or getattr(values, "ndim", 1) == 2
    if holds_objects and not isinstance(values, pa.Array | pa.ChunkedArray):
        values = list(values)
        if not any(isinstance(item, list | tuple | dict | np.ndarray | bytes) for item in values):
            return [(name, from_objects(name, values, missing))]
    try:
        own = values.to_arrow() if hasattr(values, "to_arrow") else values
        is_arrow = isinstance(own, pa.ChunkedArray | pa.Array)
        array = own if is_arrow else pa.array(own, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        return [(name, from_objects(name, list(values), missing))]
    return list(from_arrow(name, array, missing))


def _from_array(X: Input, missing: tuple[str, ...]) -> list[tuple[str, Cells]]:
    if holds_strings(X):
        return [("", from_objects("column 1", np.asarray(X, object).ravel().tolist(), missing))]
    values = check_array(
        X, accept_sparse=True, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X"
    )
    return [("", Cells(None, column)) for column in as_dense(values).T]


def from_sparse(X: Input, first_index: int) -> Table:
    """Return a matrix as the table that a LIBSVM file gives."""
    matrix = sparse.csr_array(X, dtype=np.float64)
    n_rows, width = matrix.shape
    parts = matrix.data, matrix.indices + first_index, matrix.indptr
    shifted = sparse.csr_array(parts, shape=(n_rows, width + first_index))
    return Table({}, np.arange(n_rows), False, _FROM_PYTHON, MISSING, shifted)
