"""Identical rows, merged so that a million copies cost no more than one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kinlearn.backends import Backend
from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Data, Indices
from kinlearn.data.ragged import offsets_of
from kinlearn.data.rows import entries_of


@dataclass(frozen=True)
class Groups:
    """Groups of rows, numbered in the order in which they first appear."""

    of_row: Indices
    counts: Indices

    @classmethod
    def singles(cls, n_rows: int) -> "Groups":
        return cls(np.arange(n_rows), np.ones(n_rows, dtype=np.int64))

    @classmethod
    def identical(cls, rows: Data, backend: Backend) -> "Groups":
        numbers = np.empty(rows.shape[0], dtype=np.int64)
        if rows.dtype == object:
            seen: dict[str, int] = {}
            numbers[:] = [seen.setdefault(text, len(seen)) for text in rows]
        else:
            loops.number_distinct(*entries_of(rows), numbers, backend.threads)
        return cls(numbers, np.bincount(numbers))

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def all_single(self) -> bool:
        return len(self.counts) == len(self.of_row)

    @cached_property
    def members(self) -> Data:
        """A sparse matrix of groups by rows, with a 1 for each member, in the order of the rows."""
        n_rows = len(self.of_row)
        rows = np.argsort(self.of_row, kind="stable")
        return csr_array((np.ones(n_rows), rows, offsets_of(self.counts)), (len(self), n_rows))

    def pick(self, per_row: Data) -> Data:
        """Return what belongs to the first row of each group."""
        if self.all_single:
            return per_row
        return per_row[self.members.indices[self.members.indptr[:-1]]]

    def total(self, per_row: Data) -> Data:
        """Return the sum over the rows of each group."""
        return per_row if self.all_single else self.members @ per_row

    def first_members(self, groups: Indices, how_many: Indices) -> Indices:
        """Return the first few rows of each of `groups`, end to end."""
        offsets = offsets_of(how_many)
        shifts = np.repeat(self.members.indptr[groups] - offsets[:-1], how_many)
        rows: Indices = self.members.indices[np.arange(offsets[-1]) + shifts]
        return rows
