"""Logistic regression and the linear SVM."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from scipy.special import expit, log_softmax
from sklearn.base import ClassifierMixin

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Floats, Indices, Input, Labels
from kinlearn.data.checks import check_choice, check_weights
from kinlearn.data.targets import encode_classes
from kinlearn.linear.base import LinearModel
from kinlearn.linear.training import HINGES, fit_classes, row_costs
from kinlearn.solvers.primal import Design, LinearFit, PrimalStopping
from kinlearn.tuning.calibration import decide


class DecidingClassifier(ClassifierMixin):
    """Predicts by `decision_function`: its sign for two classes, and otherwise its largest."""

    def predict(self, X: Input) -> Labels:
        """Return the class of each row."""
        scores = self.decision_function(X)
        return decide(np.asarray(self.classes_), scores)


class _LinearClassifier(DecidingClassifier, LinearModel):
    C: float
    _no_penalty: tuple[None, ...] = ()

    def decision_function(self, X: Input) -> Floats:
        """Return w·x + b: a column for each class, or for two classes that of the second alone."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _price(self, design: Design) -> float:
        return self.C

    @abstractmethod
    def _loss(self) -> Literal["logistic", "squared_hinge", "hinge"]: ...

    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        loss = self._loss()
        has_l1 = bool(vars(self).get("l1_ratio"))
        if has_l1 or self.penalty not in ("l2", "deprecated", *self._no_penalty):
            raise ValueError(
                "kinlearn's only penalty is 'l2' (l1_ratio=0). For L1 or the elastic net, use "
                f"scikit-learn's {type(self).__name__}."
            )
        design = self._design(X)
        labels = encode_classes(y, check_weights(weights, design.rows.shape[0]), self.class_weight)
        costs = row_costs(self._price(design), labels.weights)
        with blas_threads_for(design.rows.size, self.n_jobs):
            fit = fit_classes(
                design, labels.codes, len(labels.classes), costs, loss, stopping, self.n_jobs, warm
            )
        self.classes_, self.coef_, self.intercept_ = labels.classes, fit.coef, fit.intercept
        return fit


class LogisticRegression(_LinearClassifier):
    """Minimises C Σ log(1 + exp(-yᵢ (w·xᵢ + b))) + ½‖w‖². With many classes it is multinomial.

    Rows may be dense or sparse, and need no scaling for the solver's sake.

    Parameters
    ----------
    C : float, default=1.0
        The price of errors. A larger one fits the training rows more closely, and `inf` has no
        penalty.
    tol : float, default=1e-4
        The duality gap at which to stop, relative to the objective or, where that is less, to
        what the features gain over a constant.
    fit_intercept : bool, default=True
        The intercept is not penalised.
    class_weight : dict or "balanced", optional
        Multiplies C for the rows of each class.
    max_iter : int, default=1000
        The most Newton steps.
    time_limit : float, optional
        Seconds after which to stop, with a `ConvergenceWarning`.
    n_jobs : int, optional
        Threads. By default, every core.
    warm_start : bool, default=False
        Whether to start from the coefficients of the last fit. It changes the time, not the model.
    penalty, l1_ratio
        For scripts written for scikit-learn. They must ask for the L2 penalty, or for none.
    solver, dual, intercept_scaling, random_state, verbose
        Likewise, and they have no effect: there is one solver, which is deterministic and silent.

    Attributes
    ----------
    classes_ : ndarray
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) for more than two
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : ndarray of shape (1,)
        The Newton steps taken.

    Examples
    --------
    >>> model = LogisticRegression().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> model.predict_proba([[1.5], [4]]).round(2)
    array([[0.5 , 0.5 ],
           [0.08, 0.92]])
    """

    _no_penalty = (None,)

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: Input = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        penalty: Literal["l2"] | None = "l2",
        l1_ratio: float | None = 0.0,
        solver: str | None = None,
        dual: bool = False,
        random_state: Input = None,
        verbose: int = 0,
        intercept_scaling: float = 1,
        warm_start: bool = False,
    ) -> None:
        self.intercept_scaling = intercept_scaling
        self.C = C
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.solver = solver
        self.dual = dual
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def _loss(self) -> Literal["logistic"]:
        return "logistic"

    def _price(self, design: Design) -> float:
        """Without a penalty, C is so large that even the smallest column feels none."""
        if self.penalty is not None and np.inf != self.C:
            return self.C
        sizes = design.magnitudes[design.magnitudes > 0]
        return 1e10 / float(sizes.min().clip(1e-30)) ** 2

    def _reported(self, steps: int) -> Indices:
        return np.array([steps])

    def predict_log_proba(self, X: Input) -> Floats:
        """Return the logarithm of `predict_proba`, which stays exact where that rounds to 0."""
        scores = self._scores(X)
        if scores.shape[1] == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        logs: Floats = log_softmax(scores, axis=1)
        return logs

    def predict_proba(self, X: Input) -> Floats:
        """Return the probability of each class, in the order of `classes_`."""
        scores = self._scores(X)
        if scores.shape[1] == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return np.ascontiguousarray(odds)


class LinearSVC(_LinearClassifier):
    """Minimises C Σ loss(yᵢ (w·xᵢ + b)) + ½‖w‖². With many classes it is one-vs-all.

    Unlike scikit-learn's, it does not penalise the intercept, so moving the origin changes nothing.

    Parameters
    ----------
    C : float, default=1.0
        The price of errors. A larger one fits the training rows more closely.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        max(0, 1 - margin)², or max(0, 1 - margin), which is the model of `SVC(kernel="linear")`.
    tol, fit_intercept, class_weight, max_iter, time_limit, n_jobs, warm_start
        As for `LogisticRegression`, whose attributes it has too. `n_iter_` is a number.
    penalty, multi_class
        For scripts written for scikit-learn. They must be "l2" and "ovr".
    dual, intercept_scaling, random_state, verbose
        Likewise, and they have no effect.

    Examples
    --------
    >>> X = [[1000], [1001], [1002], [1003]]
    >>> LinearSVC().fit(X, [0, 0, 1, 1]).predict(X)
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: Literal["squared_hinge", "hinge"] = "squared_hinge",
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: Input = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        penalty: Literal["l2"] = "l2",
        multi_class: Literal["ovr"] = "ovr",
        dual: bool | str = "auto",
        intercept_scaling: float = 1,
        random_state: Input = None,
        verbose: int = 0,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.penalty = penalty
        self.multi_class = multi_class
        self.dual = dual
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def _loss(self) -> Literal["squared_hinge", "hinge"]:
        check_choice("loss", self.loss, HINGES)
        check_choice("multi_class", self.multi_class, ("ovr",))
        return self.loss
