"""The support vector regressor."""

from collections.abc import Iterable

import numpy as np
from sklearn.base import RegressorMixin

from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_number
from kinlearn.data.ragged import RowLists
from kinlearn.data.targets import numeric_target
from kinlearn.kernels.names import KernelLike
from kinlearn.solvers.dual import DualProblems
from kinlearn.svm.paths import PenalisedMachine
from kinlearn.svm.training import Task, check_penalty


class SVR(RegressorMixin, PenalisedMachine):
    """Support vector regression: minimises C Σ max(0, abs(yᵢ - f(xᵢ)) - epsilon) + ½‖w‖².

    It has scikit-learn's parameters and fitted attributes. Neither features nor target are scaled,
    and `C`, `epsilon` and `tol` are in the target's unit. `SVRCV` chooses them to suit it.

    Parameters
    ----------
    C : float, default=1.0
        The price of each unit of error beyond `epsilon`.
    epsilon : float, default=0.1
        The error that costs nothing.
    kernel, degree, gamma, coef0, tol, shrinking, cache_size, verbose, max_iter, time_limit
    n_jobs, device, warm_start
        As for `SVC`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_
        As in scikit-learn.
    kernel_, kkt_violation_
        As for `SVC`.

    Examples
    --------
    >>> SVR(kernel="linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]])
    array([7.])
    """

    def __init__(
        self,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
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
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.warm_start = warm_start

    def predict(self, X: Input) -> Floats:
        """Return f(x) for each row."""
        return self._first_machine(X)

    def _task(self, y: Input, weights: Floats) -> Task:
        check_penalty(self.C)
        check_number("epsilon", self.epsilon, at_least=0)
        return Task.of(numeric_target(y, len(weights)), weights)

    def _problems(self, task: Task) -> Iterable[DualProblems]:
        bounds = self.C * task.weights
        rows, start = RowLists.single(task.rows), np.zeros(len(bounds))
        return [DualProblems(rows, task.targets, -bounds, bounds, start, float(self.epsilon))]
