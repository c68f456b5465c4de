"""How a whole table becomes the rows that an estimator takes: numbers, texts or sparse rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.scaling import Scaling, apply_scaling, learn_scaling
from kinlearn.resources import require_memory
from kinlearn.tables.columns.encoders import (
    TEXT_LANDMARKS,
    CategoryEncoder,
    DateEncoder,
    NumberEncoder,
    TextEncoder,
    read_texts,
)
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table

_Encoder: TypeAlias = NumberEncoder | DateEncoder | CategoryEncoder
_ENCODERS: dict[str, type[_Encoder]] = {
    "number": NumberEncoder,
    "date": DateEncoder,
    "category": CategoryEncoder,
}


@dataclass(frozen=True)
class Columns:
    """Each column's encoding, side by side.

    Scaling is the estimator's job, unless there is text. The many features of a text share one
    scale, or they would drown the other columns, so then those are scaled here and nothing later.
    """

    encoders: list[_Encoder]
    texts: list[TextEncoder]
    scaling: Scaling = None
    centre: Floats | None = None
    spread: Floats | None = None

    @classmethod
    def learn(cls, table: Table, kinds: Mapping[str, str], scaling: Scaling, seed: int) -> Self:
        encoders = [_ENCODERS[k].learn(table.column(n)) for n, k in kinds.items() if k != "text"]
        texts = [
            TextEncoder.learn(table.column(name), non_negative=scaling == "non_negative", seed=seed)
            for name, kind in kinds.items()
            if kind == "text"
        ]
        columns = cls(encoders, texts)
        if not (texts and encoders):
            return columns
        centre, spread = learn_scaling(cls(encoders, []).encode(table, Notes()), scaling)
        return replace(columns, scaling=scaling, centre=centre, spread=spread)

    @property
    def names(self) -> list[str]:
        return [encoder.name for encoder in self.encoders] + [text.name for text in self.texts]

    @property
    def is_lone_text(self) -> bool:
        return len(self.texts) == 1 and not self.encoders

    @property
    def needs_scaling(self) -> bool:
        return not self.texts

    def encode(self, table: Table, notes: Notes) -> Floats:
        width = sum(len(e.values) if isinstance(e, CategoryEncoder) else 1 for e in self.encoders)
        width += TEXT_LANDMARKS * len(self.texts)
        require_memory(16 * len(table) * width, f"{len(table):,} rows of {width:,} encoded columns")
        blocks = [encoder.encode(table.column(encoder.name), notes) for encoder in self.encoders]
        if self.centre is not None and self.spread is not None:
            blocks = [apply_scaling(np.hstack(blocks), self.centre, self.spread, self.scaling)]
        return np.hstack([*blocks, *(text.encode(table.column(text.name)) for text in self.texts)])


@dataclass(frozen=True)
class LoneText:
    """One column of texts, as they are, for a string kernel."""

    name: str

    is_lone_text = True
    needs_scaling = False

    @property
    def names(self) -> list[str]:
        return [self.name]

    def encode(self, table: Table, notes: Notes) -> Labels:
        return read_texts(table.column(self.name))


@dataclass(frozen=True)
class SparseColumns:
    """The indices that a LIBSVM training file uses. Only they take room, however high they go."""

    indices: Indices

    is_lone_text = False
    needs_scaling = True

    @classmethod
    def learn(cls, table: Table) -> Self:
        if not table.sparse.nnz:
            raise ValueError("No row has an index:value pair, so there is nothing to learn from.")
        return cls(np.unique(table.sparse.indices).astype(np.int64))

    @property
    def names(self) -> list[str]:
        return []

    def encode(self, table: Table, notes: Notes) -> Data:
        entries = table.sparse.tocoo()
        places = np.searchsorted(self.indices, entries.col).clip(max=len(self.indices) - 1)
        known = self.indices[places] == entries.col
        if not known.all():
            line, n = table.lines[entries.row[known.argmin()]], int((~known).sum())
            notes.count("Values at indices that no training row has, ignored", line, n=n)
        kept = entries.data[known], (entries.row[known], places[known])
        return sparse.csr_array(kept, shape=(len(table), len(self.indices)))


Features: TypeAlias = Columns | LoneText | SparseColumns
