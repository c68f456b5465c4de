"""How well kernel ridge regression predicts a batch of mapped rows, and the gradient of that.

The kernel is exp(-gamma distance ^ power), and the intercept is free. The loss is mostly the
logarithm of the leave-one-out squared error, and partly the Gaussian-process marginal likelihood.
The first aims at the error that matters, and the second steadies it (Rasmussen and Williams, 2006,
section 5.4).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.special import expit

from kinlearn.data.arrays import Floats
from kinlearn.metric.mapping import Matrix

_LEAVE_ONE_OUT = 0.7

# These keep the matrix definite, and the root smooth, in float32.
_LEAST_ALPHA, _LEAST_SQUARE = 2e-4, 1e-7

# The free form of gamma = 0.6, power = 1.2 and alpha = 0.1.
KERNEL_START = np.array([-0.5, 0.4, -2.3])


@dataclass(frozen=True)
class RidgeSetting:
    gamma: float
    power: float
    alpha: float

    @classmethod
    def of(cls, free: Floats) -> Self:
        """Return the setting that three unbounded numbers stand for."""
        return cls(
            float(np.exp(free[0])), 2 * float(expit(free[1])), float(np.exp(free[2])) + _LEAST_ALPHA
        )


@dataclass(frozen=True)
class Evaluation:
    """The loss, the mean leave-one-out squared error, and the loss's gradients."""

    loss: float
    error: float
    by_rows: Matrix
    by_kernel: Floats


def evaluate(rows: Matrix, targets: Matrix, weights: Matrix, free: Floats) -> Evaluation:
    """Score one batch in the precision of `rows`. Raise `LinAlgError` if rounding defeats that."""
    setting, rows = RidgeSetting.of(free), rows - rows.mean(axis=0)
    squares = rows @ rows.T
    norms = squares.diagonal().copy()
    squares *= -2
    squares += norms
    squares += norms[:, None]
    np.maximum(squares, 0, out=squares)
    squares += _LEAST_SQUARE
    logs = np.log(squares)
    exponents = np.exp(setting.power / 2 * logs + float(free[0]))
    kernel = np.exp(-np.minimum(exponents, 30))
    np.fill_diagonal(kernel, 1 + setting.alpha / weights)

    loss, error, slopes = _by_matrix(kernel, targets - targets.mean(axis=0), weights)
    by_alpha = (slopes.diagonal() / weights).sum() * (setting.alpha - _LEAST_ALPHA)
    np.fill_diagonal(slopes, 0)
    slopes *= kernel
    slopes *= exponents
    by_power = -np.vdot(slopes, logs) * setting.power / 2 * (1 - setting.power / 2)
    by_kernel = np.array([-slopes.sum(), by_power, by_alpha], np.float64)
    # With W the gradient by the squared distances, that by the rows is 4 (diag(W 1) Z - W Z).
    slopes /= squares
    by_rows = -2 * setting.power * (slopes.sum(axis=1)[:, None] * rows - slopes @ rows)
    return Evaluation(loss, error, by_rows, by_kernel)


def _by_matrix(matrix: Matrix, targets: Matrix, weights: Matrix) -> tuple[float, float, Matrix]:
    """Return the loss, the mean error, and the loss's symmetric gradient by the matrix."""
    n, (factorise, invert) = len(matrix), get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failed = factorise(matrix.T, lower=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    half_log_determinant = np.log(factor.diagonal()).sum()
    inverse = invert(factor, lower=True, overwrite_c=True)[0]
    inverse = inverse + inverse.T
    inverse[np.diag_indices(n)] /= 2
    sums = inverse.sum(axis=0)
    inverse -= np.outer(sums, sums / sums.sum())  # This frees the intercept.

    coef, diagonal = inverse @ targets, inverse.diagonal()[:, None]
    residuals = coef / diagonal
    pulls = weights[:, None] * residuals / diagonal
    # The small constant is for a batch whose targets are all alike.
    error = float(np.vdot(weights[:, None] * residuals, residuals)) + 1e-6 * n
    fit = abs(float(np.vdot(coef, targets))) + 1e-6 * n
    evidence = n / 2 * np.log(fit) + half_log_determinant + np.log(sums.sum()) / 2
    loss = _LEAVE_ONE_OUT * n / 2 * np.log(error) + (1 - _LEAVE_ONE_OUT) * evidence

    of_error, of_evidence = _LEAVE_ONE_OUT * n / error, (1 - _LEAVE_ONE_OUT) / 2
    rooted = inverse * np.sqrt(of_error * np.abs((pulls * residuals).sum(axis=1)))
    slopes = rooted @ rooted.T
    slopes += of_evidence * inverse
    mixed = of_error / 2 * (inverse @ pulls) + of_evidence * n / fit / 2 * coef
    slopes -= np.hstack([mixed, coef]) @ np.hstack([coef, mixed]).T
    return float(loss), error / n, slopes
