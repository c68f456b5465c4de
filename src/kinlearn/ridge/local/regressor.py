"""Local kernel ridge regression."""

from sklearn.base import MultiOutputMixin, RegressorMixin

from kinlearn.data.arrays import Floats, Input
from kinlearn.data.targets import numeric_targets
from kinlearn.kernels.names import KernelLike
from kinlearn.ridge.local.base import LocalMachine


class LocalKernelRidge(MultiOutputMixin, RegressorMixin, LocalMachine):
    """Nearly `KernelRidge` with an intercept, in time and memory that grow in step with the rows.

    f(x) = intercept + Σ βⱼ K(x, landmark j) + share x Σ wₖ(x) gₖ(x). The landmarks carry the broad
    shape. Each gₖ is kernel ridge regression of their residuals within one cell of near rows. The
    cells overlap, and their weights wₖ change continuously and add up to 1.

    Parameters
    ----------
    alpha : float, default=1.0
        The penalty, as in `KernelRidge`.
    kernel : str, Kernel or callable, default="exponential"
        Any kernel on rows of numbers, as for `SVC`. Sparse rows are made dense.
    gamma : float, "scale" or "auto", default="scale"
        For a named kernel.
    max_centers : int, optional
        The most landmarks and centres in all. Each is then the mean of several rows, and the model
        holds no training row. By default every distinct row is a centre, and up to 2,500 of them
        are solved exactly.
    random_state : int or RandomState, default=0
    time_limit : float, optional
        Seconds after which to stop, with a `ConvergenceWarning`. Where a cell is left unsolved, the
        landmarks answer alone.
    verbose : bool, default=False
        Whether to show a progress bar for each step.
    n_jobs : int, optional
        Threads, which change no result. By default, every core.

    Attributes
    ----------
    kernel_ : Kernel
    intercept_ : ndarray of shape (n_targets,)
    landmarks_ : ndarray of shape (n_landmarks, n_features)
    landmark_coef_ : ndarray of shape (n_landmarks, n_targets)
    centers_ : ndarray of shape (n_centers, n_features)
        The rows, or the means of rows, that the cells are made of.
    cell_centers_ : ndarray of shape (n_cells, n_features)
    support_ : ndarray
        The row of `X` that each kept row is. It is empty if the model keeps only means of rows.
    share_ : ndarray of shape (n_targets,)
        How much of the cells' correction is added, as leave-one-out errors suggest.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(0, 6, size=(5000, 2))
    >>> model = LocalKernelRidge(alpha=0.01).fit(X, np.sin(X[:, 0] * X[:, 1]))
    >>> model.predict([[1, np.pi / 2]]).round(1)
    array([1.])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        kernel: KernelLike = "exponential",
        gamma: float | str = "scale",
        max_centers: int | None = None,
        random_state: Input = 0,
        time_limit: float | None = None,
        verbose: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.max_centers = max_centers
        self.random_state = random_state
        self.time_limit = time_limit
        self.verbose = verbose
        self.n_jobs = n_jobs

    def predict(self, X: Input) -> Floats:
        """Return f(x), with a column for each target if `y` had columns."""
        return self._values(X).reshape(-1, *self.target_shape_)

    def _targets(self, y: Input, weights: Floats, *, reset: bool) -> tuple[Floats, Floats]:
        targets = numeric_targets(y, len(weights))
        if reset:
            self.target_shape_ = targets.shape[1:]
        elif targets.shape[1:] != self.target_shape_:
            wanted = (len(targets), *self.target_shape_)
            raise ValueError(f"y has shape {targets.shape}, but the sample calls for {wanted}.")
        return targets.reshape(len(targets), -1), weights
