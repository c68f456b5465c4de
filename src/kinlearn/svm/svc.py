"""The support vector classifier."""

from collections.abc import Iterable

import numpy as np

from kinlearn.data.arrays import Floats, Input
from kinlearn.data.targets import ClassWeight
from kinlearn.kernels.names import KernelLike
from kinlearn.solvers.dual import DualProblems
from kinlearn.svm.classifier import KernelClassifier
from kinlearn.svm.paths import PenalisedMachine
from kinlearn.svm.training import Task, check_penalty


class SVC(KernelClassifier, PenalisedMachine):
    """Support vector classification: minimises C Σ max(0, 1 - yᵢ f(xᵢ)) + ½‖w‖².

    It has scikit-learn's parameters and fitted attributes. Features are not scaled.

    Parameters
    ----------
    C : float, default=1.0
        The price of a row inside the margin.
    kernel : str, Kernel or callable, default="rbf"
        A name such as "linear", "rbf", "poly", "spectrum" or "precomputed", an object from
        `kinlearn.kernels`, or a function of two blocks of rows.
    degree, gamma, coef0
        The parameters of a kernel that is given by name.
    shrinking : bool, default=True
        Whether to set aside rows that are far from mattering. It changes the time, not the model.
    probability : bool, default=False
        Whether to calibrate `predict_proba`, on five held-out folds. It changes neither `predict`
        nor `decision_function`, so with class weights the predicted class may not be the likeliest.
    tol : float, default=1e-3
        The largest `kkt_violation_` to accept.
    cache_size : float, optional
        The most megabytes for kernel values, in all. By default it is from 200 to 1,000, as the
        machine's memory allows.
    class_weight : dict or "balanced", optional
        Multiplies C for the rows of each class.
    verbose : bool, default=False
        Whether to show a progress bar.
    max_iter : int, default=-1
        The most pair updates for each machine.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        A column for each class, or for each one-vs-one machine.
    break_ties : bool, default=True
        Whether tied votes go to the larger decision value, rather than to the first class.
    random_state : int or RandomState, optional
        Draws the folds for `probability`.
    multi_class : {"ovo", "ovr"}, default="ovo"
        A machine for each pair of classes, or for each class against all the others.
    time_limit : float, optional
        Seconds after which to stop, with a `ConvergenceWarning`.
    n_jobs : int, optional
        Threads. By default, every core.
    device : str, default="cpu"
        "cuda", "cuda:1" or "mps" for a GPU, through PyTorch. It takes dense rows.
    warm_start : bool, default=False
        Whether to start from the last fit, row by row. It changes the time, not the model.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
    support_ : ndarray
        The support vectors' places among the rows as given, class after class.
    support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_
        As in scikit-learn. With `multi_class="ovr"`, `dual_coef_` has a row for each class.
    kernel_ : Kernel
        The kernel in use, with a number for `gamma`.
    kkt_violation_ : float
        The gap of the most violating pair, in float64, the largest over all machines. It is at
        most `tol` unless a `ConvergenceWarning` was raised.

    Examples
    --------
    >>> SVC(C=10).fit([[0, 0], [1, 1], [0, 1], [1, 0]], ["a", "a", "b", "b"]).predict([[0.9, 0.1]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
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
        self.C = C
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
        check_penalty(self.C)
        return super()._task(y, weights)

    def _problems(self, task: Task) -> Iterable[DualProblems]:
        return self._scheme().problems(task, self.C)
