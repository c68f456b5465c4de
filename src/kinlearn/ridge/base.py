"""What kernel ridge regression and classification share."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for, predicting_backend
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.data.inputs import read_rows
from kinlearn.fitted import derived, forget_fit
from kinlearn.kernels import Function, Kernel, Precomputed
from kinlearn.kernels.names import KernelLike, as_kernel, describe_input
from kinlearn.solvers.expansion import Expansion
from kinlearn.solvers.ridge import RidgeStopping, RidgeSystem, solve_ridge
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import Interruptible

# scikit-learn's names for kinlearn's kernels.
_SYNONYMS = {"polynomial": "poly", "chi2": "exp_chi_square"}


class RidgeMachine(Interruptible, BaseEstimator):
    """A subclass's `fit_by` calls `_read` and then `_solve`."""

    _easier = "a larger alpha"

    kernel: KernelLike
    alpha: Input

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn from rows and their targets. A weight of 2 is the same as repeating the row."""
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, sample_weight))  # type: ignore[call-arg]

    def _read(self, X: Input) -> Data:
        forget_fit(self)
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        kernel = self._kernel()
        rows = read_rows(self, X, kernel.takes, reset=True, float32=kernel.takes_float32)
        if isinstance(kernel, Precomputed):
            kernel.check_training(rows)
        return rows

    def _solve(self, rows: Data, targets: Floats, weights: Floats, deadline: Deadline) -> Stop:
        """Set the fitted attributes, with a column of `dual_coef_` for each of `targets`."""
        tol = check_number("tol", self.tol, above=0)
        stopping = RidgeStopping(
            tol, check_integer("max_iter", self.max_iter, at_least=1), deadline
        )
        alphas = self._alphas(targets.shape[1])
        kernel, used = self._kernel().resolved(rows, weights).definite(), np.flatnonzero(weights)
        X = rows if len(used) == len(weights) else rows[used]
        X = X[:, used] if isinstance(kernel, Precomputed) and X is not rows else X
        coef, intercepts, ends = np.zeros(targets.shape), np.zeros(len(alphas)), []
        for alpha in np.unique(alphas):
            columns = np.flatnonzero(alphas == alpha)
            system = RidgeSystem(
                kernel, X, alpha / weights[used], backend_for(self.n_jobs, self.device)
            )
            wanted = targets[np.ix_(used, columns)]
            if self.fit_intercept:
                intercepts[columns] = np.average(wanted, axis=0, weights=weights[used])
                wanted = np.column_stack([wanted - intercepts[columns], np.ones(len(used))])
            ends.append(solve_ridge(system, wanted, stopping))
            found = ends[-1].coef
            if self.fit_intercept:
                # A free intercept is the one at which the coefficients add up to 0.
                shifts = found[:, :-1].sum(axis=0) / (found[:, -1].sum() or np.inf)
                found = found[:, :-1] - found[:, -1:] * shifts
                intercepts[columns] = intercepts[columns] + shifts
            coef[np.ix_(used, columns)] = found
        self.kernel_, self.X_fit_ = kernel, rows.copy()
        self.residual_, self.n_iter_ = max(e.residual for e in ends), max(e.steps for e in ends)
        self.intercept_, self.dual_coef_ = intercepts, coef
        return max(end.stop for end in ends)

    def _values(self, X: Input) -> Floats:
        """Return a column for each target."""
        check_is_fitted(self, "dual_coef_")
        rows = read_rows(
            self, X, self.kernel_.takes, reset=False, float32=self.kernel_.takes_float32
        )
        values: Floats = self._expansion.map(rows, np.transpose)
        return values

    @derived
    def _expansion(self) -> Expansion:
        coef = self.dual_coef_.reshape(len(self.dual_coef_), -1)
        terms = Terms.dense(coef, np.atleast_1d(self.intercept_))
        return Expansion(
            self.kernel_, self.X_fit_, terms, predicting_backend(self.n_jobs, self.device)
        )

    def _alphas(self, n_targets: int) -> Floats:
        given = [
            check_number("alpha", alpha, at_least=0) for alpha in np.ravel(self.alpha).tolist()
        ]
        if len(given) not in (1, n_targets):
            raise ValueError(f"alpha has {len(given)} values, but y has {n_targets} targets.")
        return np.broadcast_to(given, n_targets)

    def _kernel(self) -> Kernel:
        kernel, named = self.kernel, isinstance(self.kernel, str)
        if isinstance(kernel, Kernel):
            return kernel
        settings: dict[str, Any] = {"degree": self.degree, "coef0": self.coef0}
        is_foreign = kernel in ("cosine", "additive_chi2") or not isinstance(self.degree, Integral)
        if callable(kernel) or (named and is_foreign):
            given = settings | {"gamma": self.gamma} if named else self.kernel_params or {}
            return Function(partial(pairwise_kernels, metric=kernel, filter_params=True, **given))
        gamma = self.gamma if self.gamma is not None else 1.0 if kernel == "chi2" else "auto"
        return as_kernel(
            _SYNONYMS.get(kernel, kernel) if named else kernel, gamma=gamma, **settings
        )

    def _shortfall(self, stop: Stop) -> str:
        return (
            f"The solver stopped at a residual of {self.residual_:.3g}, above tol={self.tol:g}. "
            "Allow it more time or steps, or raise alpha."
        )

    def __sklearn_tags__(self) -> Tags:
        kernel = (
            _SYNONYMS.get(self.kernel, self.kernel) if isinstance(self.kernel, str) else self.kernel
        )
        return describe_input(super().__sklearn_tags__(), kernel)
