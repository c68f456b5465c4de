"""Which of a query's neighbours vote, and with what weight."""

from dataclasses import dataclass

import numpy as np

from kinlearn.arrays import Flags, Floats
from kinlearn.search.metrics import Metric
from kinlearn.search.neighborhoods import Neighborhoods, strictly_closer


@dataclass(frozen=True)
class Rule:
    """How an estimate is made from the k nearest rows."""

    weights: str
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
        if self.weights == "uniform":
            return weights
        # Relative to the nearest, 1 / distance cannot overflow, and rows at 0 take all the weight.
        distances = metric.report(lists.distances)
        nearest = distances[lists.spread(lists.offsets[:-1])]
        np.divide(nearest, distances, out=weights, where=distances > 0)
        return weights


def are_mutual(lists: Neighborhoods, radii: Floats) -> Flags:
    """Tell which of the listed groups would have the query among their own k nearest."""
    return ~strictly_closer(radii[lists.groups], lists.distances)
