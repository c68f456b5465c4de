"""A category in a graph: a list of spellings, and a row of features for each value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Labels
from kinlearn.onnx.graph import Value
from kinlearn.tables.columns.encoders import CategoryEncoder
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.table import Column

_FLAGS = ("true", "false", "1", "0")


@dataclass(frozen=True, eq=False)
class Lookup:
    """Each of `spellings` has one of `rows` in `table`. Any other string has the last: zeros."""

    spellings: Labels
    rows: Indices
    table: Floats

    @classmethod
    def of(cls, encoder: CategoryEncoder, missing: tuple[str, ...]) -> Self:
        """Ask the encoder itself what it makes of each likely spelling, and of a gap."""

        def as_column(texts: Labels) -> Column:
            return as_table({encoder.name: texts.tolist()}, missing).column(encoder.name)

        texts = _variants([*encoder.values, *_FLAGS], ["", *missing])
        column = as_column(texts)
        places = encoder.places(column, Notes())
        known = (places >= 0) | ~column.cells.filled
        _, firsts, rows = np.unique(places[known], return_index=True, return_inverse=True)
        features = np.array(encoder.encode(as_column(texts[known][firsts]), Notes()), np.float64)
        return cls(texts[known], rows, np.pad(features.T, [(0, 1), (0, 0)]))

    def codes(self, strings: Value) -> Value:
        """Return each string's row as a float, so that it can stand beside other columns."""
        return strings.looked_up(self.spellings, self.rows, len(self.table) - 1).as_double()

    def features(self, codes: Value) -> Value:
        return codes.graph.constant(self.table).rows(codes.as_integer())


def _variants(values: Sequence[str], gaps: Sequence[str]) -> Labels:
    """A graph matches strings exactly, so it lists the usual cases, and 3.0 beside 3."""
    forms = list(gaps)
    for value in values:
        forms += [value, value.lower(), value.upper(), value.title(), value.capitalize()]
        if value.removeprefix("-").removesuffix(".0").isdecimal():
            forms += [value.removesuffix(".0"), f"{value.removesuffix('.0')}.0"]
    return np.array(list(dict.fromkeys(forms)), dtype=object)
