"""Predicting from the k nearest rows, under either rule, and choosing k."""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_integer
from kinlearn.fitted import derived
from kinlearn.neighbors.base import require_symmetric
from kinlearn.neighbors.links import check_room
from kinlearn.neighbors.queries import CountQueries, check_neighbor_count
from kinlearn.neighbors.scoring import Trial
from kinlearn.neighbors.selection import DataSplit, SharedSearch, best_k, errors_by_k
from kinlearn.neighbors.voting import Voting
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods
from kinlearn.stopping import Deadline
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping


class Predictor(Sweeping, CountQueries, Voting):
    n_neighbors: int | str | DataSplit
    max_neighbors: int | None
    random_state: Any

    swept = ("n_neighbors", "weights")

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Keep the training rows and their targets, and choose k unless it is given.

        A weight scales its row's vote, and 0 removes the row. `X` may be a fitted search.
        """
        return self._use(self._learn(X, y, sample_weight))

    def sweep(
        self, settings: Sequence[Params], sample: Sample, deadline: Deadline
    ) -> Iterator[FoldFit]:
        """Yield models that share one search of a fold's held-out rows, until the next is asked."""
        for number, fold in enumerate(sample.folds):
            start = time.perf_counter()
            weights = None if sample.weights is None else sample.weights[fold.train]
            self._learn(sample.X[fold.train], sample.y[fold.train], weights)
            shared, saved = SharedSearch(self._index, settings[-1]["n_neighbors"]), 0.0
            for place, setting in enumerate(settings):
                model = copy(self).set_params(**setting)
                model._index = shared
                model._use(setting["n_neighbors"])
                seconds = time.perf_counter() - start
                yield FoldFit(place, number, model, saved_seconds=saved)
                del model._index
                saved = saved or seconds

    def _learn(self, X: Input, y: Input, sample_weight: Input) -> int:
        """Do all of a fit that does not depend on k, and return k."""
        rows, targets, weights = self._read_examples(X, y, sample_weight)
        if self._rule().mutual and self._precomputed:
            require_symmetric(rows)
        k = self._settle(rows, targets, weights)
        self._keep_targets(targets, weights)
        return k

    def _use(self, k: int) -> Self:
        if self._rule().mutual:
            self.radii_ = self._index.radii(k)[self._index.groups.of_row]
        self.n_neighbors_ = k
        return self

    def _settle(self, rows: Data, targets: Labels, weights: Floats | None) -> int:
        """Keep the rows to predict from, and return k."""
        how, most, rule = self.n_neighbors, self.max_neighbors, self._rule()
        if most is not None:
            most = check_integer("max_neighbors", most, at_least=1)
        if callable(rule.weights) and isinstance(how, str | DataSplit):
            raise ValueError("With a function as weights, n_neighbors must be a number.")
        random = check_random_state(self.random_state)
        used = np.arange(len(targets)) if weights is None else np.flatnonzero(weights)
        kept = None if len(used) == len(targets) else used

        def examples(ids: Indices) -> tuple[Data, Floats | None]:
            return self._as_matrix(targets[ids]), None if weights is None else weights[ids]

        if isinstance(how, DataSplit):
            learning, held_out = (used[part] for part in how.split(len(used), random))
            index = self._keep(rows, learning)
            queries = self._against_kept(rows[held_out])
            trial = Trial.holding_out(index, examples(learning), rule, queries, examples(held_out))
        elif not isinstance(how, str):
            self._keep(rows, kept)
            return check_neighbor_count(how, len(used))
        elif how == "auto":
            trial = Trial.leaving_out(self._keep(rows, kept), examples(used), rule)
        else:
            raise ValueError(f"n_neighbors must be a number, 'auto' or DataSplit(), not {how!r}.")
        # Nobody asked for chance, so a sample must not make two fits differ.
        sampler = np.random.RandomState(0) if self.random_state is None else random
        self.selection_errors_ = errors_by_k(trial, most, sampler)
        if isinstance(how, DataSplit) and how.refit:
            self._keep(rows, kept)
        return best_k(self.selection_errors_)

    def _voters(self, queries: Data | None, index: NeighborIndex) -> Iterator[Neighborhoods]:
        rule, is_own = self._rule(), queries is None
        k = check_neighbor_count(self._k, index.n_rows, itself=not is_own)
        radii = getattr(self, "radii_", np.empty(0)) if is_own else self._group_radii
        for lists in index.neighborhoods(queries, k + is_own):
            yield rule.voters(lists.without_own() if is_own else lists, radii)

    def _check_links(self, n_queries: int) -> None:
        check_room(n_queries, self._k)

    @derived
    def _group_radii(self) -> Floats:
        radii = getattr(self, "radii_", None)
        return np.empty(0) if radii is None else self._index.groups.pick(radii)
