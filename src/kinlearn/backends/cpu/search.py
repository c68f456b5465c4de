"""The ways to search, and the choice between them. All give the same lists, to the last bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from kinlearn import _core
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.float64 import float64_encoder
from kinlearn.backends.cpu.screens import (
    CoarseScreen,
    DenseSketcher,
    Screen,
    Sketcher,
    SparseSketcher,
)
from kinlearn.backends.protocol import NO_RADII, Found, Gauge, Searcher, TopK
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import as_contiguous, sample_of
from kinlearn.formulas import Formula, Vectors
from kinlearn.teams import share_of

_MINKOWSKI = ("manhattan", "squared_euclidean", "chebyshev", "minkowski")


@dataclass(frozen=True)
class SearchTerms:
    """What all the searches of some rows share."""

    gauge: Gauge
    counts: Indices
    threads: int

    def request(self, k: int, limit: int, radii: Floats = NO_RADII) -> _core.Request:
        gauge = self.gauge
        return _core.Request(k, limit, self.counts, gauge.power, gauge.factor, gauge.noise, radii)


class Tree:
    """A k-d tree. Queries go in tree order, so that each finds its leaves in the cache."""

    def __init__(self, keys: Vectors, terms: SearchTerms) -> None:
        self._keys, self._terms, self._points = keys, terms, as_contiguous(keys.values)
        self._tree = _core.KdTree(self._points, _core.Measure[keys.measure], keys.p, terms.threads)

    def __call__(self, queries: Any, k: int) -> TopK:
        points, terms = as_contiguous(queries.values) if queries else self._points, self._terms
        places = np.empty(len(points), dtype=np.int64)
        self._tree.locate(points, places, terms.threads)

        def run(ids: Indices, limit: int, radii: Floats) -> Found:
            request = terms.request(k, limit, radii)
            return self._tree.search(points, ids, request, share_of(terms.threads))

        return TopK(np.argsort(places), run)

    def prunes_well(self) -> bool:
        """Tell from a few trial queries whether the tree beats a scan.

        That depends on the dimension that the rows really fill, which their width does not show.
        """
        rows, screened = self._points, self._keys.measure == "squared_euclidean"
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
        self._n_rows = terms.counts.sum()
        self._order = _scattered(len(self._rows))

    def __call__(self, queries: Any, k: int) -> TopK:
        encoded, terms = self._encode(queries) if queries else self._rows, self._terms
        is_whole = k > self._n_rows  # Such a list ends at a radius.
        screen, coarse = self._screens(queries, 1 if is_whole else k)
        order, first = (coarse.row_order, coarse.screen) if coarse else (self._order, None)

        def run(ids: Indices, limit: int, radii: Floats) -> Found:
            sides, request = (self._rows, order, encoded, ids), terms.request(k, limit, radii)
            threads = share_of(terms.threads)
            if screen is None:
                return _core.scan(*sides, request, threads)
            return _core.screened_scan(*sides, screen, first, request, threads)

        return TopK(coarse.query_order if coarse else np.arange(len(encoded)), run)

    def _screens(self, queries: Any, k: int) -> tuple[Screen | None, CoarseScreen | None]:
        if self.sketcher is None:
            return None, None
        rows = queries and queries.values
        fine = self.sketcher.screen(rows, k)
        return fine, fine and self.sketcher.coarse_screen(rows, k, fine)


class CountScan:
    """For small whole numbers, as in one-hot rows, whose many ties would all pass a screen.

    Their distances in bytes are exact, so none needs checking. Other queries go to the usual scan.
    """

    def __init__(self, keys: Vectors, terms: SearchTerms, usual: Searcher) -> None:
        self._measure, self._terms, self._usual = _core.Measure[keys.measure], terms, usual
        self._rows = self._encode(keys.values)

    @staticmethod
    def pays(rows: Data) -> bool:
        in_range = costs.INTEGERS_FROM_WIDTH <= rows.shape[1] <= costs.COUNTS_UP_TO_WIDTH
        return bool(_core.LEVELS_PAY and in_range and np.isin(sample_of(rows), range(8)).all())

    def __call__(self, queries: Any, k: int) -> TopK:
        rows, terms = self._rows, self._terms
        encoded = self._encode(queries.values) if queries and rows else rows
        if rows is None or encoded is None:
            return self._usual(queries, k)

        def run(ids: Indices, limit: int, radii: Floats) -> Found:
            sides = rows, _scattered(len(rows)), encoded, ids
            return _core.scan(*sides, terms.request(k, limit, radii), share_of(terms.threads))

        return TopK(np.arange(len(encoded)), run)

    def _encode(self, X: Data) -> _core.Rows64 | None:
        def rounded(X: Data) -> tuple[_core.Rows64, Floats]:
            moved, levels = np.empty(X.shape[0]), (np.zeros(X.shape[1]), 1.0)
            threads = self._terms.threads
            return _core.quantized_rows64(
                loops.source(X), *levels, self._measure, 1.0, moved, threads
            ), moved

        rows, moved = rounded(X)
        return rows if (moved == rounded(np.zeros((1, X.shape[1])))[1]).all() else None


def _scattered(n_rows: int) -> Indices:
    """Rows sorted towards a query would each displace the one before, so runs are scattered."""
    run = _core.ROWS_PER_RUN
    starts = run * np.argsort(np.arange(-(-n_rows // run)) * 0.6180339887 % 1)
    order = (starts[:, None] + np.arange(run)).ravel()
    return order[order < n_rows]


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
    screens = keys.p == 2 or (keys.p == 1 and width >= costs.INTEGERS_FROM_WIDTH)
    if not (screens and n_rows > costs.FEW_ROWS):
        return Scan(keys, terms)
    scan = Scan(keys, terms, DenseSketcher(rows, keys.measure, terms.threads))
    return CountScan(keys, terms, scan) if CountScan.pays(rows) else scan
