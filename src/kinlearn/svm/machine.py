"""What the kernel machines share: the course of a fit, and the fitted expansion."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for, predicting_backend
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_choice, check_integer, check_number, check_weights
from kinlearn.data.forms import as_rows, combine_rows, in_form_of, read_only
from kinlearn.data.inputs import read_rows
from kinlearn.data.rows import as_dense, picked
from kinlearn.fitted import derived, forget_derived, forget_fit
from kinlearn.kernels import Kernel, Linear, Precomputed
from kinlearn.kernels.names import KernelLike, as_kernel, describe_input
from kinlearn.solvers.dual import DualProblems, DualStopping, Solutions
from kinlearn.solvers.expansion import Expansion
from kinlearn.stopping import Deadline, Stop
from kinlearn.svm.progress import watched
from kinlearn.svm.training import Task, Training
from kinlearn.svm.warm_start import warm_starts
from kinlearn.tuning.fitting import Interruptible


class KernelMachine(Interruptible, BaseEstimator):
    """A subclass states its task and its problems. They are solved and stored here."""

    kernel: KernelLike
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    shrinking: bool
    cache_size: float | None
    verbose: bool | int
    max_iter: int
    time_limit: float | None
    n_jobs: int | None
    device: str
    warm_start: bool

    kernel_: Kernel

    # Whether each machine's coefficients add up to 0.
    _balanced: ClassVar[bool] = True

    def fit(self, X: Input, y: Input = None, sample_weight: Input = None) -> Self:
        """Learn from rows and their targets. A weight multiplies its row's bound."""
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, sample_weight))

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        stopping = self._stopping(deadline)
        check_choice("warm_start", self.warm_start, (True, False))
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        earlier = (self._terms().matrix(), self.support_) if is_warm else None
        training, task = self._begin(X, y, sample_weight)
        problems = self._problems(task)
        if earlier and earlier[0].shape[0] == self._machine_count():
            problems = warm_starts(problems, *earlier)
        stopping = replace(stopping, tol=stopping.tol * self._tolerance_unit(task))
        n_problems = self._machine_count() * self._pass_count()
        with watched(stopping, n_problems, self.verbose) as stopping:
            solutions = self._solved(training, problems, stopping)
            stop, rows = self._finish(training, task, solutions, stopping), training.X
        del training  # Its copy of the rows is freed before the support vectors are copied.
        self._adopt(rows, task, solutions)
        return stop

    @property
    def coef_(self) -> Data:
        """The weight of each feature in each machine. Only the linear kernel has these."""
        check_is_fitted(self)
        if not isinstance(self.kernel_, Linear):
            raise AttributeError("coef_ is only available when using a linear kernel")
        coef = combine_rows(self._terms().matrix(), self.support_vectors_, balanced=self._balanced)
        return read_only(coef)  # It is derived, so a change to it would be lost.

    def __sklearn_is_fitted__(self) -> bool:
        return "dual_coef_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        return describe_input(super().__sklearn_tags__(), self.kernel)

    @abstractmethod
    def _task(self, y: Input, weights: Floats) -> Task:
        """Check the subclass's parameters and the targets."""

    @abstractmethod
    def _problems(self, task: Task) -> Iterable[DualProblems]: ...

    def _solved(
        self, training: Training, problems: Iterable[DualProblems], stopping: DualStopping
    ) -> Solutions:
        return training.solve(problems, stopping)

    def _tolerance_unit(self, task: Task) -> float:
        """Return what `tol` is multiplied by."""
        return 1.0

    def _machine_count(self) -> int:
        return 1

    def _pass_count(self) -> int:
        """Return how many times a fit trains each machine."""
        return 1

    def _groups(self, task: Task, n_rows: int) -> Indices | None:
        """Number the groups of rows that each problem takes or leaves whole."""
        return None

    def _learn_more(
        self, training: Training, task: Task, solutions: Solutions, stopping: DualStopping
    ) -> Stop:
        """Do any further work on the same kernel matrix, and return why that ended."""
        return Stop.CONVERGED

    def _working_kernel(self) -> Kernel:
        return self.kernel_ if self._balanced else self.kernel_.definite()

    def _stopping(self, deadline: Deadline) -> DualStopping:
        check_choice("shrinking", self.shrinking, (True, False))
        tol = check_number("tol", self.tol, above=0)
        most = check_integer("max_iter", self.max_iter, at_least=-1)
        return DualStopping(tol, None if most == -1 else most, deadline, bool(self.shrinking))

    def _shortfall(self, stop: Stop) -> str:
        limits = f"tol={self.tol:g}, max_iter={self.max_iter}"
        return f"{super()._shortfall(stop)} Its violation is {self.kkt_violation_:.3g} ({limits})."

    def _begin(
        self, X: Input, y: Input, sample_weight: Input, repeats: int = 1
    ) -> tuple[Training, Task]:
        """Check the data, resolve the kernel, and set up its matrix."""
        forget_fit(self)
        kernel = as_kernel(self.kernel, gamma=self.gamma, degree=self.degree, coef0=self.coef0)
        rows = read_rows(self, X, kernel.takes, reset=True, float32=kernel.takes_float32)
        weights = check_weights(sample_weight, rows.shape[0])
        task = self._task(y, weights)
        self.kernel_ = kernel.resolved(rows, weights)
        if isinstance(self.kernel_, Precomputed):
            self.kernel_.check_training(rows)
        groups, backend = self._groups(task, rows.shape[0]), backend_for(self.n_jobs, self.device)
        kernel, passes = self._working_kernel(), repeats * self._pass_count()
        training = Training(kernel, rows, groups, self.cache_size, backend, self._balanced, passes)
        return training, task

    def _finish(
        self, training: Training, task: Task, solutions: Solutions, stopping: DualStopping
    ) -> Stop:
        """Do all but adopt these solutions, and return why the worst of them stopped."""
        further = self._learn_more(training, task, solutions, stopping)
        stop = max(further, solutions.stop)
        if stop is Stop.STALLED and vars(self).get("C") == np.inf:
            raise ValueError(
                "With C=inf a machine must fit every row, and none was found. Use a finite C."
            )
        return stop

    def _adopt(self, X: Data, task: Task, solutions: Solutions) -> None:
        """Become the model that these solutions describe."""
        forget_derived(self)
        support, dual_coef = self._arrange(task, solutions)
        self.support_ = support
        if self.kernel_.takes == "anything":
            self.support_vectors_ = X[support]
        else:
            is_matrix = isinstance(self.kernel_, Precomputed)
            self.support_vectors_ = in_form_of(
                X, np.empty((0, 0)) if is_matrix else picked(X, support)
            )
        self.intercept_ = solutions.intercepts
        self.kkt_violation_ = float(solutions.violations.max())
        self.fit_status_ = int(self.kkt_violation_ > self.tol)
        self.shape_fit_ = X.shape
        self.dual_coef_ = in_form_of(X, dual_coef)

    def _arrange(self, task: Task, solutions: Solutions) -> tuple[Indices, Floats]:
        """Record the counts of a fit, and return its `support_` and `dual_coef_`."""
        self.n_support_ = np.array([len(solutions.coef)])
        self.n_iter_: int | Indices = int(solutions.steps[0])
        return solutions.support.ids, solutions.coef[None]

    def _terms(self) -> Terms:
        """Return a sum over the support vectors for each machine."""
        return Terms.dense(as_dense(self.dual_coef_).T, self.intercept_)

    @derived
    def _expansion(self) -> Expansion:
        if isinstance(self.kernel_, Linear):
            vectors, terms = self.coef_, Terms.identity(self.intercept_)
        elif isinstance(self.kernel_, Precomputed):
            vectors, terms = np.empty((len(self.support_), 0)), self._terms()
        else:
            vectors, terms = self.support_vectors_, self._terms()
        vectors = vectors if self.kernel_.takes == "anything" else as_rows(vectors)
        return Expansion(
            self._working_kernel(), vectors, terms, predicting_backend(self.n_jobs, self.device)
        )

    def _queries(self, X: Input) -> Data:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        kernel = self.kernel_
        rows = read_rows(self, X, kernel.takes, reset=False, float32=kernel.takes_float32)
        return rows[:, self.support_] if isinstance(self.kernel_, Precomputed) else rows

    def _first_machine(self, X: Input) -> Floats:
        queries = self._queries(X)
        return self._expansion.map(queries, lambda values: values[0])
