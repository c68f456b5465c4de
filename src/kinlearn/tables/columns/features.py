"""How a whole table becomes the rows that an estimator takes: numbers, texts or sparse rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.scaling import Scaler, Scaling, apply_scaling
from kinlearn.resources import require_memory
from kinlearn.tables.columns.encoders import CategoryEncoder, DateEncoder, NumberEncoder
from kinlearn.tables.columns.texts import HashedText, LandmarkText, can_fold, read_texts
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table

# The kind of a lone column of text that goes to a string kernel as it is.
STRINGS = "strings"

_Encoder: TypeAlias = NumberEncoder | DateEncoder | CategoryEncoder
_ENCODERS: dict[str, type[_Encoder]] = {
    "number": NumberEncoder,
    "date": DateEncoder,
    "category": CategoryEncoder,
}


@dataclass(frozen=True, eq=False)
class Columns:
    """Each column's encoding, side by side, with the texts last.

    The many features of a text share one scale, or they would drown the other columns. Those are
    scaled only if there is a `centre`.
    """

    encoders: list[_Encoder]
    texts: list[HashedText | LandmarkText]
    scaling: Scaling = None
    centre: Floats | None = None
    spread: Floats | None = None

    @classmethod
    def learn(cls, table: Table, kinds: Mapping[str, str]) -> Self:
        return cls(
            [_ENCODERS[k].learn(table.column(name)) for name, k in kinds.items() if k != "text"],
            [HashedText.learn(table.column(name)) for name, k in kinds.items() if k == "text"],
        )

    def scaled(self, table: Table, scaling: Scaling) -> Self:
        """Return the encoding that also scales every column but the texts."""
        if not self.encoders:
            return self
        rows = type(self)(self.encoders, []).encode(table, Notes())
        scaler = Scaler.learn(rows, scaling, as_given=False, unbounded=True)
        return replace(self, scaling=scaling, centre=scaler.centre, spread=scaler.spread)

    @property
    def kinds(self) -> dict[str, str]:
        kind_of = {encoder: kind for kind, encoder in _ENCODERS.items()}
        texts = {text.name: "text" for text in self.texts}
        return {encoder.name: kind_of[type(encoder)] for encoder in self.encoders} | texts

    @property
    def origins(self) -> list[str]:
        """The column that each feature comes from."""
        origins = [encoder.name for encoder in self.encoders for _ in encoder.feature_names]
        return origins + [text.name for text in self.texts for _ in range(text.width)]

    @property
    def feature_names(self) -> list[str]:
        names = [name for encoder in self.encoders for name in encoder.feature_names]
        return names + [f"{text.name}_{n}" for text in self.texts for n in range(text.width)]

    def encode(self, table: Table, notes: Notes) -> Floats:
        if len(table) > 1000:
            width = len(self.origins)
            what = f"{len(table):,} rows of {width:,} encoded columns"
            require_memory(16 * len(table) * width, what)
        blocks = [text.encode(table.column(text.name)) for text in self.texts]
        if self.encoders:
            parts = (encoder.encode(table.column(encoder.name), notes) for encoder in self.encoders)
            rows = np.array([feature for part in parts for feature in part], np.float64).T
            if self.centre is not None and self.spread is not None:
                rows = apply_scaling(rows, self.centre, self.spread, self.scaling)
            blocks.insert(0, rows)
        return np.ascontiguousarray(np.hstack(blocks) if len(blocks) > 1 else blocks[0])


@dataclass(frozen=True)
class LoneText:
    """One column of texts for a string kernel. If `folded`, case and spacing do not count."""

    name: str
    folded: bool = False

    @property
    def kinds(self) -> dict[str, str]:
        return {self.name: "text"}

    @property
    def origins(self) -> list[str]:
        return [self.name]

    def encode(self, table: Table, notes: Notes) -> Labels:
        return read_texts(table.column(self.name), folded=self.folded)


@dataclass(frozen=True)
class SparseColumns:
    """The indices that a LIBSVM training file uses. Only they take room, however high they go."""

    indices: Indices

    @classmethod
    def learn(cls, table: Table) -> Self:
        if not table.sparse.nnz:
            raise ValueError("No row has an index:value pair, so there is nothing to learn from.")
        return cls(np.unique(table.sparse.indices).astype(np.int64))

    @property
    def kinds(self) -> dict[str, str]:
        return {}

    @property
    def origins(self) -> list[str]:
        return list(map(str, self.indices))

    def encode(self, table: Table, notes: Notes) -> Data:
        entries = table.sparse.tocoo()
        places = np.searchsorted(self.indices, entries.col).clip(max=len(self.indices) - 1)
        known = self.indices[places] == entries.col
        if not known.all():
            where = table.notation.place(table.lines[entries.row[known.argmin()]])
            n = int((~known).sum())
            notes.count("Values at indices that no training row has, ignored", where, n=n)
        kept = entries.data[known], (entries.row[known], places[known])
        return sparse.csr_array(kept, shape=(len(table), len(self.indices)))


Features: TypeAlias = Columns | LoneText | SparseColumns


def learn_features(table: Table, kinds: Mapping[str, str]) -> Features:
    """Learn the encoding of the columns in `kinds`."""
    if table.sparse is not None:
        return SparseColumns.learn(table)
    if STRINGS in kinds.values():
        (name,) = kinds
        return LoneText(name, can_fold(table.columns[name].distinct[0]))
    return Columns.learn(table, kinds)
