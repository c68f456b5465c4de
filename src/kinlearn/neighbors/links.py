"""Lists of neighbours as sparse matrices over rows: the one place where every pair is stored."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.ragged import offsets_of
from kinlearn.resources import require_memory
from kinlearn.search.groups import Groups
from kinlearn.search.neighborhoods import Neighborhoods

# A value and an index, and as much again while the matrix is put together.
_BYTES_PER_LINK = 32


def check_room(n_queries: int, per_query: float) -> None:
    """Refuse a graph that cannot fit in memory."""
    links = n_queries * per_query
    require_memory(_BYTES_PER_LINK * links, f"A graph of {links:,.0f} links")


def within_room(batches: Iterable[Neighborhoods], n_queries: int) -> Iterator[Neighborhoods]:
    """Yield lists of rows, until those so far show that all of them could not fit in memory."""
    links, seen = 0, 0
    for lists in batches:
        links, seen = links + len(lists.groups), seen + len(lists.queries)
        check_room(n_queries, links / seen)
        yield lists


def graph_of(batches: Iterable[Neighborhoods], mode: str, n_rows: int) -> Data:
    """Return lists of rows as a CSR matrix of their distances, or of ones, keeping their order."""
    parts = [(lists.queries, lists.sizes, lists.groups, lists.distances) for lists in batches]
    queries, sizes, rows, distances = map(np.concatenate, zip(*parts, strict=True))
    entries = distances if mode == "distance" else np.ones(len(rows)), rows, offsets_of(sizes)
    return sparse.csr_matrix(entries, (len(queries), n_rows))[queries.argsort()]


def link_rows(
    batches: Iterable[tuple[Neighborhoods, Floats]],
    n_queries: int,
    groups: Groups,
    copies: Indices | None = None,
) -> Data:
    """Return a CSR array of queries by rows, in which each member of a group has its value.

    If the caller means to repeat each query's row, `copies` says how often.
    """
    pieces, links, seen = [], 0.0, 0
    for lists, values in batches:
        queries, members = lists.spread(lists.queries), groups.counts[lists.groups]
        links += float(members.sum() if copies is None else members @ copies[queries])
        seen += len(lists.queries)
        # Judging by the lists so far refuses a mass of ties before it has filled the memory.
        check_room(n_queries, links / seen)
        pieces.append((values, queries, lists.groups))
    values, queries, listed = map(np.concatenate, zip(*pieces, strict=True))
    by_group = sparse.csr_array((values, (queries, listed)), (n_queries, len(groups)))
    by_row = by_group @ groups.members
    by_row.sort_indices()
    return by_row
