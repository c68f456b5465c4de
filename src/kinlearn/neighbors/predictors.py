"""Fitting and predicting, under either rule."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, assert_all_finite, check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels
from kinlearn.data.checks import check_choice, check_integer, check_one_kind
from kinlearn.fitted import derived
from kinlearn.neighbors.base import (
    NeighborsBase,
    check_neighbor_count,
    require_sound,
    require_symmetric,
)
from kinlearn.neighbors.links import check_room, link_rows
from kinlearn.neighbors.rules import Rule, Weights
from kinlearn.neighbors.scoring import Trial
from kinlearn.neighbors.selection import DataSplit, SharedSearch, best_k, errors_by_k
from kinlearn.neighbors.votes import Poll, count_votes
from kinlearn.resources import require_memory
from kinlearn.search.neighborhoods import Neighborhoods
from kinlearn.stopping import Deadline
from kinlearn.tuning.sweeps import FoldFit, Params, Sample, Sweeping


class Predictor(Sweeping, NeighborsBase):
    """A subclass supplies its rule, and reads its targets."""

    n_neighbors: int | str | DataSplit
    max_neighbors: int | None
    weights: Weights
    random_state: Any
    swept = ("n_neighbors", "weights")

    def fit(self, X: Input, y: Input) -> Self:
        """Keep the training rows and their targets, and choose k unless it is given."""
        return self._use(self._learn(X, y))

    def sweep(
        self, settings: Sequence[Params], sample: Sample, deadline: Deadline
    ) -> Iterator[FoldFit]:
        """Yield models that share one search of a fold's held-out rows, until the next is asked."""
        for number, fold in enumerate(sample.folds):
            start = time.monotonic()
            self._learn(sample.X[fold.train], sample.y[fold.train])
            shared, saved = SharedSearch(self._index, settings[-1]["n_neighbors"]), 0.0
            for place, setting in enumerate(settings):
                model = copy(self).set_params(**setting)
                model._index = shared
                model._use(setting["n_neighbors"])
                seconds = time.monotonic() - start
                yield FoldFit(place, number, model, saved_seconds=saved)
                del model._index
                saved = saved or seconds

    def _learn(self, X: Input, y: Input) -> int:
        """Do all of a fit that does not depend on k, and return k."""
        rule = self._rule()
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        rows = self._read_training(X)
        targets = self._read_targets(y)
        if len(targets) != rows.shape[0]:
            counts = f"X has {rows.shape[0]:,} rows and y has {len(targets):,}"
            raise ValueError(f"Found inconsistent numbers of samples: {counts}.")
        if rule.mutual and self._precomputed:
            require_symmetric(rows)
        k = self._settle(rows, targets, rule)
        self._y = targets if self._kept is None else targets[self._kept]
        return k

    def _use(self, k: int) -> Self:
        if self._rule().mutual:
            self.radii_ = self._index.radii(k)[self._index.groups.of_row]
        self.n_neighbors_ = k
        return self

    def neighbor_weights(self, X: Input) -> Data:
        """Return the share that each training row has in each prediction.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, training rows)
            Ties and the fallback of `on_empty="knn"` are included. A row sums to 1, or is empty
            where no training row was used.
        """
        queries = self._read_queries(X)
        check_room(queries.shape[0], self._k)

        def shares(voters: Neighborhoods, weights: Floats) -> tuple[Neighborhoods, Floats]:
            return voters, weights / voters.spread(self._total_weights(voters, weights))

        return self._link(queries, (shares(*ballot) for ballot in self._ballots(queries)))

    def _rule(self) -> Rule:
        if not callable(self.weights):
            check_choice("weights", self.weights, ("uniform", "distance", None))
        return Rule(self.weights)

    @abstractmethod
    def _read_targets(self, y: Input) -> Labels:
        """Return a checked copy of `y`."""

    @abstractmethod
    def _as_matrix(self, targets: Labels) -> Data:
        """Return the matrix, a row for each target, whose mean over the voters is the estimate."""

    def _settle(self, rows: Data, targets: Labels, rule: Rule) -> int:
        """Keep the rows to predict from, and return k."""
        how, most = self.n_neighbors, self.max_neighbors
        if most is not None:
            most = check_integer("max_neighbors", most, at_least=1)
        if callable(rule.weights) and isinstance(how, str | DataSplit):
            raise ValueError("With a function as weights, n_neighbors must be a number.")
        random = check_random_state(self.random_state)
        if isinstance(how, DataSplit):
            learning, held_out = how.split(len(targets), random)
            index, y = self._keep(rows, learning), self._as_matrix(targets)
            queries = self._against_kept(rows[held_out])
            trial = Trial.holding_out(index, y[learning], rule, queries, y[held_out])
        elif not isinstance(how, str):
            self._keep(rows)
            return check_neighbor_count(how, len(targets))
        elif how == "auto":
            trial = Trial.leaving_out(self._keep(rows), self._as_matrix(targets), rule)
        else:
            raise ValueError(f"n_neighbors must be a number, 'auto' or DataSplit(), not {how!r}.")
        # Nobody asked for chance, so a sample must not make two fits differ.
        sampler = np.random.RandomState(0) if self.random_state is None else random
        self.selection_errors_ = errors_by_k(trial, most, sampler)
        if isinstance(how, DataSplit) and how.refit:
            self._keep(rows)
        return best_k(self.selection_errors_)

    def _ballots(self, queries: Data) -> Iterator[tuple[Neighborhoods, Floats]]:
        """Yield batches of voters, with the weight of one row of each group."""
        rule, index = self._rule(), self._index
        for lists in index.neighborhoods(queries, check_neighbor_count(self._k, index.n_rows)):
            voters = rule.voters(lists, self._group_radii)
            yield voters, rule.weigh(voters, index.metric)

    def _total_weights(self, voters: Neighborhoods, weights: Floats) -> Floats:
        lists = voters.spread(np.arange(len(voters.queries)))
        per_group = weights * self._index.groups.counts[voters.groups]
        return np.bincount(lists, per_group, len(voters.queries)).astype(np.float64)

    def _link(self, queries: Data, batches: Iterator[tuple[Neighborhoods, Floats]]) -> Data:
        links = link_rows(batches, queries.shape[0], self._index.groups)
        shape = queries.shape[0], self.n_samples_fit_
        return sparse.csr_matrix((links.data, self._as_given(links.indices), links.indptr), shape)

    @derived
    def _group_radii(self) -> Floats:
        radii = getattr(self, "radii_", None)
        return np.empty(0) if radii is None else self._index.groups.pick(radii)

    @derived
    def _sums(self) -> Data:
        """The sum of the targets of each group of identical rows."""
        require_sound(len(self._y) == self._index.n_rows)
        return self._index.groups.total(self._as_matrix(self._y))


class Regressor(RegressorMixin, Predictor):
    def predict(self, X: Input) -> Floats:
        """Return the mean target of each query's voters."""
        queries = self._read_queries(X)
        sums = self._sums
        empty = 0.0 if self._rule().on_empty == "zero" else np.nan
        estimates = np.full((queries.shape[0], sums.shape[1]), empty)
        for voters, weights in self._ballots(queries):
            totals = self._total_weights(voters, weights)[:, None]
            means = voters.matrix(weights, len(sums)) @ sums
            estimates[voters.queries] = np.divide(
                means, totals, out=np.full_like(means, empty), where=totals > 0
            )
        return estimates if self._y.ndim == 2 else estimates[:, 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read_targets(self, y: Input) -> Floats:
        targets: Floats = check_array(
            y, ensure_2d=False, dtype=np.float64, order="C", copy=True, input_name="y"
        )
        if (size := np.abs(targets).max()) and not 1e-130 < size < 1e140:
            raise ValueError(f"y reaches {size:.0e}: float64 cannot hold its squares. Scale it.")
        return targets

    def _as_matrix(self, targets: Floats) -> Floats:
        return targets.reshape(len(targets), -1)


class Classifier(ClassifierMixin, Predictor):
    def predict(self, X: Input) -> Labels:
        """Return the class with the most votes.

        A tie goes to the class whose voters are nearer on average, then to the first in `classes_`.
        """
        queries = self._read_queries(X)
        winners = np.empty(queries.shape[0], dtype=np.int64)
        for asked, poll in self._polls(queries):
            winners[asked] = poll.classes[poll.winners]
        return self.classes_[winners]

    def predict_proba(self, X: Input) -> Floats:
        """Return each class's share of the votes. The winner of a tie gets 1e-12 more."""
        queries = self._read_queries(X)
        shape = queries.shape[0], len(self.classes_)
        require_memory(8 * shape[0] * shape[1], f"{shape[0]:,} x {shape[1]:,} probabilities")
        shares = np.zeros(shape)
        for asked, poll in self._polls(queries):
            shares[asked[poll.lists], poll.classes] = poll.shares()
        return shares

    def _polls(self, queries: Data) -> Iterator[tuple[Indices, Poll]]:
        for voters, weights in self._ballots(queries):
            yield voters.queries, count_votes(voters, weights, self._sums)

    def _read_targets(self, y: Input) -> Indices:
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_one_kind("y", labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        check_classification_targets(labels)
        return codes

    def _as_matrix(self, targets: Indices) -> Data:
        n = len(targets)
        require_sound(targets.min() >= 0 and targets.max() < len(self.classes_))
        return sparse.csr_array((np.ones(n), targets, np.arange(n + 1)), (n, len(self.classes_)))
