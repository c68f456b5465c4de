"""Ridge regression and linear support vector regression."""

from sklearn.base import RegressorMixin

from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_choice, check_number, check_weights
from kinlearn.data.targets import numeric_target
from kinlearn.linear.base import LinearModel
from kinlearn.linear.training import TUBES, fit_targets, row_costs
from kinlearn.solvers.primal import LinearFit, PrimalStopping


class _LinearRegressor(RegressorMixin, LinearModel):
    def predict(self, X: Input) -> Floats:
        """Return w·x + b."""
        return self._scores(X).ravel()

    def _fit_targets(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, **more: Input
    ) -> LinearFit:
        design = self._design(X)
        n_rows = design.rows.shape[0]
        costs = row_costs(self.C, check_weights(weights, n_rows))
        with blas_threads_for(design.rows.size, self.n_jobs):
            return fit_targets(design, numeric_target(y, n_rows), costs, stopping, **more)


class RidgeRegression(_LinearRegressor):
    """Minimises C Σ (w·xᵢ + b - yᵢ)² + ½‖w‖². scikit-learn's `alpha` is 1 / (2 C).

    Parameters
    ----------
    C, tol, fit_intercept, max_iter, time_limit, n_jobs, warm_start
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
        warm_start: bool = False,
    ) -> None:
        self.warm_start = warm_start
        self.C = C
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        fit = self._fit_targets(X, y, weights, stopping, warm=warm)
        self.coef_, self.intercept_ = fit.coef[0], float(fit.intercept[0])
        return fit


class LinearSVR(_LinearRegressor):
    """Minimises C Σ loss(max(0, abs(w·xᵢ + b - yᵢ) - epsilon)) + ½‖w‖².

    Unlike scikit-learn's, it does not penalise the intercept.

    Parameters
    ----------
    epsilon : float, default=0.0
        The error that costs nothing.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}, default="epsilon_insensitive"
        The excess, as in `SVR(kernel="linear")`, or its square.
    C, tol, fit_intercept, max_iter, time_limit, n_jobs, warm_start
        As for `LogisticRegression`.
    dual, intercept_scaling, random_state, verbose
        For scripts written for scikit-learn. They have no effect.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : ndarray of shape (1,)
    n_iter_ : int

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4]], [1, 3, 50, 7, 9]
    >>> LinearSVR(C=100).fit(X, y).predict([[5]]).round(1)
    array([11.])
    """

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | str = "auto",
        verbose: int = 0,
        random_state: Input = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.warm_start = warm_start

    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        check_choice("loss", self.loss, TUBES)
        epsilon = check_number("epsilon", self.epsilon, at_least=0)
        fit = self._fit_targets(X, y, weights, stopping, loss=self.loss, epsilon=epsilon, warm=warm)
        self.coef_, self.intercept_ = fit.coef[0], fit.intercept
        return fit
