"""Kernel ridge regression."""

from typing import Any

from sklearn.base import MultiOutputMixin, RegressorMixin

from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_weights
from kinlearn.data.targets import numeric_targets
from kinlearn.kernels.names import KernelLike
from kinlearn.ridge.base import RidgeMachine
from kinlearn.stopping import Deadline, Stop


class KernelRidge(MultiOutputMixin, RegressorMixin, RidgeMachine):
    """Minimises Σ wᵢ (yᵢ - f(xᵢ))² + alpha ‖f‖², where f(x) = Σ cᵢ K(x, xᵢ) + intercept.

    It has scikit-learn's parameters and fitted attributes. A small problem is solved directly, and
    a large one by preconditioned conjugate gradients, without the n x n matrix.

    Parameters
    ----------
    alpha : float or array-like, default=1.0
        The penalty, or one for each target.
    kernel : str, Kernel or callable, default="linear"
        A name of scikit-learn's or kinlearn's, or an object from `kinlearn.kernels`. As in
        scikit-learn, a function takes two rows and `kernel_params`. One of two blocks is far
        quicker, and goes in `kernels.Function`.
    gamma : float or "scale", optional
        For a named kernel. By default 1 / features.
    degree, coef0, kernel_params
        As in scikit-learn.
    fit_intercept : bool, default=False
        Whether to add an intercept, which is not penalised.
    tol : float, default=1e-8
        The largest `residual_` at which the solver stops.
    max_iter : int, default=1000
        The most steps of conjugate gradients.
    time_limit : float, optional
        Seconds after which to stop, with a `ConvergenceWarning`.
    n_jobs : int, optional
        Threads. By default, every core.
    device : str, default="cpu"
        "cuda", "cuda:1" or "mps" for a GPU, through PyTorch. It takes dense rows.

    Attributes
    ----------
    X_fit_ : rows
    dual_coef_ : ndarray of shape (n_rows,) or (n_rows, n_targets)
    intercept_ : float or ndarray of shape (n_targets,)
    primal_coef_ : ndarray of shape (n_monomials, n_targets)
        Only where float64 cannot resolve the matrix of a linear or polynomial kernel, as with
        unscaled columns or a tiny `alpha`. f is then fitted and computed as these weights on the
        columns, or on their products.
    kernel_ : Kernel
    residual_ : float
        ‖y - f - c alpha / w‖ / ‖y‖ in float64, the largest over the targets. It is at most `tol`
        unless a `ConvergenceWarning` was raised. A large fit that runs out of time estimates it
        from a sample of the rows.
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = KernelRidge(1e-3, kernel="rbf").fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        alpha: Input = 1.0,
        *,
        kernel: KernelLike = "linear",
        gamma: float | str | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        tol: float = 1e-8,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        rows = self._read(X)
        targets = numeric_targets(y, rows.shape[0])
        weights = check_weights(sample_weight, rows.shape[0])
        stop = self._solve(rows, targets.reshape(len(targets), -1), weights, deadline)
        if targets.ndim == 1:
            self.dual_coef_, self.intercept_ = self.dual_coef_[:, 0], self.intercept_[0]
        return stop

    def predict(self, X: Input) -> Floats:
        """Return f(x), with a column for each target if `y` had columns."""
        values = self._values(X)
        return values if self.dual_coef_.ndim == 2 else values[:, 0]
