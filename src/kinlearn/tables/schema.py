"""The columns of a training table, and how those of another table are matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Indices, Input
from kinlearn.tables.cells import gaps
from kinlearn.tables.columns.features import Features, SparseColumns
from kinlearn.tables.notes import Notes, counted, listed
from kinlearn.tables.readers.frames import as_table, from_sparse
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Table

# A frame whose columns are numbered has no header, but keeps the numbers as its names.
_FIRST_LABEL = "0"


@dataclass(frozen=True, eq=False)
class Schema:
    """Every column of a training table, in order, and how some of them become features.

    With neither a `header` nor numbers as labels, columns are matched by position. `missing` are
    the texts that stand for a gap. `target` is the column that was predicted, where the table held
    it. `sources` are as in `Table`.
    """

    names: list[str]
    header: bool
    missing: tuple[str, ...]
    features: Features
    target: str | None
    sources: list[str]

    @classmethod
    def of(cls, table: Table, features: Features) -> Self:
        return cls(table.names, table.header, table.missing, features, table.target, table.sources)

    @property
    def inputs(self) -> list[str]:
        """The columns as they were given, less the target."""
        if self.is_sparse:
            return self.features.origins
        return [name for name in dict.fromkeys(self.sources) if name != self.target]

    @property
    def origins(self) -> Indices:
        """For each feature, the place among `inputs` of the column that it comes from."""
        places = {name: place for place, name in enumerate(self.inputs)}
        sources = dict(zip(self.names, self.sources, strict=True))
        return np.array([places[sources.get(name, name)] for name in self.features.origins])

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.features, SparseColumns)

    def encode(self, X: Input, asker: str) -> Data:
        """Return the features of a frame, dicts or an array, with a warning for each fault."""
        table = self.as_table(X)
        widths = len(self.inputs), len(self.names), len(self.features.kinds)
        has_names = table.header or self.matches_by_name(table)
        if not (has_names or self.is_sparse or len(table.names) in widths):
            raise ValueError(
                f"X has {len(table.names)} features, but {asker} is expecting {widths[0]} "
                "features as input."
            )
        # A table with kinds is a part of the training table, whose faults have been reported.
        notes = Notes.as_warnings() if table.kinds is None else Notes()
        rows = self.features.encode(self.align(table), notes)
        notes.flush()
        return rows

    def as_table(self, X: Input) -> Table:
        if isinstance(self.features, SparseColumns) and not isinstance(X, Table):
            return from_sparse(X, first_index=min(1, self.features.indices[0]))
        if (
            getattr(X, "ndim", 0) == 1
            and hasattr(X, "to_dict")
            and set(self.features.kinds) <= set(map(str, X.index))
        ):
            X = X.to_dict()  # One row of a frame.
        return as_table(X, self.missing, wanted=self.features.kinds if self._has_labels else None)

    def matches_by_name(self, table: Table) -> bool:
        """Tell whether both tables have labels. Those that pandas gives by default, 0, 1 and so on,
        count only if the model has such labels too.
        """
        if not self._has_labels or table.header:
            return self._has_labels
        return table.sources[:1] == [_FIRST_LABEL] and not set(self.names).isdisjoint(table.names)

    @property
    def _has_labels(self) -> bool:
        return self.header or self.sources[:1] == [_FIRST_LABEL]

    def align(self, table: Table, also: Sequence[str] = ()) -> Table:
        """Return the columns that the features need, and `also`, under the names of training."""
        if self.is_sparse != (table.sparse is not None):
            was, now = ("a LIBSVM file", "a table")[:: 1 if table.sparse is None else -1]
            raise ValueError(f"The model was trained on {was}, but this is {now}.")
        if table.sparse is not None:
            return table
        needed = [*self.features.kinds, *also]
        by_name = self.matches_by_name(table)
        found = self._by_name(table, needed) if by_name else self._by_position(table, needed)
        columns = {n: table.columns[found[n]] if n in found else gaps(len(table)) for n in needed}
        return replace(table, columns=columns, header=self._has_labels)

    def _by_name(self, table: Table, needed: list[str]) -> dict[str, str]:
        found = {name: name for name in needed if name in table.columns}
        if len(found) < len(needed):
            # A column that has its own exact match cannot stand in for one that differs in case.
            others = sorted(table.columns.keys() - set(self.names))
            places = zip(needed, Spellings(others).places(needed), strict=True)
            found = {name: others[place] for name, place in places if place >= 0} | found
        if len(table.names) > len(found):
            table.refuse_copies(set(found.values()), excused=self.names)
        # The lists in these rows may all be shorter than the longest in training.
        absent = [n for n in needed if n not in found and f"{n.rpartition('[')[0]}[1]" not in found]
        if absent:
            is_nameless = table.notation.is_file and len(absent) == len(needed)
            raise ValueError(
                f"The data lacks {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent)}. It has {listed(table.names, most=12)}."
                + " If it has no header, give --no-header."
                * is_nameless
            )
        return found

    def _by_position(self, table: Table, needed: list[str]) -> dict[str, str]:
        width = len(table.names)
        while width > len(self.names) and not table.columns[table.names[width - 1]].filled.any():
            width -= 1
        inputs, used = [name for name in self.names if name != self.target], self.features.kinds
        for layout in (self.names, inputs, [name for name in self.names if name in used]):
            if len(layout) == width and set(layout) >= set(needed):
                return dict(zip(layout, table.names, strict=False))
        may_omit = self.target is not None and self.target not in needed
        raise ValueError(
            f"The data has {counted(width, 'column')}. With no names to match, it needs the "
            f"{len(self.names)} of the training table in their order"
            + (f", or {len(inputs)} without the target." if may_omit else ".")
        )
