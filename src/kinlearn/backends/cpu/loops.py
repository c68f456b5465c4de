"""Native loops from arrays to arrays. The ones on lists are shared by every back end."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.data.arrays import Data
from kinlearn.data.directions import Directions
from kinlearn.data.ragged import RowLists
from kinlearn.data.rows import as_dense
from kinlearn.teams import share_of

Rows: TypeAlias = _core.Rows32 | _core.Rows64

Means: TypeAlias = _core.Means

STRICTLY = _core.STRICTLY
find_slopes, mark_extremes = _core.find_slopes, _core.mark_extremes
rank_in_lists, rank_in_table = _core.rank_in_lists, _core.rank_in_table
add_errors, number_distinct = _core.add_errors, _core.number_distinct
scan_candidates, matrix_rows = _core.scan_candidates, _core.matrix_rows
tally_duels = _core.tally_duels
SparseMatrix, descend_coordinates = _core.SparseMatrix, _core.descend_coordinates


def source(X: Data) -> _core.Source:
    """Return rows for the loops to read as float64. Dense ones are not copied."""
    values, scales = (
        (X.values, np.ascontiguousarray(X.scales))
        if isinstance(X, Directions)
        else (as_dense(X), None)
    )
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    return _core.Source(np.ascontiguousarray(values, dtype), scales)


def block(rows: Rows, columns: Rows, threads: int) -> NDArray[Any]:
    """Return the value of every row against every column."""
    out = np.empty((len(rows), len(columns)), rows.dtype)
    _core.store_block(
        rows, np.arange(len(rows)), columns, np.arange(len(columns)), out, share_of(threads)
    )
    return out


def diagonal(rows: Rows, threads: int) -> NDArray[Any]:
    """Return the value of each row against itself."""
    out = np.empty(len(rows), rows.dtype)
    _core.store_diagonal(rows, out, share_of(threads))
    return out


def room_for_squares(lists: RowLists) -> int:
    """Return how many values of memory `stored_squares` needs."""
    return int(lists.sizes @ (lists.sizes + _core.SQUARE_PADDING)) + _core.SQUARE_PADDING


def stored_squares(rows: Rows, lists: RowLists, memory: NDArray[Any], threads: int) -> Rows:
    """Compute each list's matrix into `memory`, and return a row for each entry of the lists."""
    return _core.stored_squares(rows, lists.offsets, lists.ids, memory, share_of(threads))
