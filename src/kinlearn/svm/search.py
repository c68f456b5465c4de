"""The grid search that `SVCCV` and `SVRCV` share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.data.targets import target_column
from kinlearn.fitted import forget_fit
from kinlearn.kernels import Kernel
from kinlearn.kernels.names import KernelLike, describe_input
from kinlearn.svm.grid import Axis, gamma_axis, penalty_axis, with_gamma
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.paths import Outcome, Path, Study, follow
from kinlearn.svm.splits import make_splits
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.scoring import accuracy, check_one_scorer

# C, and gamma where it is searched.
Point: TypeAlias = tuple[float, float | None]


class GridSearch(BaseEstimator, ABC):
    """A subclass supplies the machine to tune, which takes every parameter but the search's own."""

    Cs: Input
    gammas: Input
    cv: Any
    scoring: Any
    kernel: KernelLike
    verbose: bool | int

    def fit(self, X: Input, y: Input, sample_weight: Input = None, groups: Input = None) -> Self:
        """Score the grid, then fit its best point to all the rows.

        Rows with the same value in `groups` stay on one side of every split.
        """
        forget_fit(self)
        kernel = self._machine(unit=1.0)._given_kernel()
        rows = read_rows(self, X, kernel.takes, reset=True)
        weights = check_weights(sample_weight, rows.shape[0])
        targets = target_column(y, rows.shape[0])
        unit = self._unit(targets, weights)
        model = self._machine(unit)
        clone(model)._task(targets, weights)
        if _names_probabilities(self.scoring) and not hasattr(model, "predict_proba"):
            raise ValueError(f"scoring={self.scoring!r} needs probabilities: set probability=True.")

        folds = make_splits(
            self.cv, rows, targets, weights, groups, classifying=is_classifier(self)
        )
        check_one_scorer(self.scoring)
        score = _Score(get_scorer(self.scoring), weighted=sample_weight is not None)
        calibrate = callable(self.scoring) or _names_probabilities(self.scoring)
        study = Study(model, rows, targets, weights, folds, score, calibrate)
        Cs = penalty_axis(self.Cs, kernel, rows, weights, unit)
        outcomes = self._search(study, kernel, Cs, gamma_axis(self.gammas, kernel, rows, weights))
        _warn_if_short(list(outcomes.values()), model.tol)

        self.cv_results_, self.n_splits_ = _tabulate(outcomes), len(folds)
        if np.isnan(self.cv_results_["mean_test_score"]).all():
            raise ValueError(
                f"Every score is NaN. With n_samples={len(targets)}, the folds may be too small."
            )
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        best = dict(self.best_params_)
        if isinstance(self.kernel, Kernel):
            best["kernel"] = with_gamma(kernel, best.pop("gamma", None))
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

    def _search(
        self, study: Study, kernel: Kernel, Cs: Axis, gammas: Axis | None
    ) -> dict[Point, Outcome]:
        """Score the grid, and widen it for as long as its best point is on an edge with room."""
        jobs = Jobs(study)
        known: dict[Point, Outcome] = {}
        while True:
            columns = gammas.values if gammas else [None]
            wanted = {
                gamma: sorted(C for C in Cs.values if (C, gamma) not in known) for gamma in columns
            }
            paths = {
                gamma: Path(with_gamma(kernel, gamma).resolved(study.X, study.weights), missing)
                for gamma, missing in wanted.items()
                if missing
            }
            followed = jobs.map(follow, paths.values())
            shown = tqdm(followed, "Searching", len(paths), disable=not self.verbose)
            for (gamma, path), outcomes in zip(paths.items(), shown, strict=True):
                known.update(zip(product(path.Cs, [gamma]), outcomes, strict=True))

            points = list(product(Cs.values, columns))
            C, gamma = points[_ranks([known[point].scores.mean() for point in points]).argmin()]
            wider = Cs.widened(C), gammas.widened(gamma) if gammas and gamma else None
            if wider == (Cs, gammas):
                return {point: known[point] for point in points}
            Cs, gammas = wider


@dataclass(frozen=True)
class _Score:
    scorer: Any
    weighted: bool

    def __call__(self, model: Any, X: Data, y: Labels, weights: Floats) -> float:
        if self.scorer is None and isinstance(model, ClassifierMixin):
            return accuracy(model, X, y, weights)
        scorer = type(model).score if self.scorer is None else self.scorer
        return float(scorer(model, X, y, **({"sample_weight": weights} if self.weighted else {})))


def _names_probabilities(scoring: Any) -> bool:
    words = "log_loss", "brier", "auc_ov"
    return isinstance(scoring, str) and any(word in scoring for word in words)


def _ranks(means: Sequence[float] | Floats) -> Labels:
    """Rank scores from 1, with NaN last."""
    ranks: Labels = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min")
    return ranks.astype(np.int32)


def _tabulate(outcomes: dict[Point, Outcome]) -> dict[str, Any]:
    """Return the results in the form of `GridSearchCV.cv_results_`."""
    params = [{"C": C} if gamma is None else {"C": C, "gamma": gamma} for C, gamma in outcomes]
    scores = np.array([outcome.scores for outcome in outcomes.values()])
    return {
        "mean_fit_time": np.array([outcome.fit_time for outcome in outcomes.values()]),
        "mean_score_time": np.array([outcome.score_time for outcome in outcomes.values()]),
        **{f"param_{name}": np.array([point[name] for point in params]) for name in params[0]},
        "params": params,
        **{f"split{fold}_test_score": column.copy() for fold, column in enumerate(scores.T)},
        "mean_test_score": scores.mean(axis=1),
        "std_test_score": scores.std(axis=1),
        "rank_test_score": _ranks(scores.mean(axis=1)),
    }


def _warn_if_short(outcomes: Sequence[Outcome], tol: float) -> None:
    if short := sum(outcome.violation > tol for outcome in outcomes):
        warnings.warn(
            f"At {short} of {len(outcomes)} grid points a fold stopped short of tol, so those "
            "scores are approximate. Scaling the features usually helps.",
            ConvergenceWarning,
            stacklevel=3,
        )
