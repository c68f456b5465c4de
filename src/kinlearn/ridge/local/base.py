"""What local kernel ridge regression and classification share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from kinlearn.backends import backend_for
from kinlearn.backends.blas import blas_threads_for
from kinlearn.data.arrays import Floats, Input
from kinlearn.data.checks import check_integer, check_number, check_weights
from kinlearn.data.inputs import Takes, read_rows
from kinlearn.data.ragged import RowLists
from kinlearn.data.rows import as_contiguous
from kinlearn.fitted import derived, forget_fit
from kinlearn.kernels import Kernel
from kinlearn.kernels.names import KernelLike, as_kernel, describe_input
from kinlearn.resources import require_memory
from kinlearn.ridge.local.bounded import fit_bounded
from kinlearn.ridge.local.cells import Partition
from kinlearn.ridge.local.full import fit_full
from kinlearn.ridge.local.model import LocalModel, Predictor
from kinlearn.ridge.local.work import Examples, Ridge, Runner
from kinlearn.solvers.ridge import RidgeSystem, needs_primal
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import Interruptible

# Rounding in the kernel matrix of about a cell's rows may come to this share of alpha. It must
# be tiny, because normal equations square the condition of the problem.
_CHECKED_ROWS, _MOST_ROUNDING = 1_000, 1e-8


class LocalMachine(Interruptible, BaseEstimator):
    """A subclass turns its `y` into columns of numbers, in `_targets`."""

    _easier = "a larger alpha"

    kernel: KernelLike
    centers_: Floats
    landmarks_: Floats

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Learn from rows and their targets. A weight of 2 is the same as repeating the row."""
        return self._warned(self.fit_by(Deadline.after(self.time_limit), X, y, sample_weight))

    def fit_by(self, deadline: Deadline, X: Input, y: Input, sample_weight: Input = None) -> Stop:
        with self._running(deadline) as runner:
            ridge, rows = self._start(X, y, sample_weight, runner)
            if self.max_centers is None:
                self._keep(fit_full(ridge, rows, runner))
                keeps_rows = len(rows) in (len(self.centers_), len(self.landmarks_))
                self.support_ = np.asarray(rows.ids)[: len(rows) * keeps_rows]
            else:
                self._keep(fit_bounded(ridge, rows, self.max_centers, runner))
        return runner.stop

    def _targets(self, y: Input, weights: Floats, *, reset: bool) -> tuple[Floats, Floats]:
        """Return a column for each target, and the rows' final weights."""
        raise NotImplementedError

    @contextmanager
    def _running(self, deadline: Deadline) -> Iterator[Runner]:
        """Tasks share the cores, with one BLAS thread each, so `n_jobs` changes no result."""
        backend = backend_for(self.n_jobs)
        workers = 1 if self._kernel().calls_python else backend.workers
        with blas_threads_for(0):
            yield Runner(backend, workers, deadline, bool(self.verbose))

    def _start(
        self, X: Input, y: Input, sample_weight: Input, runner: Runner
    ) -> tuple[Ridge, Examples]:
        """Check everything, and return the distinct rows, copied into a random order."""
        forget_fit(self)
        alpha = check_number("alpha", self.alpha, at_least=0)
        if self.max_centers is not None:
            check_integer("max_centers", self.max_centers, at_least=1)
        random = check_random_state(self.random_state)
        rows = self._examples(X, y, sample_weight, reset=True)
        kernel = self._kernel().resolved(rows.X, rows.weights).definite()
        rows = rows.merged(runner.backend)
        ridge, rows = Ridge(kernel, alpha), rows[random.permutation(len(rows))]
        self._check_rounding(ridge, rows[:_CHECKED_ROWS], runner)
        return ridge, rows

    def _check_rounding(self, ridge: Ridge, rows: Examples, runner: Runner) -> None:
        """In a sum of products of columns, a huge column rounds the others away."""
        system = RidgeSystem(ridge.kernel, rows.X, 0 * rows.weights, runner.backend, rows.weights)
        if needs_primal(system, ridge.alpha, _MOST_ROUNDING):
            raise ValueError(
                f"alpha={ridge.alpha:g} is lost in the rounding of this kernel's values. Centre "
                "and scale the features, raise alpha, or use KernelRidge."
            )

    def _examples(self, X: Input, y: Input, sample_weight: Input, *, reset: bool) -> Examples:
        """Return the rows that have weight."""
        rows = self._read(X, self._kernel(), reset=reset)
        targets, weights = self._targets(y, check_weights(sample_weight, len(rows)), reset=reset)
        examples = Examples(rows, targets, weights, np.arange(len(rows)))
        return examples if weights.all() else examples[np.flatnonzero(weights)]

    def _read(self, X: Input, kernel: Kernel, *, reset: bool) -> Floats:
        takes: Takes = "histograms" if kernel.takes == "histograms" else "vectors"
        rows = read_rows(self, X, takes, reset=reset)
        if sparse.issparse(rows):
            n_rows, width = rows.shape
            require_memory(16 * n_rows * width, f"Making {n_rows:,} x {width:,} sparse rows dense")
        return as_contiguous(rows)

    def _kernel(self) -> Kernel:
        kernel = as_kernel(self.kernel, gamma=self.gamma)
        if kernel.takes in ("strings", "matrix"):
            raise ValueError(
                f"{type(self).__name__} finds its cells among rows of numbers, so it cannot use "
                f"kernel={self.kernel!r}. Use KernelRidge or LandmarkRidge."
            )
        return kernel

    def _keep(self, model: LocalModel) -> None:
        cells, self.support_ = model.cells, np.arange(0)
        self.kernel_, self.intercept_ = model.kernel, model.intercept
        self.landmarks_, self.landmark_coef_ = model.landmarks, model.landmark_coef
        self.cell_centers_, self.cell_reaches_ = cells.centres, cells.reaches
        self.cell_offsets_, self.cell_members_ = cells.members.offsets, cells.members.ids
        self.centers_, self.cell_coef_, self.share_ = model.centres, model.coef, model.share

    @derived
    def _predictor(self) -> Predictor:
        members = RowLists(self.cell_offsets_, self.cell_members_)
        cells = Partition(self.cell_centers_, self.cell_reaches_, members)
        broad = self.kernel_, self.landmarks_, self.landmark_coef_, self.intercept_
        model = LocalModel(*broad, self.centers_, cells, self.cell_coef_, self.share_)
        return Predictor(model, backend_for(self.n_jobs))

    def _values(self, X: Input) -> Floats:
        """Return a column for each target."""
        check_is_fitted(self)
        return self._predictor(self._read(X, self.kernel_, reset=False))

    def _shortfall(self, stop: Stop) -> str:
        if stop is not Stop.DEADLINE:
            return super()._shortfall(stop)
        return (
            "The fit reached its time_limit before it had used every row. The model is usable, "
            "but coarser. Allow it more time."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "share_")

    def __sklearn_tags__(self) -> Tags:
        return describe_input(super().__sklearn_tags__(), self.kernel)
