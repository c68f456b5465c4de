"""Machines whose share of support vectors is set by `nu` (Schölkopf and others, 2000).

Each has a second equality constraint, so its variables lie on two sides.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.base import RegressorMixin

from kinlearn.data.arrays import Floats, Indices, Input
from kinlearn.data.checks import check_number
from kinlearn.data.ragged import RowLists
from kinlearn.data.targets import ClassWeight, numeric_target
from kinlearn.kernels.names import KernelLike
from kinlearn.solvers.dual import DualProblems, DualStopping, Fitted, Solutions, filled
from kinlearn.stopping import Stop
from kinlearn.svm.classifier import KernelClassifier
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.training import Task, Training

# The margin of a machine is never taken to be less than this, so `tol` can shrink only so far.
_LEAST_MARGIN = 1e-9


class NuSVC(KernelClassifier):
    """Support vector classification, in which `nu` takes the place of C.

    It has scikit-learn's parameters and fitted attributes. Features are not scaled.

    Parameters
    ----------
    nu : float, default=0.5
        In each machine, at most this share of the rows are inside the margin, and at least this
        share are support vectors. It cannot exceed twice the share of the smaller class.
    kernel, degree, gamma, coef0, shrinking, probability, tol, cache_size, class_weight, verbose
        As for `SVC`, whose attributes it has too. `kkt_violation_` is in units of the margin.
    max_iter, decision_function_shape, break_ties, random_state, multi_class, time_limit
        Likewise.
    n_jobs, device, warm_start
        Likewise.

    Examples
    --------
    >>> NuSVC().fit([[0, 0], [1, 1], [0, 1], [1, 0]], ["a", "a", "b", "b"]).predict([[0.9, 0.1]])
    array(['b'], dtype='<U1')
    """

    _easier = "a larger nu"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = True,
        random_state: int | np.random.RandomState | None = None,
        multi_class: str = "ovo",
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.multi_class = multi_class
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device
        self.warm_start = warm_start

    def _task(self, y: Input, weights: Floats) -> Task:
        nu, task = check_number("nu", self.nu, above=0, at_most=1), super()._task(y, weights)
        totals = np.bincount(task.targets, task.weights)
        totals = totals[totals > 0]
        rivals = totals.max() if self.multi_class == "ovo" else totals.sum() - totals.min()
        if nu > (most := 2 * totals.min() / (totals.min() + rivals)) * (1 + 1e-12):
            raise ValueError(
                f"This nu is infeasible: it is {nu:g}, but with classes of these sizes it can be "
                f"at most {most:.4g}, twice the share of the smallest in its machine."
            )
        return task

    def _problems(self, task: Task) -> Iterator[DualProblems]:
        """Minimise ½ cᵀ K c, where each class's coefficients add up to nu / 2 of all the weight."""
        for plain in self._scheme().problems(task, 1.0):
            order = np.argsort(2 * plain.rows.owners() + (plain.target < 0), kind="stable")
            positive = plain.target[order] > 0
            lower, upper = plain.lower[order], plain.upper[order]
            offsets = plain.rows.offsets.repeat(2)[:-1]
            offsets[1::2] += plain.rows.count(positive)
            sides, room = RowLists(offsets, plain.rows.ids[order]), upper - lower
            totals = sides.reduce(np.add, room, 0.0).reshape(-1, 2)
            # A fold of the calibration may have too few rows of a class for the whole of nu.
            wanted = np.minimum(self.nu * totals.mean(axis=1), totals.min(axis=1))
            start = np.where(positive, 1, -1) * filled(sides, room, wanted.repeat(2))
            yield DualProblems(sides, np.zeros(len(start)), lower, upper, start, n_sides=2)

    def _solved(
        self, training: Training, problems: Iterable[DualProblems], stopping: DualStopping
    ) -> Solutions:
        """Scale each machine so that its margin is 1. A narrow one needs a smaller tolerance.

        One with no margin at all is left as it is, and its violation is infinite.
        """
        given, tol = list(problems), stopping.tol
        has_rows = np.concatenate([some.sides.sizes for some in given]).reshape(-1, 2) > 0
        # A class that has no weight loses outright.
        lone = 1.0 * has_rows[:, :1] - has_rows[:, 1:] + np.array([-1, 1])
        steps = np.zeros(len(has_rows), np.int64)
        while True:
            found = training.solve(given, replace(stopping, tol=tol), fitted=True)
            levels = np.where(has_rows.all(axis=1, keepdims=True), found.levels, lone)
            margins, steps = np.diff(levels)[:, 0] / 2, steps + found.steps
            is_precise = found.violations <= stopping.tol * margins
            is_stuck = found.stop is not Stop.CONVERGED or tol <= _LEAST_MARGIN * stopping.tol
            if is_precise.all() or is_stuck:
                break
            needed = (margins - found.violations)[~is_precise].min() * stopping.tol
            given, tol = list(found.as_starts(given)), max(min(needed, tol / 2), tol / 1000)
        is_void = (margins <= _LEAST_MARGIN) & (found.stops <= Stop.STALLED)
        margins = np.where((margins > 0) & ~is_void, margins, 1.0)
        stops = np.where(
            is_precise | is_void, Stop.CONVERGED, np.maximum(found.stops, Stop.STALLED)
        )
        return replace(
            found,
            coef=found.coef / found.support.spread(margins),
            levels=levels / margins[:, None],
            violations=np.where(is_void, np.inf, found.violations / margins),
            steps=steps,
            stops=stops,
            fitted=None,
        )

    def _finish(
        self, training: Training, task: Task, solutions: Solutions, stopping: DualStopping
    ) -> Stop:
        if np.isinf(solutions.violations).any():
            raise ValueError(
                f"With nu={self.nu:g} no margin is left, since under this kernel the classes "
                "overlap too much. Raise nu, or scale the features."
            )
        return super()._finish(training, task, solutions, stopping)


class NuSVR(RegressorMixin, KernelMachine):
    """Support vector regression, in which `nu` takes the place of epsilon.

    It has scikit-learn's parameters and fitted attributes. Neither features nor target are scaled.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the rows are outside the tube, and at least this share are support
        vectors.
    C, kernel, degree, gamma, coef0, shrinking, tol, cache_size, verbose, max_iter, time_limit
        As for `SVR`, whose attributes it has too.
    n_jobs, device, warm_start
        Likewise.

    Examples
    --------
    >>> NuSVR(kernel="linear", C=100).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
    array([7.])
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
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
        check_number("C", self.C, above=0)
        check_number("nu", self.nu, above=0, at_most=1)
        return Task.of(numeric_target(y, len(weights)), weights)

    def _problems(self, task: Task) -> list[DualProblems]:
        """A row has a variable that pulls f up and one that pulls it down, which start equal."""
        bounds, zeros = self.C * task.weights, np.zeros(len(task.rows))
        start = filled(RowLists.single(task.rows), bounds, np.array([self.nu * bounds.sum() / 2]))
        sides = RowLists(np.arange(3) * len(bounds), np.tile(task.rows, 2))
        lower, upper = np.append(zeros, -bounds), np.append(bounds, zeros)
        problem = DualProblems(sides, np.tile(task.targets, 2), lower, upper, np.r_[start, -start])
        return [replace(problem, n_sides=2, fitted=Fitted(*np.zeros((2, len(lower)))))]

    def _arrange(self, task: Task, solutions: Solutions) -> tuple[Indices, Floats]:
        coef = np.bincount(solutions.support.ids, solutions.coef).astype(np.float64)
        support = np.flatnonzero(coef)
        self.n_support_, self.n_iter_ = np.array([len(support)]), int(solutions.steps[0])
        return support, coef[support][None]
