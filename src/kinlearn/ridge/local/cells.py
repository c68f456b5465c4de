"""Overlapping cells: which rows each one holds, and how much it counts at a query.

A row's *margin* for a cell is its squared distance to that cell's centre, less that to the nearest
centre. It is 0 within the cell's Voronoi region, and grows steadily outside. A cell holds the rows
of the least margins, and its *reach* is the margin at which they end. Its weight falls from 1 in
its region to 0 at its reach, so a blend of cells has no jumps, and none answers beyond its rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kinlearn.backends import Backend
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists, offsets_of
from kinlearn.ridge.local.halving import halved
from kinlearn.ridge.local.work import Runner
from kinlearn.search.index import NeighborIndex
from kinlearn.search.metrics import Minkowski

# A row is near at most this many cells. The next nearest centre marks where their weights end.
MOST_CELLS = 8

# A training row seeks its cells among this many around its own, which keeps the search linear.
_CANDIDATES = 1024
# Far rows can drag centres away from the rest. A crowded region is split again, at most this often.
_MOST_ROUNDS = 5
# A reach is at least this share of the cell's squared radius, so that weights never fall abruptly.
_LEAST_REACH = 0.01
# The square of a longer distance could overflow.
_FARTHEST = 1e150
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Near:
    """Some rows, in rising order, and the weight that one cell has at each."""

    rows: Indices
    weights: Floats


class Cells:
    """Finds the cells that are near any rows."""

    def __init__(self, centres: Floats, reaches: Floats, backend: Backend) -> None:
        self._reaches, self._index = reaches, _index(centres, backend)
        self._index.prepare()

    def near(self, X: Floats) -> dict[int, Near]:
        """Return the rows that each cell reaches, leaving out the cells that reach none."""
        margins, cells = _nearest(self._index, X, MOST_CELLS + 1)
        reaches = self._reaches[cells]
        if cells.shape[1] > MOST_CELLS:
            reaches = np.minimum(reaches, margins[:, -1:])
        reaches = np.maximum(reaches, _TINY)
        rows, places = np.nonzero(margins < reaches)
        weights = (1 - margins[rows, places] / reaches[rows, places]) ** 2
        return {cell: Near(rows[own], weights[own]) for cell, own in _grouped(cells[rows, places])}


def blend(near: dict[int, Near], values: dict[int, Floats], shape: tuple[int, ...]) -> Floats:
    """Return each row's weighted mean of its cells' values, or 0 where they are all NaN."""
    totals, weights = np.zeros(shape), np.zeros((shape[0], 1))
    for cell, own in values.items():
        rows, known = near[cell].rows, ~np.isnan(own[:, :1])
        totals[rows] += np.where(known, near[cell].weights[:, None] * own, 0)
        weights[rows] += known * near[cell].weights[:, None]
    return totals / np.maximum(weights, _TINY)


@dataclass(frozen=True)
class Partition:
    """Each cell's centre, its reach, and its rows in falling order."""

    centres: Floats
    reaches: Floats
    members: RowLists

    @classmethod
    def empty(cls, width: int) -> "Partition":
        nothing = RowLists(np.zeros(1, np.int64), np.empty(0, np.int64))
        return cls(np.empty((0, width)), np.empty(0), nothing)

    def rows_of(self, cell: int) -> Indices:
        return self.members.ids[self.members.span(cell)]


def partition(X: Floats, size: int, overlap: int, runner: Runner) -> Partition:
    """Return cells of about `size` rows, with each row in about `overlap`, or none if time ends."""
    regions = [np.arange(len(X))]
    for _ in range(_MOST_ROUNDS):
        groups = list(runner.in_time(_split(X, regions, size // overlap, size)))
        centres = np.array([X[rows].mean(axis=0) for rows in groups])
        search = partial(_search, X, centres, _index(centres, runner.backend))
        found = list(runner.each("Finding cells", search, list(enumerate(groups))))
        if runner.is_late():
            return Partition.empty(X.shape[1])
        rows = np.concatenate(groups)
        margins, cells = map(np.concatenate, zip(*found, strict=True))
        regions = [rows[own] for _, own in _grouped(cells[:, 0])]
        if max(map(len, regions)) <= size:
            break
    members = list(groups)
    reaches = _LEAST_REACH * np.array([_squared_radius(X[own]) for own in groups])
    for cell, entries in _grouped(cells.ravel()):
        entries = entries[np.argsort(margins.ravel()[entries])[:size]]
        reaches[cell] = max(reaches[cell], margins.ravel()[entries[-1]])
        # A cell also keeps the group that it was made from, so that no row goes unused.
        members[cell] = np.append(groups[cell], rows[entries // cells.shape[1]])
    members = [np.unique(own)[::-1] for own in members]
    offsets = offsets_of(np.array([len(own) for own in members]))
    return Partition(centres, reaches, RowLists(offsets, np.concatenate(members)))


def _squared_radius(X: Floats) -> float:
    return float(np.median(np.square(X - X.mean(axis=0)).sum(axis=1)))


def _split(X: Floats, regions: list[Indices], size: int, limit: int) -> Iterator[Indices]:
    """Cut each region of over `limit` rows into groups of about `size`."""
    for rows in regions:
        yield from halved(X, rows, 1 if len(rows) <= limit else round(len(rows) / size))


def _search(
    X: Floats, centres: Floats, index: NeighborIndex, group: tuple[int, Indices]
) -> tuple[Floats, Indices]:
    """Return the margins and the numbers of the nearest cells of each row in a cell's group."""
    cell, rows = group
    candidates = np.arange(len(centres))
    if len(centres) > _CANDIDATES:
        candidates = index.nearest(centres[cell : cell + 1], _CANDIDATES)[1][0]
        index = _index(centres[candidates], index.backend, "brute")
    margins, places = _nearest(index, X[rows], MOST_CELLS)
    return margins, candidates[places]


def _index(centres: Floats, backend: Backend, algorithm: str = "auto") -> NeighborIndex:
    return NeighborIndex(centres, Minkowski(centres, 2.0), algorithm, backend)


def _nearest(index: NeighborIndex, X: Floats, most: int) -> tuple[Floats, Indices]:
    """Return the margins of each row's nearest centres, and their numbers."""
    distances, cells = index.nearest(X, min(index.n_rows, most))
    if distances.max() > _FARTHEST:
        raise ValueError("Distances between these rows overflow float64. Scale the features.")
    return (distances - distances[:, :1]) * (distances + distances[:, :1]), cells


def _grouped(keys: Indices) -> Iterator[tuple[int, Indices]]:
    """Yield each key that occurs, in rising order, with the places that hold it."""
    order = np.argsort(keys, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        yield int(keys[places[0]]), places
