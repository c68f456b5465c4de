"""The one-class support vector machine."""

from collections.abc import Iterable

import numpy as np
from sklearn.base import OutlierMixin

from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_number
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.names import KernelLike
from kinlearn.solvers.dual import DualProblems, Solutions, filled
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.training import Task


class OneClassSVM(OutlierMixin, KernelMachine):
    """Outlier detection: minimises ½ Σ αᵢ αⱼ K(xᵢ, xⱼ) for 0 <= αᵢ <= 1 and Σ αᵢ = nu n.

    It has scikit-learn's parameters and fitted attributes. Features are not scaled.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the training rows are outliers, and at least this share are support
        vectors.
    tol : float, default=1e-3
        As for `SVC`. Below nu=0.1 it shrinks in step with `nu`, as the coefficients do.
    kernel, degree, gamma, coef0, shrinking, cache_size, verbose, max_iter, time_limit
    n_jobs, device, warm_start
        As for `SVC`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, offset_, coef_, n_iter_
        As in scikit-learn.
    kernel_, kkt_violation_
        As for `SVC`.

    Examples
    --------
    >>> OneClassSVM(gamma=0.1, nu=0.2).fit([[0], [0.4], [0.6], [1]]).predict([[0.5], [9]])
    array([ 1, -1])
    """

    _easier = "a larger nu"
    _balanced = False

    def __init__(
        self,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.warm_start = warm_start

    @property
    def offset_(self) -> Floats:
        """What `decision_function` takes off `score_samples`."""
        return -self.intercept_

    def decision_function(self, X: Input) -> Floats:
        """Return f(x), which is negative for an outlier."""
        return self._first_machine(X)

    def score_samples(self, X: Input) -> Floats:
        """Return Σ αᵢ K(x, xᵢ), which is larger for a more usual row."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Input) -> Indices:
        """Return -1 for an outlier and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _task(self, y: Input, weights: Floats) -> Task:
        check_number("nu", self.nu, above=0, at_most=1)
        return Task.of(np.zeros(len(weights)), weights)

    def _tolerance_unit(self, task: Task) -> float:
        # With K(x, x) = 1 the offset is at least the mean coefficient, so the default tolerance
        # stays within the hundredth of it that the boundary may move by.
        return min(1.0, 10 * self.nu * float(task.weights.mean()))

    def _problems(self, task: Task) -> Iterable[DualProblems]:
        rows = RowLists.single(task.rows)
        start = filled(rows, task.weights, np.array([self.nu * task.weights.sum()]))
        return [DualProblems(rows, task.targets, np.zeros(len(start)), task.weights, start)]

    def _adopt(self, X: Data, task: Task, solutions: Solutions) -> None:
        super()._adopt(X, task, solutions)
        # Rounding puts rows on the boundary to either side of it, so it moves out by the violation
        # to count them all as inliers. A move of over 1% could make inliers of every row.
        size = abs(self.intercept_[0])
        self.intercept_ += min(self.kkt_violation_, self.tol, size / 100) + 1e-13 * size
