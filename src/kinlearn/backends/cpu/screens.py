"""Which sketches a scan screens with, and when they repay making."""

from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import NamedTuple, Protocol

import numpy as np

from kinlearn import _core
from kinlearn.backends.codecs import Codec, Coder, Codings
from kinlearn.backends.cpu import costs
from kinlearn.backends.cpu.codecs import cpu_codecs
from kinlearn.backends.cpu.projection import Projected, Projection, Searches, choose_axes
from kinlearn.backends.cpu.sketches import Leeway, Sketch, dense_coder, sparse_sketch
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import as_contiguous, sample_of
from kinlearn.formulas import Measure

# Fewer rows are not worth a trial search of a sample.
_TRIAL_FROM_ROWS = 4096
_LEEWAY_SAMPLE = 768

# A scan of fewer queries takes as long as one of this many.
_QUERIES_PER_VECTOR = 16


class Screen(NamedTuple):
    own: Sketch
    queries: Sketch
    scale: float


@dataclass(frozen=True)
class CoarseScreen:
    """A screen of projected rows, and for each side an order that keeps near rows together.

    Only its lower bound holds.
    """

    screen: Screen
    row_order: Indices
    query_order: Indices


class Sketcher(Protocol):
    def screen(self, queries: Data | None, k: int) -> Screen | None:
        """Return a screen for these queries, or for the rows themselves, if one pays."""

    def coarse_screen(self, queries: Data | None, k: int, fine: Screen) -> CoarseScreen | None:
        """Return a cheaper screen to go before that one, if one pays."""
        return None


class SparseSketcher(Sketcher):
    """Comparing only the features that two rows share is far less work than their distance."""

    def __init__(self, reference: Data, p: float) -> None:
        self._sketch = partial(sparse_sketch, squared=p == 2)
        self._own = self._sketch(reference)

    def screen(self, queries: Data | None, k: int) -> Screen:
        return Screen(self._own, self._own if queries is None else self._sketch(queries), 0.5)


class DenseSketcher(Sketcher):
    """Centred rows in a fast codec, and for a coarse screen their main directions."""

    def __init__(self, reference: Data, measure: Measure, threads: int) -> None:
        self._reference, self._measure, self._threads = reference, measure, threads
        sample = sample_of(reference)
        self._centre = np.sort(sample, axis=0)[len(sample) // 2]
        spread = np.median(np.abs(sample - self._centre).max(axis=1))
        self._zoom = float(2.0 ** -np.clip(np.frexp(spread)[1], -400, 400))
        self._scale = self._zoom if measure == "manhattan" else self._zoom**2 / 2
        self._lock, self._n_scanned = Lock(), 0
        self._codings: Codings[Sketch] | None = None
        self._projected: _ProjectedRows | None = None

    def screen(self, queries: Data | None, k: int) -> Screen | None:
        n_rows, width = self._reference.shape
        if 8 * k >= n_rows or (k + costs.SCREEN_START_K) * costs.SCREEN_OVERHEAD >= n_rows * width:
            return None
        with self._lock:
            self._codings = self._codings or self._coded(k)
        both = self._codings.first(queries)
        return both and Screen(*both, self._scale)

    def coarse_screen(self, queries: Data | None, k: int, fine: Screen) -> CoarseScreen | None:
        (n_rows, width), cost = self._reference.shape, fine.own.rows.cost
        n_queries = max(len(fine.queries.rows), _QUERIES_PER_VECTOR)
        can_project = self._measure != "manhattan" and n_rows >= _TRIAL_FROM_ROWS
        if not can_project or n_queries * n_rows * cost < costs.COARSE_SCREEN_FROM:
            return None
        # Main directions are sought once, when the searches so far have cost more than that would.
        due = costs.PROJECT_FROM_QUERIES + costs.PROJECT_FROM_WORK / (n_rows * cost)
        with self._lock:
            before, self._n_scanned = self._n_scanned, self._n_scanned + n_queries
            if before < due <= self._n_scanned:
                self._project_for(Searches(self._n_scanned, n_rows, width, k, cost))
        return self._projected.screen(queries, self._scale) if self._projected else None

    def _coded(self, k: int) -> Codings[Sketch]:
        rows, leeway = self._reference, Leeway()
        if (n_rows := rows.shape[0]) >= _TRIAL_FROM_ROWS:
            # More pairs may be checked, as long as that costs less than bytes save on each pair.
            width, share = rows.shape[1], max(k, costs.TYPICAL_K) / n_rows
            saved = width * (1.5 if self._measure == "manhattan" else 0.25)
            checking = share * costs.CHECK_COST * (width + costs.CHECK_WAIT)
            leeway = Leeway.of(self._sample(_LEEWAY_SAMPLE), share, 1 + saved / checking)
        coder = partial(dense_coder, rows, self._measure, self._zoom, self._centre, leeway)
        return Codings(rows, coder, cpu_codecs(self._threads))

    def _project_for(self, searches: Searches) -> None:
        if (axes := choose_axes(self._sample, searches, self._threads)) is not None:
            projection = Projection(axes, self._centre, self._zoom, self._threads)
            self._projected = _ProjectedRows(self._reference, projection, searches, self._threads)

    def _sample(self, count: int) -> Floats:
        return _centred_sample(self._reference, count, self._centre, self._zoom)


class _ProjectedRows:
    """The rows' side of a coarse screen."""

    def __init__(
        self, rows: Data, projection: Projection, searches: Searches, threads: int
    ) -> None:
        self._projection, self._threads = projection, threads
        self._own = projection(rows)
        self._order = self._own.order(_core.ROWS_PER_RUN, threads)
        sample = _centred_sample(self._own.values, _LEEWAY_SAMPLE, 0.0, 1.0)
        saved, passing = (
            sample.shape[1] / 4,
            costs.PASSED_SHARE * costs.BAND_COST * searches.fine_cost,
        )
        leeway = Leeway.of(sample, costs.PASSED_SHARE, 1 + saved / passing)
        coder = partial(_projected_coder, self._own, leeway)
        self._codings = Codings(self._own, coder, cpu_codecs(threads))

    def screen(self, queries: Data | None, scale: float) -> CoarseScreen | None:
        other = None if queries is None else self._projection(queries)
        both = self._codings.first(other)
        order = (other or self._own).order(_QUERIES_PER_VECTOR, self._threads)
        return both and CoarseScreen(Screen(*both, scale), self._order, order)


def _projected_coder(own: Projected, leeway: Leeway, codec: Codec) -> Coder[Sketch] | None:
    origin = np.zeros(own.values.shape[1])
    coder = dense_coder(own.values, "squared_euclidean", 1.0, origin, leeway, codec)
    return None if coder is None else partial(_blurred, coder)


def _blurred(coder: Coder[Sketch], rows: Projected) -> Sketch | None:
    sketch = coder(rows.values)
    return sketch and sketch._replace(offsets=(sketch.offsets - rows.blur).astype(np.float32))


def _centred_sample(rows: Data, count: int, centre: Floats | float, zoom: float) -> Floats:
    drawn = np.random.default_rng(0).choice(rows.shape[0], count, replace=False)
    sample = as_contiguous(rows[drawn])
    with np.errstate(all="ignore"):
        sample -= centre
        sample *= zoom
    return sample.clip(-1e6, 1e6, out=sample)
