"""Neighbour search with nothing to predict."""

from typing import Any, Self

from kinlearn.data.arrays import Input
from kinlearn.data.checks import check_integer
from kinlearn.neighbors.queries import CountQueries, RadiusQueries
from kinlearn.search.names import MetricLike


class NearestNeighbors(CountQueries, RadiusQueries):
    """Exact search for the k nearest training rows, or for those within a radius.

    Parameters
    ----------
    n_neighbors : int, default=5
        The k that `kneighbors` uses unless given another.
    radius : float, default=1.0
        The same for `radius_neighbors`.
    algorithm : {"auto", "kd_tree", "ball_tree", "brute"}, default="auto"
        It changes the speed and never the answer. "auto" tries a k-d tree on a few rows, and scans
        if the tree prunes too little. "ball_tree" means "auto". Only dense rows can have a tree,
        and not under every kernel; the others are always scanned.
    metric : str, Kernel or callable, default="minkowski"
        A name that scikit-learn knows, a function of two rows, or a kernel object, which stands
        for sqrt(K(a, a) + K(b, b) - 2 K(a, b)). "precomputed" distances may be sparse.
    p : float, default=2
        The order of "minkowski".
    metric_params : dict, optional
        Such as the weights `w` of "minkowski", or `V` or `VI` of "mahalanobis".
    leaf_size : int, default=30
        Accepted as in scikit-learn. It has no effect.
    n_jobs : int, optional
        Threads. By default, every core.
    device : str, default="cpu"
        "cuda", "cuda:1" or "mps" for a GPU, through PyTorch. It takes dense rows.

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
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Input, y: Input = None) -> Self:
        """Keep the rows of `X` to be searched. `X` may be a fitted search. `y` is ignored."""
        k = (
            5
            if self.n_neighbors is None
            else check_integer("n_neighbors", self.n_neighbors, at_least=1)
        )
        self._keep(self._read_training(X))
        self.n_neighbors_ = k
        return self
