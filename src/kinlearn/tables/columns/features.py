"""How a whole table becomes the rows that an estimator takes: numbers, texts or sparse rows."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Flags, Floats, Indices, Labels
from kinlearn.data.scaling import Scaler, Scaling, apply_scaling
from kinlearn.resources import require_memory
from kinlearn.tables.columns.days import RecurringDate
from kinlearn.tables.columns.encoders import CategoryEncoder, DateEncoder, NumberEncoder
from kinlearn.tables.columns.strings import ManyValues, TextEncoder
from kinlearn.tables.columns.terms import Terms
from kinlearn.tables.columns.texts import can_fold, read_texts
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Column, Table

# The kinds of a lone column of text: as it is for a string kernel, and as sparse TF-IDF.
STRINGS, TERMS = "strings", "terms"

Encoder: TypeAlias = NumberEncoder | DateEncoder | CategoryEncoder
_KINDS = {NumberEncoder: "number", DateEncoder: "date", RecurringDate: "date"}


@dataclass(frozen=True, eq=False)
class Columns:
    """Each column's encoding, side by side, with the texts last.

    The features of `encoders` are scaled only if there is a `centre`.
    """

    encoders: list[Encoder]
    texts: list[TextEncoder]
    scaling: Scaling = None
    centre: Floats | None = None
    spread: Floats | None = None

    def scaled(self, rows: Floats) -> tuple[Self, Floats]:
        """Return the encoding that also scales such features as these, and these scaled."""
        width = sum(len(encoder.feature_names) for encoder in self.encoders)
        if not width:
            return self, rows
        scaler = Scaler.learn(rows[:, :width], "standard", self.as_given[:width], unbounded=True)
        scaled = apply_scaling(rows[:, :width], scaler.centre, scaler.spread, "standard")
        columns = replace(self, scaling="standard", centre=scaler.centre, spread=scaler.spread)
        return columns, np.hstack([scaled, rows[:, width:]])

    @property
    def kinds(self) -> dict[str, str]:
        kinds = {encoder.name: _KINDS.get(type(encoder), "category") for encoder in self.encoders}
        return kinds | {text.name: "text" for text in self.texts}

    @property
    def origins(self) -> list[str]:
        """The column that each feature comes from."""
        return [one.name for one in (*self.encoders, *self.texts) for _ in one.feature_names]

    @property
    def feature_names(self) -> list[str]:
        return [name for one in (*self.encoders, *self.texts) for name in one.feature_names]

    @property
    def as_given(self) -> Flags:
        """The features that have a scale of their own. Each scaled, they would drown the rest."""
        many = [encoder.name for encoder in self.encoders if isinstance(encoder, ManyValues)]
        return np.isin(self.origins, many + [text.name for text in self.texts])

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


@dataclass(frozen=True, eq=False)
class TermColumn:
    """One column of texts as sparse TF-IDF, for a linear model. It keeps no text."""

    name: str
    folded: bool
    terms: Terms

    @classmethod
    def learn(cls, column: Column) -> Self:
        folded = can_fold(column.cells.distinct[0])
        return cls(column.name, folded, Terms.learn(read_texts(column, folded=folded).tolist())[0])

    @property
    def kinds(self) -> dict[str, str]:
        return {self.name: "text"}

    @property
    def origins(self) -> list[str]:
        return [self.name] * len(self.terms)

    def encode(self, table: Table, notes: Notes) -> Data:
        return self.terms.matrix(read_texts(table.column(self.name), folded=self.folded).tolist())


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


Features: TypeAlias = Columns | LoneText | TermColumn | SparseColumns
