"""Linear models of whitened landmark features: kernel machines whose cost is linear in the rows."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for, predicting_backend
from kinlearn.backends.blas import blas_threads_for
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Data, Floats, Indices, Input
from kinlearn.data.checks import check_choice, check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.data.targets import encode_classes, numeric_target
from kinlearn.fitted import derived
from kinlearn.kernels.names import KernelLike, describe_input
from kinlearn.landmarks.nystrom import Whitening, choose_landmarks, landmark_kernel, similarities
from kinlearn.linear.classifiers import DecidingClassifier
from kinlearn.linear.training import HINGES, PrimalModel, fit_classes, fit_targets, row_costs
from kinlearn.resources import require_memory
from kinlearn.solvers.expansion import Expansion
from kinlearn.solvers.primal import Design, LinearFit, PrimalStopping


class _LandmarkMachine(PrimalModel):
    def _read(self, X: Input, sample_weight: Input) -> tuple[Data, Floats]:
        rows = read_rows(self, X, landmark_kernel(self).takes, reset=True)
        return rows, check_weights(sample_weight, rows.shape[0])

    def _train(
        self,
        rows: Data,
        weights: Floats,
        solve: Callable[[Design], LinearFit],
        codes: Indices | None = None,
    ) -> LinearFit:
        """Fit on the features, which are whitened and centred in float64 and stored as float32."""
        kernel, backend = landmark_kernel(self), backend_for(self.n_jobs, self.device)
        landmarks, places = choose_landmarks(
            self.landmarks, rows, weights, kernel.takes, self.random_state, codes
        )
        n_rows, count = rows.shape[0], landmarks.shape[0]
        require_memory(4 * n_rows * count, f"{n_rows:,} x {count:,} landmark features")
        kernel = clone(kernel).resolved(rows, weights).definite()
        with blas_threads_for(n_rows * count, self.n_jobs):
            whitening = Whitening.learn(kernel, landmarks, backend)
            basis, centre = landmarks[whitening.basis], whitening.cholesky.mean(axis=0)
            features = np.empty((n_rows, len(centre)), np.float32)
            for run, values in similarities(kernel, basis, places[whitening.basis], rows, backend):
                np.subtract(
                    whitening.features(values), centre, out=features[run], casting="same_kind"
                )
            fit = solve(Design(features))
        self.kernel_, self.landmarks_, self.support_ = kernel, basis, places[whitening.basis]
        self.dual_coef_ = whitening.on_similarities(fit.coef)
        self.intercept_ = fit.intercept - fit.coef @ centre
        return fit

    def _scores(self, X: Input) -> Floats:
        check_is_fitted(self, "dual_coef_")
        rows = read_rows(
            self, X, self.kernel_.takes, reset=False, float32=self.kernel_.takes_float32
        )
        rows = rows[:, self.support_] if self.kernel_.takes == "matrix" else rows
        scores: Floats = self._expansion.map(rows, np.transpose)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @derived
    def _expansion(self) -> Expansion:
        terms = Terms.dense(self.dual_coef_.T, self.intercept_)
        vectors = self.landmarks_[:, :0] if self.kernel_.takes == "matrix" else self.landmarks_
        return Expansion(self.kernel_, vectors, terms, predicting_backend(self.n_jobs, self.device))

    def __sklearn_tags__(self) -> Tags:
        return describe_input(super().__sklearn_tags__(), self.kernel)


class LandmarkSVC(DecidingClassifier, _LandmarkMachine):
    """`Landmarks` followed by `LinearSVC`: f(x) = Σ βⱼ K(x, landmark j) + b.

    Training holds 4 bytes for each row and landmark. With every row a landmark, the hinge and two
    classes, it is the model of `SVC`. A draw of landmarks includes a few rows of every class.

    Parameters
    ----------
    kernel, landmarks, gamma, degree, coef0, random_state, n_jobs, device
        As for `Landmarks`.
    C, loss, tol, class_weight, max_iter, time_limit
        As for `LinearSVC`. The features are always computed in full, whatever the time limit.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
    landmarks_ : rows
        The landmarks, less any that the others span.
    support_ : ndarray
        Their places among the training rows, or -1 for landmarks that were given.
    dual_coef_ : ndarray of shape (1, n_landmarks), or (n_classes, n_landmarks) for more than two
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(2000, noise=0.05, factor=0.5, random_state=0)
    >>> LandmarkSVC(landmarks=20, random_state=0).fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self,
        kernel: KernelLike = "rbf",
        landmarks: Input = 500,
        C: float = 1.0,
        loss: Literal["squared_hinge", "hinge"] = "squared_hinge",
        *,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-4,
        class_weight: Input = None,
        max_iter: int = 1000,
        time_limit: float | None = None,
        random_state: Input = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.landmarks = landmarks
        self.C = C
        self.loss = loss
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        check_choice("loss", self.loss, HINGES)
        rows, weights = self._read(X, weights)
        labels = encode_classes(y, weights, self.class_weight)
        problem = labels.codes, len(labels.classes), row_costs(self.C, labels.weights)
        self.classes_ = labels.classes
        return self._train(
            rows,
            weights,
            lambda design: fit_classes(design, *problem, self.loss, stopping, self.n_jobs),
            labels.codes,
        )

    def decision_function(self, X: Input) -> Floats:
        """Return f(x): a column for each class, or for two classes that of the second alone."""
        return self._scores(X)


class LandmarkRidge(RegressorMixin, _LandmarkMachine):
    """`Landmarks` followed by `RidgeRegression`: f(x) = Σ βⱼ K(x, landmark j) + b.

    Its parameters and attributes are those of `LandmarkSVC`, less the ones about classes.

    Examples
    --------
    >>> X = np.linspace(0, 6, 1000)[:, None]
    >>> model = LandmarkRidge(landmarks=30, C=100, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        kernel: KernelLike = "rbf",
        landmarks: Input = 500,
        C: float = 1.0,
        *,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        time_limit: float | None = None,
        random_state: Input = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.landmarks = landmarks
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def _solve(
        self, X: Input, y: Input, weights: Input, stopping: PrimalStopping, warm: Floats | None
    ) -> LinearFit:
        rows, weights = self._read(X, weights)
        targets, costs = numeric_target(y, len(weights)), row_costs(self.C, weights)
        return self._train(
            rows, weights, lambda design: fit_targets(design, targets, costs, stopping)
        )

    def predict(self, X: Input) -> Floats:
        """Return f(x)."""
        return self._scores(X)
