"""From each query's voters to an estimate or a class, whatever chose those voters."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d

from kinlearn.data.arrays import Data, Floats, Indices, Input, Labels, from_tensor
from kinlearn.data.checks import check_choice, check_weights
from kinlearn.data.rows import scaled_columns, scaled_rows
from kinlearn.data.targets import class_weights, numbered_labels
from kinlearn.fitted import derived
from kinlearn.neighbors.base import NeighborsBase, require_sound
from kinlearn.neighbors.links import link_rows
from kinlearn.neighbors.rules import Rule, Weights
from kinlearn.neighbors.votes import Poll, count_votes
from kinlearn.resources import require_memory
from kinlearn.search.groups import Groups
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods

# Voters, with the weight that their distance gives each group.
Ballots: TypeAlias = Iterator[tuple[Neighborhoods, Floats]]


@dataclass(frozen=True)
class Tallies:
    """For each group of rows, the sum of its rows' weights, and of their weighted targets."""

    masses: Floats
    sums: Data


class Voting(NeighborsBase):
    """A subclass chooses the voters, and another reads the targets."""

    weights: Weights
    _y: Labels
    _row_weights: Floats | None

    def neighbor_weights(self, X: Input) -> Data:
        """Return the share that each training row has in each prediction.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, training rows)
            Ties and the fallback of `on_empty="knn"` are included. A row sums to 1, or is empty
            where no training row was used.
        """
        queries, masses = self._read_queries(X), self._tallies.masses
        self._check_links(queries.shape[0])
        shares = (
            (voters, weights / voters.spread(_total_weights(voters, weights, masses)))
            for voters, weights in self._ballots(queries, self._index)
        )
        return self._link(queries, shares, self._row_weights)

    @abstractmethod
    def _voters(self, queries: Data | None, index: NeighborIndex) -> Iterator[Neighborhoods]:
        """Yield batches of voters. Without queries, each row's are among the other rows."""

    @abstractmethod
    def _read_targets(self, y: Input, weights: Floats) -> Labels:
        """Return a checked copy of `y`."""

    @abstractmethod
    def _as_matrix(self, targets: Labels) -> Data:
        """Return the matrix, a row for each target, whose mean over the voters is the estimate."""

    def _check_links(self, n_queries: int) -> None:
        """Refuse, before any search, links that cannot fit in memory."""

    def _rule(self) -> Rule:
        if not callable(self.weights):
            check_choice("weights", self.weights, ("uniform", "distance", None))
        return Rule(self.weights)

    def _read_examples(
        self, X: Input, y: Input, sample_weight: Input
    ) -> tuple[Data, Labels, Floats | None]:
        """Return the rows, their targets, and their weights unless those are all 1."""
        self._rule()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        rows, y = self._read_training(X), from_tensor(y)
        y = y if hasattr(y, "ndim") else np.asarray(y)
        if y.shape[:1] != rows.shape[:1]:
            counts = f"X has {rows.shape[0]:,} rows and y has {sum(y.shape[:1]):,}"
            raise ValueError(f"Found inconsistent numbers of samples: {counts}.")
        weights = check_weights(sample_weight, rows.shape[0])
        return rows, self._read_targets(y, weights), None if (weights == 1).all() else weights

    def _keep_targets(self, targets: Labels, weights: Floats | None) -> None:
        kept = slice(None) if self._kept is None else self._kept
        self._row_weights = None if weights is None else weights[kept] / weights.max()
        self._y = targets[kept]

    def _ballots(self, queries: Data | None, index: NeighborIndex) -> Ballots:
        rule = self._rule()
        return (
            (voters, rule.weigh(voters, index.metric)) for voters in self._voters(queries, index)
        )

    def _poll(self, X: Input) -> tuple[int, Tallies, Ballots]:
        """Return the number of queries, what the groups hold, and who votes."""
        queries, count = self._queries_or_own(X)
        if queries is not None:
            return count, self._tallies, self._ballots(queries, self._index)
        index = self._index.unmerged
        return count, self._tallied(index.groups), self._ballots(None, index)

    def _link(self, queries: Data, batches: Ballots, factors: Floats | None = None) -> Data:
        links = link_rows(batches, queries.shape[0], self._index.groups)
        links = links if factors is None else scaled_columns(links, factors)
        shape = queries.shape[0], self.n_samples_fit_
        return sparse.csr_matrix((links.data, self._as_given(links.indices), links.indptr), shape)

    def _tallied(self, groups: Groups) -> Tallies:
        weights, n_rows = self._row_weights, len(groups.of_row)
        require_sound(len(self._y) == n_rows and (weights is None or weights.shape == (n_rows,)))
        if weights is None:
            return Tallies(groups.counts.astype(np.float64), groups.total(self._as_matrix(self._y)))
        return Tallies(
            groups.total(weights), groups.total(scaled_rows(self._as_matrix(self._y), weights))
        )

    @derived
    def _tallies(self) -> Tallies:
        return self._tallied(self._index.groups)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Regressor(RegressorMixin, Voting):
    def predict(self, X: Input) -> Floats:
        """Return the mean target of each query's voters.

        Given None, it predicts each training row from the others.
        """
        count, tallies, ballots = self._poll(X)
        empty = 0.0 if self._rule().on_empty == "zero" else np.nan
        estimates = np.full((count, tallies.sums.shape[1]), empty)
        for voters, weights in ballots:
            totals = _total_weights(voters, weights, tallies.masses)[:, None]
            means = voters.matrix(weights, len(tallies.masses)) @ tallies.sums
            estimates[voters.queries] = np.divide(
                means, totals, out=np.full_like(means, empty), where=totals > 0
            )
        return estimates if self._y.ndim == 2 else estimates[:, 0]

    def _read_targets(self, y: Input, weights: Floats) -> Floats:
        targets: Floats = check_array(
            y, ensure_2d=False, dtype=np.float64, order="C", copy=True, input_name="y"
        )
        if (size := np.abs(targets).max()) and not 1e-130 < size < 1e140:
            raise ValueError(f"y reaches {size:.0e}: float64 cannot hold its squares. Scale it.")
        return targets

    def _as_matrix(self, targets: Floats) -> Floats:
        return targets.reshape(len(targets), -1)


class Classifier(ClassifierMixin, Voting):
    """With several outputs, `classes_` is a list, and `_y` has a column of codes for each."""

    classes_: Any
    class_weight: Any = None

    def predict(self, X: Input) -> Labels:
        """Return the class with the most votes, or with several outputs a row of classes.

        A tie goes to the class whose voters are nearer on average, then to the first in `classes_`.
        Given None, it predicts each training row from the others.
        """
        count, tallies, ballots = self._poll(X)
        winners = np.full((len(self._outputs), count), -1)
        for output, asked, poll in self._polls(tallies, ballots, self.class_weight_):
            winners[output, asked] = poll.classes[poll.winners]
        labels = [self._labels(output, codes) for output, codes in enumerate(winners)]
        return labels[0] if self._y.ndim == 1 else np.column_stack(labels)

    def predict_proba(self, X: Input) -> Floats | list[Floats]:
        """Return each class's share of the votes, or with several outputs a list of those.

        The winner of a tie gets 1e-12 more. Class weights play no part.
        """
        count, tallies, ballots = self._poll(X)
        width = tallies.sums.shape[1]
        require_memory(8 * count * width, f"{count:,} x {width:,} probabilities")
        shares = [np.zeros((count, len(classes))) for classes in self._outputs]
        for output, asked, poll in self._polls(tallies, ballots, None):
            shares[output][asked[poll.lists], poll.classes] = poll.shares()
        shares = [self._completed(output, own) for output, own in enumerate(shares)]
        return shares[0] if self._y.ndim == 1 else shares

    def _labels(self, output: int, codes: Indices) -> Labels:
        """A code of -1 marks a query with no voter."""
        return self._outputs[output][codes]

    def _completed(self, output: int, shares: Floats) -> Floats:
        """A row of zeros marks a query with no voter."""
        return shares

    @property
    def _outputs(self) -> list[Labels]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _polls(
        self, tallies: Tallies, ballots: Ballots, by_class: Floats | None
    ) -> Iterator[tuple[int, Indices, Poll]]:
        ends = np.cumsum([len(classes) for classes in self._outputs])
        parts = [tallies.sums]
        if len(ends) > 1:
            parts = [
                tallies.sums[:, first:end] for first, end in zip([0, *ends], ends, strict=False)
            ]
        for voters, weights in ballots:
            if not (filled := voters.sizes > 0).all():
                voters = voters.keep_lists(filled)
            for output, own in enumerate(parts if filled.any() else ()):
                yield output, voters.queries, count_votes(voters, weights, own, by_class)

    def _read_targets(self, y: Input, weights: Floats) -> Indices:
        self.class_weight_: Floats | None = None
        if y.ndim == 2 and y.shape[1] > 1:
            if self.class_weight is not None:
                raise ValueError("class_weight needs one output. Give sample_weight instead.")
            classes, codes = zip(*map(numbered_labels, check_array(y, dtype=None).T), strict=True)
            self.classes_ = list(classes)
            return np.column_stack(codes)
        labels = column_or_1d(y, warn=True)
        self.classes_, numbers = numbered_labels(labels)
        if self.class_weight is not None:
            self.class_weight_ = class_weights(
                self.class_weight, self.classes_, labels, numbers, weights
            )
        return numbers

    def _as_matrix(self, targets: Indices) -> Data:
        codes = targets.reshape(len(targets), -1)
        sizes = np.array([len(own) for own in self._outputs])
        require_sound(codes.shape[1] == len(sizes) and codes.min() >= 0 and (codes < sizes).all())
        columns = (codes + sizes.cumsum() - sizes).ravel()
        offsets = np.arange(len(codes) + 1) * len(sizes)
        return sparse.csr_array((np.ones(codes.size), columns, offsets), (len(codes), sizes.sum()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _total_weights(voters: Neighborhoods, weights: Floats, masses: Floats) -> Floats:
    totals: Floats = voters.matrix(weights, len(masses)) @ masses
    return totals
