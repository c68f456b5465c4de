"""Features that are similarities to a few chosen rows."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for, predicting_backend
from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_choice, check_weights
from kinlearn.data.inputs import read_rows
from kinlearn.fitted import forget_fit
from kinlearn.kernels.names import KernelLike, describe_input
from kinlearn.landmarks.nystrom import Whitening, choose_landmarks, landmark_kernel, similarities
from kinlearn.resources import require_memory


class Landmarks(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns a row x into features: feature j is K(x, landmark j).

    Whitened, they are the Nyström map z(x) = L⁻¹ k(x), where L Lᵀ is the landmarks' own kernel
    matrix. Then z(a)·z(b) approximates K(a, b), and equals it if either row is a landmark.

    Parameters
    ----------
    kernel : str, Kernel or callable, default="rbf"
        As for `SVC`. With "precomputed", a row holds its values against the training rows.
    landmarks : int, "all" or rows, default=500
        How many training rows to draw (all, if there are fewer), or the landmarks themselves.
    whiten : bool, default=True
    random_state : int or RandomState, optional
    gamma, degree, coef0
        For a kernel given by name, as in `SVC`.
    n_jobs : int, optional
        Threads for the kernel. By default, every core.
    device : str, default="cpu"
        "cuda", "cuda:1" or "mps" for a GPU, through PyTorch. It takes dense rows.

    Attributes
    ----------
    kernel_ : Kernel
    landmarks_ : rows
    support_ : ndarray
        Their places among the training rows, or -1 for landmarks that were given.
    whitening_ : Whitening or None
        L as `cholesky`, for the landmarks in `basis`. Those that the basis already spans, such as
        repeats, get a feature of zeros.

    Examples
    --------
    >>> from kinlearn.kernels import Gaussian
    >>> features = Landmarks(Gaussian(sigma=1), landmarks="all", whiten=False)
    >>> features.fit([[0], [2]]).transform([[0], [1]]).round(2)
    array([[1.  , 0.14],
           [0.61, 0.61]])
    """

    def __init__(
        self,
        kernel: KernelLike = "rbf",
        landmarks: Input = 500,
        whiten: bool = True,
        random_state: Input = None,
        *,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.landmarks = landmarks
        self.whiten = whiten
        self.random_state = random_state
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Input, y: Input = None, sample_weight: Input = None) -> Self:
        """Choose the landmarks, among the rows whose weight is not zero."""
        forget_fit(self)
        check_choice("whiten", self.whiten, (True, False))
        kernel, backend = landmark_kernel(self), backend_for(self.n_jobs, self.device)
        rows = read_rows(self, X, kernel.takes, reset=True)
        weights = check_weights(sample_weight, rows.shape[0])
        landmarks, places = choose_landmarks(
            self.landmarks, rows, weights, kernel.takes, self.random_state
        )
        kernel, whitening = clone(kernel).resolved(rows, weights), None
        if self.whiten:
            kernel = kernel.definite()
            whitening = Whitening.learn(kernel, landmarks, backend)
        self.kernel_, self.landmarks_, self.whitening_ = kernel, landmarks, whitening
        self.support_ = places
        return self

    def transform(self, X: Input) -> Floats:
        """Return a feature for each landmark."""
        check_is_fitted(self, "landmarks_")
        rows = read_rows(self, X, self.kernel_.takes, reset=False)
        shape = rows.shape[0], self._n_features_out
        require_memory(8 * shape[0] * shape[1], f"{shape[0]:,} x {shape[1]:,} landmark features")
        features, whitening = np.zeros(shape), self.whitening_
        used = slice(None) if whitening is None else whitening.basis
        backend = predicting_backend(self.n_jobs, self.device)
        for run, values in similarities(
            self.kernel_, self.landmarks_[used], self.support_[used], rows, backend
        ):
            features[run, used] = values if whitening is None else whitening.features(values)
        return features

    @property
    def _n_features_out(self) -> int:
        return int(self.landmarks_.shape[0])

    def __sklearn_tags__(self) -> Tags:
        return describe_input(super().__sklearn_tags__(), self.kernel)
