"""The grid search that `SVCCV` and `SVRCV` share."""

import copy
import warnings
from abc import ABC, abstractmethod
from functools import cache, partial
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import check_number, check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.data.targets import encode_classes, target_column
from kinlearn.fitted import forget_fit
from kinlearn.kernels import Gaussian, Kernel
from kinlearn.kernels.names import as_kernel, describe_input
from kinlearn.stopping import Deadline, Stop
from kinlearn.svm.grid import Grid
from kinlearn.svm.machine import KernelMachine
from kinlearn.tuning.axes import ParameterAxis, gamma_axis, params_at, penalty_axis
from kinlearn.tuning.cross_validation import Candidate, CrossValidation, fit_candidates
from kinlearn.tuning.folds import Fold, is_count, make_folds
from kinlearn.tuning.jobs import Jobs, workers_for
from kinlearn.tuning.scoring import Scorer


class GridSearch(BaseEstimator, ABC):
    """A subclass supplies the machine to tune, which takes every parameter but the search's own."""

    def fit(self, X: Input, y: Input, sample_weight: Input = None, groups: Input = None) -> Self:
        """Score the grid, then fit its best point to all the rows.

        Rows with the same value in `groups` stay on one side of every split.
        """
        forget_fit(self)
        kernel = as_kernel(self.kernel, degree=self.degree, coef0=self.coef0)
        rows = read_rows(self, X, kernel.takes, reset=True)
        weights = check_weights(sample_weight, rows.shape[0])
        targets = target_column(y, rows.shape[0])
        weights = self._tame(rows, targets, weights)
        unit = self._unit(targets, weights)
        model = self._machine(unit)
        scorer = Scorer(self.scoring)
        if scorer.needs_probabilities and not hasattr(model, "predict_proba"):
            raise ValueError(f"scoring={self.scoring!r} needs probabilities: set probability=True.")
        given = None if sample_weight is None and weights.all() else weights
        folds = self._folds(rows, targets, weights, groups)
        workers = workers_for(
            rows.size, self.n_jobs, alone=kernel.calls_python or self.device != "cpu"
        )
        data = CrossValidation(rows, targets, folds, scorer, given, given, workers=workers)
        grid = Grid(self._axes(kernel, rows, weights, unit))
        self._search(grid, data, model, kernel)

        self.cv_results_, self.n_splits_ = _tabulate(grid), len(folds)
        if np.isnan(self.cv_results_["mean_test_score"]).all():
            raise ValueError(
                f"Every score is NaN. With n_samples={len(targets)}, the folds may be too small."
            )
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        best = dict(self.best_params_)
        if isinstance(self.kernel, Kernel):
            best["kernel"] = _with_gamma(kernel, best.pop("gamma", None))
        self.best_estimator_ = clone(model).set_params(**best).fit(X, targets, weights)
        self.n_iter_ = self.best_estimator_.n_iter_
        return self

    def predict(self, X: Input) -> Labels:
        """Return the predictions of `best_estimator_`."""
        predictions: Labels = self._best().predict(X)
        return predictions

    def __sklearn_is_fitted__(self) -> bool:
        return "best_estimator_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        return describe_input(super().__sklearn_tags__(), self.kernel)

    @abstractmethod
    def _machine(self, unit: float) -> KernelMachine: ...

    def _tame(self, rows: Data, targets: Labels, weights: Floats) -> Floats:
        """Return the weights, with 0 for any row whose target would decide the search alone."""
        return weights

    def _unit(self, targets: Labels, weights: Floats) -> float:
        """Return the size of the targets, which C follows."""
        return 1.0

    def _machine_params(self) -> dict[str, Any]:
        own = ("Cs", "gammas", "cv", "scoring")
        return {
            name: value for name, value in self.get_params(deep=False).items() if name not in own
        }

    def _best(self) -> Any:
        check_is_fitted(self)
        return self.best_estimator_

    def _folds(self, X: Data, y: Labels, weights: Floats, groups: Input) -> list[Fold]:
        strata = np.zeros(len(y), np.int64)
        if is_classifier(self):
            strata = encode_classes(y, weights, None).codes
        if folds := make_folds(self.cv, X, y, strata, groups, None, weights):
            return folds
        if groups is None and is_count(self.cv):
            # Data that is too small to split is scored on itself.
            return [Fold(np.arange(len(y)), np.flatnonzero(weights))]
        raise ValueError(
            "cv gives no fold with rows to score and, for a classifier, two classes to learn from. "
            "Check cv and groups."
        )

    def _axes(self, kernel: Kernel, X: Data, weights: Floats, unit: float) -> list[ParameterAxis]:
        """Gamma is searched unless the kernel has none, or was given a width of its own."""
        own = kernel.get_params(deep=False)
        if "gamma" not in own and self.Cs is None:
            unit /= _feature_variance(kernel.resolved(X, weights), X) or 1.0
        axes = [penalty_axis(unit) if self.Cs is None else _given_axis("C", self.Cs)]
        if "gamma" in own and self.gammas is not None:
            axes.append(_given_axis("gamma", self.gammas))
        elif own.get("gamma") == "scale" and own.get("sigma") is None:
            axes.append(gamma_axis(kernel, X, weights))
        return axes

    def _search(
        self, grid: Grid, data: CrossValidation, model: KernelMachine, kernel: Kernel
    ) -> None:
        if is_classifier(self) and not (data.scorer.needs_model or data.scorer.needs_probabilities):
            model = copy.copy(model).set_params(probability=False)
        jobs, kernel_for = Jobs(data, data.workers), cache(partial(_with_gamma, kernel))
        while points := grid.proposals():
            asked = {}
            for point in points:
                at = params_at(grid.axes, point)
                setting = {"C": at["C"], "kernel": kernel_for(at.get("gamma"))}
                asked[Candidate(model, setting)] = point
            results = fit_candidates(jobs, list(asked), Deadline())
            for candidate, result in tqdm(
                results, "Searching", len(asked), disable=not self.verbose
            ):
                if (result := data.scored(result)).error is not None:
                    raise result.error
                grid.record(asked[candidate], result)
        if short := sum(result.stop is not Stop.CONVERGED for result in grid.results.values()):
            warnings.warn(
                f"At {short} of {len(grid.results)} grid points a fold stopped short of tol, so "
                "those scores are approximate. Scaling the features usually helps.",
                ConvergenceWarning,
                stacklevel=3,
            )


def _given_axis(parameter: str, values: Input) -> ParameterAxis:
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(
            f"{parameter}s must be None or a list of positive numbers, not {values!r}."
        )
    numbers = (check_number(f"Each of {parameter}s", value, above=0) for value in values)
    return ParameterAxis(parameter, list(dict.fromkeys(numbers)), reach=len(values))


def _with_gamma(kernel: Kernel, gamma: float | None) -> Kernel:
    """Return a copy of the kernel with this gamma, if one is given."""
    if gamma is None:
        return kernel
    changed: Kernel = copy.copy(kernel).set_params(gamma=gamma)
    return changed.set_params(sigma=None) if isinstance(changed, Gaussian) else changed


def _feature_variance(kernel: Kernel, X: Data) -> float:
    """Return the variance, in the kernel's feature space, of a sample of the rows."""
    step = 1 + X.shape[0] // 128
    values = X[::step, ::step] if kernel.takes == "matrix" else kernel(X[::step])
    return float(abs(values.diagonal().mean() - values.mean()))


def _tabulate(grid: Grid) -> dict[str, Any]:
    """Return the results in the form of `GridSearchCV.cv_results_`, where NaN ranks last."""
    params = [params_at(grid.axes, point) for point in sorted(grid.results)]
    results = [grid.results[point] for point in sorted(grid.results)]
    scores = np.array([result.scores for result in results])
    ranks = rankdata(-np.nan_to_num(scores.mean(axis=1), nan=-np.inf), method="min")
    return {
        "mean_fit_time": np.array([result.fit_seconds for result in results]),
        "mean_score_time": np.array([result.score_seconds for result in results]),
        **{f"param_{name}": np.array([point[name] for point in params]) for name in params[0]},
        "params": params,
        **{f"split{fold}_test_score": column.copy() for fold, column in enumerate(scores.T)},
        "mean_test_score": scores.mean(axis=1),
        "std_test_score": scores.std(axis=1),
        "rank_test_score": ranks.astype(np.int32),
    }
