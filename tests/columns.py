"""A column of a table, made from its cells alone, and the values that the readers give it."""

import numpy as np

from kinlearn.tables.dates import read_dates
from kinlearn.tables.notes import Notes
from kinlearn.tables.quantities import settle_numbers
from kinlearn.tables.readers.object_cells import from_objects
from kinlearn.tables.table import Column, Notation


def column(*cells, **notation):
    return Column(
        "x", from_objects("x", cells, ()), np.arange(len(cells)) + 2, Notation(**notation)
    )


def numbers(column):
    return settle_numbers(column, Notes())[0]


def days(column):
    return read_dates(column, Notes())


def texts(column):
    distinct, codes = column.cells.distinct
    return [distinct[code] for code in codes]


def rows(table):
    return [list(row) for row in zip(*(texts(table.column(n)) for n in table.names), strict=True)]
