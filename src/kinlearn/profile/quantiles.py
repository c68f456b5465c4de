"""A few quantiles of each column, held as the features that they are encoded to."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.forms import dense_width
from kinlearn.data.rows import as_dense
from kinlearn.tables.cells import Cells, gaps
from kinlearn.tables.notes import Notes
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table

_QUANTILES = 32

# Evenly spaced dates could all fall at one hour, or on one weekday. The golden ratio avoids that.
_UNEVEN = np.arange(_QUANTILES) * (1 + 5**0.5) / 2 % 1

# The quantiles come from a sample of this many rows, and of no more numbers than the second.
_MOST_ROWS, _MOST_NUMBERS = 10_000, 2_000_000

# In wider sparse rows the usual value of a column is 0, which needs no record.
_MOST_SPARSE_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Profile:
    """The columns of `n_rows` training rows, each by itself.

    Row k of `quantiles` has the features of every column's k-th quantile. Gaps come last, and the
    values of a category recur in proportion to their shares. Texts are empty. A number is the mean
    of two cells, so that no row is a training row even where all the columns rise together.
    Strings and wide sparse rows have no quantiles.
    """

    quantiles: Floats | None
    n_rows: int

    @classmethod
    def learn(cls, X: Data | Table, schema: Schema | None) -> Self:
        n_rows = len(X) if isinstance(X, Table) else X.shape[0]
        sample = np.random.RandomState(0).permutation(n_rows)[:_MOST_ROWS]
        if schema is not None:
            table = X[sample] if schema.is_sparse else _of_table(X[sample], schema)
            rows = schema.features.encode(table, Notes())
            if not schema.is_sparse:
                return cls(rows if dense_width(rows) else None, n_rows)
        else:
            rows = X[sample[: max(_QUANTILES, _MOST_NUMBERS // (dense_width(X) or 1))]]
        if rows.ndim == 1 or not (dense_width(rows) or rows.shape[1] <= _MOST_SPARSE_COLUMNS):
            return cls(None, n_rows)
        return cls(_of_numbers(as_dense(rows)), n_rows)


def _of_table(table: Table, schema: Schema) -> Table:
    columns = {
        name: _of_cells(table.columns[name], kind) for name, kind in schema.features.kinds.items()
    }
    return replace(table, columns=columns, lines=np.arange(_QUANTILES))


def _of_cells(cells: Cells, kind: str) -> Cells:
    if kind == "category":
        codes = cells.distinct[1]
        commonest_first = np.lexsort((codes, -np.bincount(codes)[codes]))
        return cells.take(commonest_first[_ranks(len(cells))])
    if kind == "text" or cells.values is None:
        return gaps(_QUANTILES)
    within = _UNEVEN if kind == "date" else 0.5
    chosen = cells.take(np.argsort(cells.values)[_ranks(len(cells), within)])
    return replace(chosen, values=_of_numbers(cells.values, within))


def _of_numbers(values: Data, within: Floats | float = 0.5) -> Floats:
    ordered, ranks = np.sort(values, axis=0).astype(np.float64), _ranks(len(values), within)
    below = np.maximum(ranks, 1) - 1
    above = np.minimum(below + 1, len(values) - 1)
    return np.asarray(ordered[below] / 2 + ordered[above] / 2)


def _ranks(n_rows: int, within: Floats | float = 0.5) -> Indices:
    """Return a row of each of the equal parts into which sorted rows fall, so far `within` it."""
    return ((np.arange(_QUANTILES) + within) * n_rows / _QUANTILES).astype(np.int64)
