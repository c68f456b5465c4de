"""The ways to search, and the choice between them. All give the same lists, to the last bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from kinlearn import _core
from kinlearn.backends.cpu import costs
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.sketches import DenseSketcher, Sketcher, SparseSketcher
from kinlearn.backends.protocol import Found, Gauge, Searcher, TopK
from kinlearn.data.arrays import Indices
from kinlearn.kernels.formulas import Formula, Vectors

_MINKOWSKI = ("manhattan", "squared_euclidean", "chebyshev", "minkowski")


@dataclass(frozen=True)
class SearchTerms:
    """What all the searches of some rows share."""

    gauge: Gauge
    counts: Indices
    threads: int

    def request(self, k: int, limit: int) -> _core.Request:
        gauge = self.gauge
        return _core.Request(k, limit, self.counts, gauge.power, gauge.factor, gauge.noise)


class Tree:
    """A k-d tree. Queries go in tree order, so that each finds its leaves in the cache."""

    def __init__(self, keys: Vectors, terms: SearchTerms) -> None:
        self._keys, self._terms = keys, terms
        self._tree = _core.KdTree(keys.values, _core.Measure[keys.measure], keys.p, terms.threads)

    def __call__(self, queries: Any, k: int) -> TopK:
        points, terms = (queries or self._keys).values, self._terms
        places = np.empty(len(points), dtype=np.int64)
        self._tree.locate(points, places, terms.threads)

        def run(ids: Indices, limit: int) -> Found:
            return self._tree.search(points, ids, terms.request(k, limit), terms.threads)

        return TopK(np.argsort(places), run)

    def prunes_well(self) -> bool:
        """Tell from a few trial queries whether the tree beats a scan.

        That depends on the dimension that the rows really fill, which their width does not show.
        """
        rows, screened = self._keys.values, self._keys.measure == "squared_euclidean"
        trials = np.linspace(0, len(rows) - 1, 24, dtype=np.int64)
        leaves = self._tree.count_leaves(rows, trials, self._terms.request(11, 11)) / len(trials)
        if screened and costs.SCREENED_PER_LEAF * leaves > len(rows) + costs.SCREEN_START:
            return False
        return costs.SCANNED_PER_LEAF * leaves < len(rows) + costs.SCAN_START


class Scan:
    """Every query against every row, or with a sketcher only the pairs that it cannot rule out."""

    def __init__(self, keys: Formula, terms: SearchTerms, sketcher: Sketcher | None = None) -> None:
        self._terms, self.sketcher = terms, sketcher
        self._encode = float64_encoder(keys, terms.threads)
        self._rows = self._encode(keys)
        # Rows sorted towards a query would each displace the one before, so runs are scattered.
        runs = np.arange(len(self._rows)) // 96
        self._order = np.argsort(runs * 0.6180339887 % 1, kind="stable")

    def __call__(self, queries: Any, k: int) -> TopK:
        encoded, terms = self._encode(queries) if queries else self._rows, self._terms
        screen = self.sketcher and self.sketcher.screen(queries and queries.values, k)

        def run(ids: Indices, limit: int) -> Found:
            sides, request = (self._rows, self._order, encoded, ids), terms.request(k, limit)
            if screen:
                return _core.screened_scan(*sides, *screen, request, terms.threads)
            return _core.scan(*sides, request, terms.threads)

        return TopK(np.arange(len(encoded)), run)


def choose_searcher(keys: Formula, terms: SearchTerms, algorithm: str) -> Searcher:
    """Return the method that `algorithm` names if it suits the rows, or else the fastest."""
    if not (isinstance(keys, Vectors) and keys.measure in _MINKOWSKI):
        return Scan(keys, terms)
    rows, (n_rows, width) = keys.values, keys.values.shape
    if issparse(rows):
        return Scan(keys, terms, SparseSketcher(rows, keys.p) if keys.p in (1, 2) else None)
    if algorithm == "kd_tree":
        return Tree(keys, terms)
    if algorithm != "brute" and width <= costs.TREE_UP_TO_WIDTH:
        tree = Tree(keys, terms)
        if n_rows <= costs.FEW_ROWS or width <= 4 or tree.prunes_well():
            return tree
    screened = keys.p == 2 and n_rows > costs.FEW_ROWS
    return Scan(keys, terms, DenseSketcher(rows, terms.threads) if screened else None)
