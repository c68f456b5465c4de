"""Searching precomputed sparse distances, in which a missing entry is no neighbour."""

from typing import Any

import numpy as np
from scipy import sparse

from kinlearn.backends.protocol import Found, TopK
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.ragged import RowLists, places_in_lists
from kinlearn.search.neighborhoods import strictly_closer


class GraphSearcher:
    def __init__(self, graph: Data) -> None:
        self._graph = graph

    def __call__(self, queries: Any, k: int) -> TopK:
        graph = self._graph if queries is None else queries.values

        def run(ids: Indices, limit: int, radii: Floats) -> Found:
            part = _every_entry(graph[ids])
            lists = RowLists(part.indptr.astype(np.int64), part.indices.astype(np.int64))
            owners = lists.owners()
            order = np.lexsort((lists.ids, part.data, owners))
            distances, reaches = part.data[order], np.full(len(ids), np.inf)
            has_k = lists.sizes >= k
            reaches[has_k] = distances[lists.offsets[:-1][has_k] + k - 1]
            kept = ~strictly_closer(reaches[owners], distances) & (
                places_in_lists(lists.sizes) < limit
            )
            if len(radii):
                kept &= distances <= radii[ids][owners]
            return lists.count(kept), reaches, lists.ids[order][kept], distances[kept]

        return TopK(np.arange(graph.shape[0]), run)


def _every_entry(distances: Data) -> Data:
    """In dense rows a 0 is a distance like any other, so it must be stored."""
    if sparse.issparse(distances):
        return distances
    graph = sparse.csr_array(np.ones(distances.shape))
    graph.data = distances.ravel()
    return graph
