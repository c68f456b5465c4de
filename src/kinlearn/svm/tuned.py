"""Kernel machines that choose their own C and gamma by cross-validation."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from kinlearn.data.arrays import Data, Floats, Input, Labels
from kinlearn.data.checks import DataWarning, check_number
from kinlearn.data.gaps import mistaken_targets
from kinlearn.data.targets import ClassWeight, numeric_target
from kinlearn.kernels.names import KernelLike
from kinlearn.svm.classifier import gives_probabilities
from kinlearn.svm.machine import KernelMachine
from kinlearn.svm.regressor import SVR
from kinlearn.svm.search import GridSearch
from kinlearn.svm.svc import SVC


class SVCCV(ClassifierMixin, GridSearch):
    """`SVC` with C and gamma chosen by cross-validation, then fitted to all the rows.

    It gives the fold scores of `GridSearchCV(SVC())`. The folds of a grid point are solved as one
    batch, each C starts from the one before, and costly kernel values are shared by them all. Each
    gamma is a job for joblib.

    Parameters
    ----------
    Cs, gammas : list of float, optional
        By default five of each, centred on the data's own distances, and more for as long as
        the best point is on an edge. For a kernel with no gamma, or a kernel object that was given
        its own, only C is searched.
    cv : int or splitter, default=5
        A count of stratified folds shrinks to fit small data.
    scoring : str or callable, optional
        Accuracy by default.
    kernel, degree, coef0, probability, tol, cache_size, class_weight, verbose, max_iter
        As for `SVC`.
    random_state, multi_class, n_jobs, device
        As for `SVC`.

    Attributes
    ----------
    best_estimator_ : SVC
    best_params_, best_score_, best_index_, cv_results_, n_splits_
        As for `GridSearchCV`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> SVCCV(Cs=[0.01, 10], gammas=[0.1]).fit(*load_iris(return_X_y=True)).best_params_
    {'C': 10.0, 'gamma': 0.1}
    """

    def __init__(
        self,
        Cs: Input = None,
        gammas: Input = None,
        cv: Any = 5,
        scoring: Any = None,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        random_state: int | np.random.RandomState | None = None,
        multi_class: str = "ovo",
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.scoring = scoring
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.random_state = random_state
        self.multi_class = multi_class
        self.n_jobs = n_jobs
        self.device = device

    @property
    def classes_(self) -> Labels:
        classes: Labels = self._best().classes_
        return classes

    def decision_function(self, X: Input) -> Floats:
        """Return the decision values of `best_estimator_`."""
        values: Floats = self._best().decision_function(X)
        return values

    @available_if(gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Input) -> Floats:
        """Return the probabilities of `best_estimator_`."""
        probabilities: Floats = self._best().predict_proba(X)
        return probabilities

    def _machine(self, unit: float) -> KernelMachine:
        return SVC(**self._machine_params())


class SVRCV(RegressorMixin, GridSearch):
    """`SVR` with C and gamma chosen by cross-validation, whatever the target's unit.

    A target that is a placeholder, such as -999, or a lone typing mistake is left out with a
    `DataWarning`.

    Parameters
    ----------
    Cs, gammas, cv, scoring
        As for `SVCCV`, but the default values of C follow the target's standard deviation, and the
        default score is R².
    epsilon : float, optional
        By default a tenth of the target's standard deviation.
    tol : float, default=1e-3
        As a share of the target's standard deviation.
    kernel, degree, coef0, cache_size, verbose, max_iter, n_jobs, device
        As for `SVR`.

    Attributes
    ----------
    best_estimator_ : SVR
    best_params_, best_score_, best_index_, cv_results_, n_splits_
        As for `GridSearchCV`.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 1))
    >>> SVRCV().fit(X, 1e6 * np.sin(6 * X[:, 0])).best_score_ > 0.95
    True
    """

    def __init__(
        self,
        Cs: Input = None,
        gammas: Input = None,
        cv: Any = 5,
        scoring: Any = None,
        *,
        epsilon: float | None = None,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.scoring = scoring
        self.epsilon = epsilon
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.device = device

    def _tame(self, rows: Data, targets: Labels, weights: Floats) -> Floats:
        mistaken = np.logical_or(*mistaken_targets(numeric_target(targets, len(weights))))
        if mistaken.any():
            warnings.warn(
                f"Placeholders or mistyped targets, left out: {mistaken.sum():,} "
                f"(first on row {mistaken.argmax()}).",
                DataWarning,
                stacklevel=3,
            )
        return weights * ~mistaken

    def _unit(self, targets: Labels, weights: Floats) -> float:
        y = numeric_target(targets, len(weights))
        y -= y[weights.argmax()]
        variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(np.sqrt(variance)) or 1.0

    def _machine(self, unit: float) -> KernelMachine:
        in_units: dict[str, Any] = {
            "tol": check_number("tol", self.tol, above=0) * unit,
            "epsilon": 0.1 * unit if self.epsilon is None else self.epsilon,
        }
        return SVR(**self._machine_params() | in_units)
