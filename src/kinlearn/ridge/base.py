"""What kernel ridge regression and classification share."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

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
from kinlearn.kernels.monomials import Monomials
from kinlearn.kernels.names import KernelLike, describe_input
from kinlearn.kernels.scikit_learn import pairwise_kernel
from kinlearn.solvers.expansion import Expansion
from kinlearn.solvers.ridge import (
    RidgeStopping,
    RidgeSystem,
    needs_primal,
    solve_primal,
    solve_ridge,
)
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import Interruptible

_ADVICE = {
    Stop.STALLED: "The matrix is singular to float64, so this is the closest fit that it allows. "
    "Raise alpha, or scale the features.",
    Stop.MAX_ITER: "Raise max_iter or alpha.",
    Stop.DEADLINE: "It reached its time_limit. Allow it more time.",
}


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
        backend = backend_for(self.n_jobs, self.device)
        system = RidgeSystem(kernel, rows, 0 * weights, backend, weights, self.fit_intercept)
        system = system if len(used) == len(weights) else system.part(used)
        is_primal = needs_primal(system, alphas.min(), tol)
        solve = solve_primal if is_primal else solve_ridge
        coef, intercepts, ends = np.zeros(targets.shape), np.zeros(len(alphas)), []
        primal_coef = dict[int, Floats]()
        for alpha in np.unique(alphas):
            columns = np.flatnonzero(alphas == alpha)
            penalised = replace(system, ridge=alpha / weights[used])
            ends.append(end := solve(penalised, targets[np.ix_(used, columns)], stopping))
            coef[np.ix_(used, columns)], intercepts[columns] = end.coef, end.intercept
            if end.primal_coef is not None:
                primal_coef.update(zip(columns, end.primal_coef.T, strict=True))
        self.kernel_, self.X_fit_ = kernel, rows.copy()
        self.residual_, self.n_iter_ = max(e.residual for e in ends), max(e.steps for e in ends)
        self.intercept_, self.dual_coef_ = intercepts, coef
        if is_primal:
            self.primal_coef_ = np.column_stack([primal_coef[c] for c in range(len(alphas))])
        return max(end.stop for end in ends)

    def _values(self, X: Input) -> Floats:
        """Return a column for each target."""
        check_is_fitted(self, "dual_coef_")
        rows = read_rows(
            self, X, self.kernel_.takes, reset=False, float32=self.kernel_.takes_float32
        )
        values: Floats
        if hasattr(self, "primal_coef_") and (features := Monomials.of(self.kernel_)):
            values = features.times(rows, self.primal_coef_) + self.intercept_
        else:
            values = self._expansion.map(rows, np.transpose)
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
        kernel = self.kernel
        if isinstance(kernel, Kernel):
            return kernel
        if callable(kernel):
            return Function(partial(pairwise_kernels, metric=kernel, **self.kernel_params or {}))
        gamma = self.gamma if self.gamma is not None else 1.0 if kernel == "chi2" else "auto"
        return pairwise_kernel(kernel, gamma=gamma, degree=self.degree, coef0=self.coef0)

    def _shortfall(self, stop: Stop) -> str:
        return (
            f"The solver stopped at a residual of {self.residual_:.3g}, where tol={self.tol:g}. "
            + _ADVICE[stop]
        )

    def __sklearn_tags__(self) -> Tags:
        kernel = self.kernel
        with suppress(ValueError):  # A bad kernel is reported by `fit`.
            kernel = pairwise_kernel(kernel) if isinstance(kernel, str) else kernel
        return describe_input(super().__sklearn_tags__(), kernel)
