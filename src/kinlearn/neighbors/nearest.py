"""Neighbour search with nothing to predict."""

from typing import Any, Self

from kinlearn.arrays import Input
from kinlearn.checks import check_integer
from kinlearn.kernels import Kernel
from kinlearn.neighbors.base import NeighborsBase, check_tree_options


class NearestNeighbors(NeighborsBase):
    """Exact search for the k nearest training rows.

    Parameters
    ----------
    n_neighbors : int, default=5
        The k that `kneighbors` uses unless given another.
    algorithm : {"auto", "kd_tree", "ball_tree", "brute"}, default="auto"
        It changes the speed and never the answer. "auto" tries a k-d tree on a few rows, and scans
        if the tree prunes too little. "ball_tree" means "auto". Only dense rows can have a tree,
        and not under every kernel; the others are always scanned.
    metric : str or Kernel, default="minkowski"
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "precomputed", or a kernel
        object, which stands for sqrt(K(a, a) + K(b, b) - 2 K(a, b)).
    p : float, default=2
        The order of "minkowski", at least 1.
    leaf_size, metric_params
        Accepted as in scikit-learn. The first has no effect, and the second must be None.
    n_jobs : int, optional
        Threads. By default, every core.

    Examples
    --------
    >>> search = NearestNeighbors(n_neighbors=2).fit([[0], [1], [3]])
    >>> search.kneighbors([[2.5]])
    (array([[0.5, 1.5]]), array([[2, 1]]))
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str | Kernel = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Input, y: Input = None) -> Self:
        """Keep the rows of `X` to be searched. `y` is ignored."""
        check_tree_options(self.leaf_size, self.metric_params)
        k = check_integer("n_neighbors", self.n_neighbors, at_least=1)
        self._keep(self._read_training(X))
        self.n_neighbors_ = k
        return self
