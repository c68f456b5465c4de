"""Kernels whose values the user supplies, as a function or as a matrix."""

from collections.abc import Callable

import numpy as np

from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.inputs import Takes
from kinlearn.data.rows import as_dense
from kinlearn.formulas import Called, Encoder, Stored
from kinlearn.kernels.base import Kernel


class Function(Kernel):
    """K given by a Python function, which is called on blocks of rows.

    An estimator wraps a plain function in this by itself. Use it to add or multiply one.

    Parameters
    ----------
    function : callable
        `function(A, B)` returns the matrix of the rows of `A` against the rows of `B`.

    Examples
    --------
    >>> (2 * Function(lambda A, B: A @ B.T))([[1, 2]])
    array([[10.]])
    """

    calls_python = True

    def __init__(self, function: Callable[[Data, Data], Input]) -> None:
        self.function = function

    @property
    def takes(self) -> Takes:
        return "anything"

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Called(X, self._block)

    def _block(self, A: Data, B: Data) -> Floats:
        values = np.ascontiguousarray(as_dense(self.function(A, B)), dtype=np.float64)
        if values.shape != (A.shape[0], B.shape[0]):
            raise ValueError(
                f"The kernel function returned shape {values.shape} for {A.shape[0]} rows against "
                f"{B.shape[0]}. It must return one value for each pair."
            )
        if not np.isfinite(values).all():
            raise ValueError("The kernel function returned NaN or infinity.")
        return values


class Precomputed(Kernel):
    """K read from the input, in which a row holds its values against the reference rows.

    Examples
    --------
    >>> from kinlearn import SVC
    >>> model = SVC(kernel=Precomputed()).fit([[1.0, 0.0], [0.0, 1.0]], ["a", "b"])
    >>> model.predict([[0.2, 0.9]]).tolist()
    ['b']
    """

    @property
    def takes(self) -> Takes:
        return "matrix"

    def encoder(self, reference: Data) -> Encoder:
        return lambda X: Stored(X, symmetric=X is reference)

    def check_training(self, X: Floats) -> None:
        """Check that the matrix is square and, in a sample of its rows, symmetric."""
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel matrix must be square, not of shape {X.shape}.")
        step = 1 + len(X) // 32
        rows, columns = X[::step], X[:, ::step].T
        if np.abs(rows - columns).max() > 1e-4 * np.abs(rows).max():
            raise ValueError("A precomputed kernel matrix must be symmetric. Try (K + K.T) / 2.")
