"""Which of a query's neighbours vote, and with what weight."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from kinlearn.data.arrays import Flags, Floats, Input
from kinlearn.search.metrics import Metric
from kinlearn.search.neighborhoods import Neighborhoods, strictly_closer

Weights: TypeAlias = str | Callable[[Floats], Input] | None


@dataclass(frozen=True)
class Rule:
    """How an estimate is made from the k nearest rows."""

    weights: Weights
    mutual: bool = False
    on_empty: str = "knn"

    def voters(self, lists: Neighborhoods, radii: Floats) -> Neighborhoods:
        """Keep the neighbours that vote, given each group's distance to its own k-th nearest."""
        if not self.mutual:
            return lists
        voting = are_mutual(lists, radii)
        if self.on_empty == "knn":
            voting |= lists.spread(~lists.any(voting))
        return lists.keep_entries(voting)

    def weigh(self, lists: Neighborhoods, metric: Metric) -> Floats:
        """Return the weight of one row of each group listed."""
        weights = np.ones(len(lists.distances))
        if self.weights in ("uniform", None):
            return weights
        distances = metric.report(lists.distances)
        if callable(self.weights):
            return _apply(self.weights, lists, distances)
        # Relative to the nearest, 1 / distance cannot overflow, and rows at 0 take all the weight.
        nearest = distances[lists.spread(lists.offsets[:-1])]
        np.divide(nearest, distances, out=weights, where=distances > 0)
        return weights


def are_mutual(lists: Neighborhoods, radii: Floats) -> Flags:
    """Tell which of the listed groups would have the query among their own k nearest."""
    return ~strictly_closer(radii[lists.groups], lists.distances)


def _apply(function: Callable[[Floats], Input], lists: Neighborhoods, distances: Floats) -> Floats:
    """Call `function` on the lists of each length, as the rows of a matrix."""
    weights, sizes = np.empty_like(distances), lists.sizes
    for size in np.unique(sizes[sizes > 0]):
        entries = lists.offsets[:-1][sizes == size, None] + np.arange(size)
        given = np.asarray(function(distances[entries]), dtype=np.float64)
        if given.shape != entries.shape or not (given >= 0).all():
            raise ValueError("weights must return a number, 0 or more, for each distance.")
        # As 1 / distance does at 0, an infinite weight leaves none to the others.
        given = np.where(np.isinf(given).any(axis=1, keepdims=True), np.isinf(given), given)
        if not given.any(axis=1).all():
            raise ValueError("weights gave 0 to every neighbour of a query.")
        weights[entries] = given / given.max(axis=1, keepdims=True)
    return weights
