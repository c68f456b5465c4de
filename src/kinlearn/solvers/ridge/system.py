"""The matrix K + diag(ridge), which is held as rows and a kernel, and what solving it gives."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.backends import Backend
from kinlearn.backends.protocol import Resident, Terms
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.forms import dense_width
from kinlearn.formulas import Encoder, Formula
from kinlearn.kernels import Kernel, Precomputed
from kinlearn.stopping import Deadline, Stop

# The multiply-adds between two looks at the deadline, which take about a quarter of a second.
_WORK_AT_A_TIME = 2**33
# A value of narrow rows costs about this many, and one of anything but dense rows the second.
_LEAST_COST, _UNKNOWN_COST = 32, 1024
# Fewer rows at a time would not keep the threads busy.
_FEWEST_ROWS = 512


class OutOfTime(Exception):
    """The system's deadline has passed."""


@dataclass(frozen=True)
class RidgeStopping:
    """The relative residual to reach, the most products with the matrix, and when to give up."""

    tol: float
    max_iter: int
    deadline: Deadline = field(default_factory=Deadline)


@dataclass(frozen=True)
class RidgeSolution:
    """`residual` is the largest, over the targets, of ‖targets - matrix c - intercept‖ / ‖targets‖.

    With an intercept, the targets are measured from their mean.
    """

    coef: Floats
    intercept: Floats
    residual: float
    steps: int
    stop: Stop
    primal_coef: Floats | None = None


@dataclass(frozen=True)
class RidgeSystem:
    """Vectors have a row for each training row, and a column for each target.

    With an `intercept`, a free constant is added to each product, and coefficients add up to 0.
    `weights` say how much each row counts where the system has no exact solution. Once `deadline`
    has passed, every step raises `OutOfTime`.
    """

    kernel: Kernel
    X: Data
    ridge: Floats
    backend: Backend
    weights: Floats | None = None
    intercept: bool = False
    deadline: Deadline = field(default_factory=Deadline)

    def __len__(self) -> int:
        return len(self.ridge)

    def part(self, rows: Indices) -> "RidgeSystem":
        """Return the system of some rows alone."""
        X = self.X[np.ix_(rows, rows)] if isinstance(self.kernel, Precomputed) else self.X[rows]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=X, ridge=self.ridge[rows], weights=weights)

    def check_time(self) -> None:
        if self.deadline.passed():
            raise OutOfTime

    def rows_at_a_time(self, n_columns: int) -> int:
        """Return how many rows of this many kernel values make one short step."""
        width = 0 if self.kernel.calls_python else dense_width(self.X)
        if isinstance(self.kernel, Precomputed):
            width = 1
        cost = max(width, _LEAST_COST) if width else _UNKNOWN_COST
        return max(_FEWEST_ROWS, _WORK_AT_A_TIME // (cost * max(n_columns, 1)))

    def block(self, rows: Indices | slice, columns: Indices | slice) -> Floats:
        """Return part of K."""
        self.check_time()
        if isinstance(self.kernel, Precomputed):
            return np.array(self.X[rows][:, columns], np.float64, order="C")
        return self.backend.hold(self._encode(self.X[columns])).block(self._encode(self.X[rows]))

    def times(self, vectors: Floats, *, exact: bool = True) -> Floats:
        """Multiply by the matrix, in float64 or else in any faster precision that there is."""
        sizes = np.abs(vectors).max(axis=0) + 1e-300
        terms = self._held.sums(Terms.dense(vectors / sizes, np.zeros(len(sizes))))
        sums = []
        for band in self._bands:
            self.check_time()
            estimate = None if exact else terms.approximate(band, len(self))
            is_usable = estimate is not None and np.isfinite(estimate[1]).all()
            sums.append(estimate[0] if estimate and is_usable else terms.exact(band))
        product: Floats = np.hstack(sums).T * sizes + self.ridge[:, None] * vectors
        return product

    def level(self, vectors: Floats) -> Floats:
        """Return the part of each vector that the intercept takes up."""
        if not self.intercept:
            return np.zeros(vectors.shape[1])
        means: Floats = np.average(vectors, axis=0, weights=self.weights)
        return means

    def centred(self, vectors: Floats) -> Floats:
        return vectors - self.level(vectors)

    @cached_property
    def _encode(self) -> Encoder:
        return self.kernel.encoder(self.X)

    @cached_property
    def _formula(self) -> Formula:
        return self._encode(self.X)

    @cached_property
    def _bands(self) -> list[Formula]:
        step = self.rows_at_a_time(len(self))
        if step >= len(self):
            return [self._formula]
        return [self._encode(self.X[band]) for band in gen_batches(len(self), step)]

    @cached_property
    def _held(self) -> Resident:
        return self.backend.hold(self._formula)


def dots(a: Floats, b: Floats) -> Floats:
    """Return the dot product of each column of `a` with the same column of `b`."""
    products: Floats = np.einsum("ij,ij->j", a, b)
    return products


def relative_size(residual: Floats, targets: Floats) -> float:
    """Return the largest ratio of a column's length to its target's, and infinity for a NaN."""
    ratios = np.sqrt(dots(residual, residual) / (dots(targets, targets) + 1e-300))
    return float(np.nan_to_num(ratios.max(), nan=np.inf, posinf=np.inf))
