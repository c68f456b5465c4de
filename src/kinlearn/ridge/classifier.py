"""Classification by kernel ridge regression of class indicators."""

import numpy as np
from sklearn.base import ClassifierMixin

from kinlearn.data.arrays import Floats, Indices, Input, Labels
from kinlearn.data.checks import check_weights
from kinlearn.data.targets import ClassWeight, encode_classes
from kinlearn.kernels.names import KernelLike
from kinlearn.resources import require_memory
from kinlearn.ridge.base import RidgeMachine
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.calibration import decide

# Estimates of a probability are bent within about the inverse of this from 0.
BEND = 20

# Below this a bent value's exponential would underflow.
LEAST_BENT = -500.0


class SignsClassifier(ClassifierMixin):
    """The answers of a machine whose `_values` are predictions of `class_signs`."""

    def decision_function(self, X: Input) -> Floats:
        """Return about the log of each class's probability, or for two classes the log odds."""
        return decision_values(self._values(X))

    def predict(self, X: Input) -> Labels:
        """Return the class of each row."""
        values = self.decision_function(X)
        return decide(self.classes_, values)


class KernelRidgeClassifier(SignsClassifier, RidgeMachine):
    """`KernelRidge` with an intercept, on a target of 1 for a row's own class and -1 for others.

    It is the "ridge" family of `AutoClassifier`, which calibrates its decision values.

    Examples
    --------
    >>> KernelRidgeClassifier().fit([[0], [1], [4], [5]], list("aabb")).predict([[4.5]])
    array(['b'], dtype='<U1')
    """

    fit_intercept, degree, coef0, kernel_params = True, 3, 0.0, None

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        kernel: KernelLike = "rbf",
        gamma: float | str = "scale",
        class_weight: ClassWeight = None,
        tol: float = 1e-8,
        max_iter: int = 1000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.device = device

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        rows = self._read(X)
        labels = encode_classes(y, check_weights(sample_weight, rows.shape[0]), self.class_weight)
        self.classes_ = labels.classes
        signs = class_signs(labels.codes, len(labels.classes))
        return self._solve(rows, signs, labels.weights, deadline)


def class_signs(codes: Indices, n_classes: int) -> Floats:
    """Return a column for each class, or for the second of two: 1 on its own rows, else -1."""
    require_memory(80 * len(codes) * n_classes, f"Indicators of {n_classes:,} classes")
    return np.where(codes[:, None] == np.arange(n_classes == 2, n_classes), 1.0, -1.0)


def decision_values(values: Floats) -> Floats:
    """Turn predictions of `class_signs` into about log probabilities, or for two the log odds."""
    if values.shape[1] > 1:
        return _log_probability(values)
    return _log_probability(values[:, 0]) - _log_probability(-values[:, 0])


def _log_probability(values: Floats) -> Floats:
    """(1 + value) / 2 estimates a probability, but may be negative, so it is first bent upward."""
    bent = np.maximum(BEND * (1 + values) / 2, LEAST_BENT)
    logs: Floats = np.log(np.logaddexp(0, bent) / BEND)
    return logs
