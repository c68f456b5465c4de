"""A fitted local model: the landmarks' answer, plus a blend of the nearest cells' corrections."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.utils import gen_batches

from kinlearn.backends import Backend
from kinlearn.backends.protocol import Terms
from kinlearn.data.arrays import Floats
from kinlearn.kernels import Kernel
from kinlearn.ridge.local.cells import Cells, Partition, blend
from kinlearn.solvers.expansion import Expansion
from kinlearn.teams import side_by_side

# Queries are taken this many at a time, which bounds memory and still gives each cell a batch.
_CHUNK = 2**18
# Threads pay from about this many queries.
_WORTH_THREADS = 64


@dataclass(frozen=True)
class LocalModel:
    """`cells` lists rows of `centres`, and `coef` has a row for each entry of those lists.

    `share` is how much of the cells' correction is added, for each target.
    """

    kernel: Kernel
    landmarks: Floats
    landmark_coef: Floats
    intercept: Floats
    centres: Floats
    cells: Partition
    coef: Floats
    share: Floats

    @classmethod
    def broad(
        cls, kernel: Kernel, landmarks: Floats, coef: Floats, intercept: Floats
    ) -> "LocalModel":
        """Return the model of landmarks alone."""
        cells, share = Partition.empty(landmarks.shape[1]), np.zeros(len(intercept))
        return cls(kernel, landmarks, coef, intercept, landmarks[:0], cells, coef[:0], share)

    def corrected(
        self, centres: Floats, cells: Partition, solved: list[Floats], share: Floats
    ) -> "LocalModel":
        """Add cells, of which the first are `solved`. Any others correct nothing."""
        coef = np.zeros((len(cells.members.ids), len(share)))
        for cell, own in enumerate(solved):
            coef[cells.members.span(cell)] = own
        return replace(self, centres=centres, cells=cells, coef=coef, share=share)


class Predictor:
    """Gives a model's values, with a row for each query and a column for each target."""

    def __init__(self, model: LocalModel, backend: Backend) -> None:
        self._model, self._backend = model, backend
        terms = Terms.dense(model.landmark_coef, model.intercept)
        self._broad = Expansion(model.kernel, model.landmarks, terms, backend)
        cells = model.cells
        self._cells = Cells(cells.centres, cells.reaches, backend) if len(cells.members) else None

    def __call__(self, X: Floats) -> Floats:
        values: Floats = self._broad.map(X, np.transpose)
        if self._cells is not None:
            for run in gen_batches(len(X), _CHUNK):
                values[run] += self._model.share * self._correction(self._cells, X[run])
        return values

    def _correction(self, cells: Cells, X: Floats) -> Floats:
        model, near = self._model, cells.near(X)

        def answer(cell: int) -> Floats:
            coef = model.coef[model.cells.members.span(cell)]
            terms = Terms.dense(coef, np.zeros(coef.shape[1]))
            centres = model.centres.take(model.cells.rows_of(cell), axis=0)
            expansion = Expansion(model.kernel, centres, terms, self._backend)
            return expansion.map(X[near[cell].rows], np.transpose)

        is_serial = model.kernel.calls_python or len(X) < _WORTH_THREADS
        values = side_by_side(answer, near, 1 if is_serial else self._backend.workers)
        return blend(near, dict(zip(near, values, strict=True)), (len(X), len(model.share)))
