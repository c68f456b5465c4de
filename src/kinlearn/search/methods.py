"""The ways to search, and the choice between them. All give the same lists, to the last bit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import issparse

from kinlearn import _core
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.search.metrics import Metric, Minkowski
from kinlearn.search.neighborhoods import Found
from kinlearn.search.sketches import DenseSketcher, Sketcher, SparseSketcher

ALGORITHMS = ("auto", "kd_tree", "ball_tree", "brute")

# Up to this many rows, no search is worth tuning.
_FEW_ROWS = 512

# Screening costs each neighbour about as much as a plain scan of this many values does.
SCREEN_OVERHEAD = 16_000


@dataclass(frozen=True)
class Search:
    """Queries made ready: the order to take them in, and a function that searches for some."""

    order: Indices
    run: Callable[[Indices, _core.Request], Found]


class Method(Protocol):
    def prepare(self, queries: Data, k: int, threads: int) -> Search: ...


class Tree:
    """A k-d tree. Queries go in tree order, so that each finds its leaves in the cache."""

    def __init__(self, rows: Floats, metric: Minkowski, threads: int) -> None:
        self.native = _core.KdTree(rows, metric.measure, metric.p, threads)

    def prepare(self, queries: Floats, k: int, threads: int) -> Search:
        places = np.empty(len(queries), dtype=np.int64)
        self.native.locate(queries, places, threads)
        return Search(
            np.argsort(places),
            lambda ids, request: self.native.search(queries, ids, request, threads),
        )


class Scan:
    """Every query against every row, tile by tile."""

    def __init__(self, rows: Data, metric: Metric, threads: int) -> None:
        self._rows, self._metric = rows, metric
        self._reference = metric.encode(rows, threads)
        # Rows sorted towards a query would each displace the one before, so runs are scattered.
        runs = np.arange(rows.shape[0]) // 96
        self._order = np.argsort(runs * 0.6180339887 % 1, kind="stable")

    def prepare(self, queries: Data, k: int, threads: int) -> Search:
        encoded = self._encode(queries, threads)
        return Search(
            np.arange(queries.shape[0]),
            lambda ids, request: _core.scan(
                self._reference, self._order, encoded, ids, request, threads
            ),
        )

    def _encode(self, queries: Data, threads: int) -> _core.Rows64:
        return self._reference if queries is self._rows else self._metric.encode(queries, threads)


class ScreenedScan(Scan):
    """A scan of sketches, with exact distances only for the pairs that they cannot rule out."""

    def __init__(self, rows: Data, metric: Metric, sketcher: Sketcher, threads: int) -> None:
        super().__init__(rows, metric, threads)
        self._sketcher = sketcher
        self._sketch = sketcher(rows, threads)

    def prepare(self, queries: Data, k: int, threads: int) -> Search:
        worthwhile = 8 * k < len(self._order) and k * SCREEN_OVERHEAD < self._rows.size
        if not (worthwhile or issparse(queries)):
            return super().prepare(queries, k, threads)
        encoded = self._encode(queries, threads)
        sketch = self._sketch if queries is self._rows else self._sketcher(queries, threads)
        screen = (self._sketch.rows, self._sketch.offsets, sketch.rows, sketch.offsets)
        scale = self._sketcher.scale
        return Search(
            np.arange(queries.shape[0]),
            lambda ids, request: _core.screened_scan(
                self._reference, self._order, encoded, ids, *screen, scale, request, threads
            ),
        )


def choose_method(rows: Data, metric: Metric, algorithm: str, threads: int) -> Method:
    """Return the method that `algorithm` names if it suits the rows, or else the fastest."""
    if not isinstance(metric, Minkowski):
        return Scan(rows, metric, threads)
    if issparse(rows):
        if metric.p in (1, 2):
            return ScreenedScan(rows, metric, SparseSketcher(metric.p), threads)
        return Scan(rows, metric, threads)
    if algorithm == "kd_tree":
        return Tree(rows, metric, threads)
    if algorithm != "brute" and rows.shape[1] <= 32:
        tree = Tree(rows, metric, threads)
        if len(rows) <= _FEW_ROWS or rows.shape[1] <= 4 or _prunes_well(tree, rows, metric):
            return tree
    if metric.p == 2 and len(rows) > _FEW_ROWS:
        return ScreenedScan(rows, metric, DenseSketcher(rows), threads)
    return Scan(rows, metric, threads)


def _prunes_well(tree: Tree, rows: Floats, metric: Minkowski) -> bool:
    """Tell from a few trial queries whether the tree beats a scan.

    That depends on the dimension that the rows really fill, which their width does not show.
    """
    trials = np.linspace(0, len(rows) - 1, 24, dtype=np.int64)
    request = metric.request(11, 11, np.ones(len(rows), dtype=np.int64))
    leaves = tree.native.count_leaves(rows, trials, request) / len(trials)
    # Opening a leaf takes as long as scanning 80 rows, or screening 200 after a slower start.
    if metric.p == 2 and 200 * leaves > len(rows) + 15_000:
        return False
    return 80 * leaves < len(rows) + 4_000
