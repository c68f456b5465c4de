"""Logistic regression, the linear SVM and ridge regression."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from scipy.special import expit, log_softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import check_choice, check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.data.rows import as_dense
from kinlearn.data.targets import encode_classes, numeric_target
from kinlearn.kernels.formulas import Vectors
from kinlearn.linear.training import HINGES, PrimalModel, fit_classes, fit_targets, row_costs
from kinlearn.solvers.blas import blas_threads_for
from kinlearn.solvers.primal import Design, LinearFit, PrimalStopping
from kinlearn.tuning.held_out import decide


class DecidingClassifier(ClassifierMixin):
    """Predicts by `decision_function`: its sign for two classes, and otherwise its largest."""

    def predict(self, X: Input) -> Labels:
        """Return the class of each row."""
        scores = self.decision_function(X)
        return decide(self.classes_, scores)


class _LinearModel(PrimalModel):
    def _design(self, X: Input) -> Design:
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        return Design(read_rows(self, X, "vectors", reset=True), bool(self.fit_intercept))

    def _scores(self, X: Input) -> Floats:
        if "coef_" not in vars(self):
            check_is_fitted(self, "coef_")
        rows = read_rows(self, X, "vectors", reset=False, float32=True)
        with np.errstate(over="ignore", invalid="ignore"):
            products = self._products(rows)
        if not np.isfinite(products).all():
            raise ValueError("X holds values so large that the model's scores overflow float64.")
        products += self.intercept_
        return products

    def _products(self, rows: Data) -> Floats:
        if rows.dtype == np.float32:
            # The back end computes in float64 without a wide copy of the rows.
            coef = np.ascontiguousarray(np.atleast_2d(as_dense(self.coef_)))
            held = backend_for(self.n_jobs).hold(Vectors(coef, "dot"))
            by_output = held.sums(Terms.identity(np.zeros(len(coef)))).exact(Vectors(rows, "dot"))
            return by_output.T if self.coef_.ndim == 2 else by_output[0]
        return as_dense(rows @ self.coef_.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _LinearClassifier(DecidingClassifier, _LinearModel):
    def decision_function(self, X: Input) -> Floats:
        """Return w·x + b: a column for each class, or for two classes that of the second alone."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @abstractmethod
    def _loss(self) -> Literal["logistic", "squared_hinge", "hinge"]: ...

    def _solve(self, X: Input, y: Input, weights: Input, stopping: PrimalStopping) -> LinearFit:
        loss = self._loss()
        if self.penalty != "l2" or getattr(self, "l1_ratio", 0):
            raise ValueError(
                "The only penalty is 'l2' (l1_ratio=0). A large C, such as 1e10, all but lifts it."
            )
        design = self._design(X)
        labels = encode_classes(y, check_weights(weights, design.rows.shape[0]), self.class_weight)
        costs = row_costs(self.C, labels.weights)
        with blas_threads_for(design.rows.size, self.n_jobs):
            fit = fit_classes(
                design, labels.codes, len(labels.classes), costs, loss, stopping, self.n_jobs
            )
        self.classes_, self.coef_, self.intercept_ = labels.classes, fit.coef, fit.intercept
        return fit


class LogisticRegression(_LinearClassifier):
    """Minimises C Σ log(1 + exp(-yᵢ (w·xᵢ + b))) + ½‖w‖². With many classes it is multinomial.

    Rows may be dense or sparse, and need no scaling for the solver's sake.

    Parameters
    ----------
    C : float, default=1.0
        The price of errors. A larger one fits the training rows more closely.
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
    penalty, l1_ratio
        For scripts written for scikit-learn. They must ask for the L2 penalty.
    solver, dual, random_state, verbose
        Likewise, and they have no effect: there is one solver, which is deterministic and silent.

    Attributes
    ----------
    classes_ : ndarray
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) for more than two
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : int

    Examples
    --------
    >>> model = LogisticRegression().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> model.predict_proba([[1.5], [4]]).round(2)
    array([[0.5 , 0.5 ],
           [0.08, 0.92]])
    """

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
        penalty: Literal["l2"] = "l2",
        l1_ratio: float | None = 0.0,
        solver: str | None = None,
        dual: bool = False,
        random_state: Input = None,
        verbose: int = 0,
    ) -> None:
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

    def _loss(self) -> Literal["logistic"]:
        return "logistic"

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
    tol, fit_intercept, class_weight, max_iter, time_limit, n_jobs
        As for `LogisticRegression`, whose attributes it has too.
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

    def _loss(self) -> Literal["squared_hinge", "hinge"]:
        check_choice("loss", self.loss, HINGES)
        check_choice("multi_class", self.multi_class, ("ovr",))
        return self.loss


class RidgeRegression(RegressorMixin, _LinearModel):
    """Minimises C Σ (w·xᵢ + b - yᵢ)² + ½‖w‖². scikit-learn's `alpha` is 1 / (2 C).

    Parameters
    ----------
    C, tol, fit_intercept, max_iter, time_limit, n_jobs
        As for `LogisticRegression`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    n_iter_ : int

    Examples
    --------
    >>> RidgeRegression(C=1000).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
    array([7.])
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def _solve(self, X: Input, y: Input, weights: Input, stopping: PrimalStopping) -> LinearFit:
        design = self._design(X)
        n_rows = design.rows.shape[0]
        costs = row_costs(self.C, check_weights(weights, n_rows))
        with blas_threads_for(design.rows.size, self.n_jobs):
            fit = fit_targets(design, numeric_target(y, n_rows), costs, stopping)
        self.coef_, self.intercept_ = fit.coef[0], float(fit.intercept[0])
        return fit

    def predict(self, X: Input) -> Floats:
        """Return w·x + b."""
        return self._scores(X)
