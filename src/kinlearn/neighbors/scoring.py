"""The held-out error of every k, from one search.

A neighbour votes for every k from its rank on, and under the mutual rule from the larger of its
rank for the query and the query's rank for it. So running sums along the ranks score every k.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.rows import squared_norms
from kinlearn.neighbors.ranks import ReverseRanks, forward_ranks
from kinlearn.neighbors.rules import Rule
from kinlearn.search.groups import Groups
from kinlearn.search.index import NeighborIndex
from kinlearn.search.neighborhoods import Neighborhoods

# Targets as a matrix, and their weights unless those are all 1.
WeightedTargets: TypeAlias = tuple[Data, Floats | None]


@dataclass(frozen=True)
class Targets:
    """All that the errors need to know of the targets of each group of identical rows."""

    means: loops.Means
    width: int
    counts: Indices
    masses: Floats  # the counts, or the weights of rows that are each a group of their own
    scatters: Floats  # the sum of squared deviations from the mean
    squares: Floats  # the sum of squares, which is the error of answering 0

    @classmethod
    def of(cls, examples: WeightedTargets, groups: Groups, training: Data) -> "Targets":
        """Summarise numbers, or sparse class indicators, to be compared with `training` ones."""
        y, weights = examples
        masses = groups.counts.astype(np.float64) if weights is None else weights
        squares = groups.total(squared_norms(y))
        if sparse.issparse(y):
            means = groups.total(y).copy()
            means.data /= np.repeat(groups.counts, np.diff(means.indptr))
            scatters = squares - groups.counts * squared_norms(means)
        else:
            # Sums start from a typical target, or a large offset would drown the errors.
            y = y - np.quantile(training, 0.5, axis=0, method="lower")
            means = groups.total(y) / groups.counts[:, None]
            scatters = groups.total(squared_norms(y - means[groups.of_row]))
            means = sparse.csr_array(means)
        native = loops.Means(means.indptr, means.indices, means.data, y.shape[1])
        return cls(
            native, y.shape[1], groups.counts, masses, scatters, squares * masses / groups.counts
        )


@dataclass(frozen=True)
class Trial:
    """Held-out rows to predict. Without `queries`, each training row is held out in turn."""

    index: NeighborIndex
    targets: Targets
    rule: Rule
    queries: Data | None
    truths: Targets

    @classmethod
    def leaving_out(cls, index: NeighborIndex, examples: WeightedTargets, rule: Rule) -> "Trial":
        """Predict each training row from the others."""
        index = index if examples[1] is None else index.unmerged
        targets = Targets.of(examples, index.groups, examples[0])
        return cls(index, targets, rule, None, targets)

    @classmethod
    def holding_out(
        cls,
        index: NeighborIndex,
        examples: WeightedTargets,
        rule: Rule,
        queries: Data,
        truth: WeightedTargets,
    ) -> "Trial":
        """Predict `truth` at `queries`."""
        index, y = index if examples[1] is None else index.unmerged, examples[0]
        truths = Targets.of(truth, Groups.singles(queries.shape[0]), y)
        return cls(index, Targets.of(examples, index.groups, y), rule, queries, truths)

    @property
    def largest_k(self) -> int:
        return self.index.n_rows - (self.queries is None)

    def mean_errors(
        self, most: int, room: int, slab_size: int, only: Indices | None = None
    ) -> Floats:
        """Score k = 1 to `most` on all queries, or `only` some, within `ReverseRanks`' bounds."""
        if most == 0:
            return np.empty(0)
        masses = self.truths.masses if only is None else self.truths.masses[only]
        leaving_out = self.queries is None
        batches = self.index.neighborhoods(self.queries, most + leaving_out, only=only)
        ranked: Iterator[tuple[Neighborhoods, Indices | None]]
        if self.rule.mutual:
            ranked = ReverseRanks(self.index, most, room, slab_size).of(batches, own=leaving_out)
        else:
            ranked = ((lists, None) for lists in batches)
        errors = np.zeros(most)
        for lists, reverse in ranked:
            self._add_errors(lists, reverse, errors)
        errors /= masses.sum() * self.truths.width
        return errors

    def _add_errors(self, lists: Neighborhoods, reverse: Indices | None, errors: Floats) -> None:
        counts = self.targets.counts[lists.groups]
        if self.queries is None:
            counts -= lists.groups == lists.spread(lists.queries)
            present = counts > 0
            lists, counts = lists.keep_entries(present), counts[present]
            reverse = None if reverse is None else reverse[present]
        weights = self.rule.weigh(lists, self.index.metric) * counts
        if not np.array_equal(self.targets.masses, self.targets.counts):
            weights *= self.targets.masses[lists.groups]
        ranks, truths = forward_ranks(lists, counts), self.truths

        def add(joining: Indices, ends: Indices) -> None:
            voters = lists.offsets, lists.groups, joining, weights, self.targets.means
            held_out = truths.means, lists.queries, truths.masses, truths.scatters, ends
            loops.add_errors(*voters, *held_out, errors, self.index.backend.threads)

        # The fallback answers for every k below the first that has a mutual neighbour.
        first_mutual = np.full(len(lists.queries), len(errors) + 1)
        if reverse is not None:
            mutual = np.maximum(ranks, reverse)
            add(mutual, first_mutual)
            first_mutual = np.minimum(first_mutual, np.minimum.reduceat(mutual, lists.offsets[:-1]))
        if self.rule.on_empty == "zero":
            ending = np.bincount(first_mutual, truths.squares[lists.queries], len(errors) + 2)
            errors += np.cumsum(ending[:1:-1])[::-1]
        else:
            add(ranks, first_mutual)
