"""The kernel matrix as the dual solver sees it. Scores stay on the device between rounds.

Only a working set comes to the host, with its own matrix, for the pair loop.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kinlearn.backends.bounds import approximations
from kinlearn.backends.cpu import loops
from kinlearn.backends.cpu.gram import pair_loop
from kinlearn.backends.lists import Lists
from kinlearn.backends.protocol import EXACT_ERROR, Variables, require_finite
from kinlearn.backends.torch import tiles
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.encoding import Float32Tensors, diagonal_of, float64_encoder
from kinlearn.backends.torch.lists import DeviceLists
from kinlearn.backends.torch.rows import DeviceRows
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.kernels.formulas import Formula

_WORKING_SIZE, _LARGEST_BLOCK = 1024, 2048


class TorchGram:
    """Values are recomputed, which on a GPU is quicker than a cache. `wide` has float64."""

    cache_bytes = 0

    def __init__(self, formula: Formula, device: Device, wide: Device, threads: int) -> None:
        self._formula, self._device, self._wide, self._threads = formula, device, wide, threads
        self.exact = TorchOperator(
            float64_encoder(formula, wide)(formula), None, wide, wide, threads
        )

    @cached_property
    def approximate(self) -> "TorchOperator | None":
        coded = approximations(self._formula, np.inf, [Float32Tensors(self._device)]).first()
        if coded is None or not np.isfinite(error := coded[0].error_in_sums).all():
            return None
        return TorchOperator(coded[0].rows, error, self._device, self._wide, self._threads)

    def coarse(self, deviation: float) -> None:
        return None


class TorchOperator:
    is_cached, largest_block = False, _LARGEST_BLOCK

    def __init__(
        self, rows: DeviceRows, error: Floats | None, device: Device, wide: Device, threads: int
    ) -> None:
        self._rows, self._device, self._wide, self._threads = rows, device, wide, threads
        self.is_exact = error is None
        self.diagonal = require_finite(device.get(diagonal_of(rows)))
        self.error = np.sqrt(EXACT_ERROR * np.abs(self.diagonal)) if error is None else error
        self.typical_error, self._errors = float(self.error.mean()), wide.put(self.error)

    def lists(self, rows: RowLists) -> DeviceLists:
        return DeviceLists(rows.offsets, self._wide.put(rows.ids), self._wide)

    def errors_of(self, rows: Any) -> Any:
        return self._errors[rows.ids]

    def uncached(self) -> "TorchOperator":
        return self

    def holding(self, rows: Lists) -> "TorchOperator":
        return self

    def working_sizes(self, sizes: Indices) -> Indices:
        return np.full(len(sizes), _WORKING_SIZE)

    def sums(self, sources: Any, weights: Any, targets: Any) -> Any:
        out = targets.zeros()
        for p in np.flatnonzero(sources.sizes * targets.sizes).tolist():
            own, wanted = sources.span(p), targets.span(p)
            tiles.sums(
                self._device,
                self._rows,
                sources.ids[own],
                weights[own],
                targets.ids[wanted],
                out[wanted],
            )
        return out

    def symmetric_sums(self, rows: Lists, weights: Floats) -> Any:
        return self.sums(rows, weights, rows)

    def update_pairs(self, block: Variables, goals: Floats, most: Indices, eager: bool) -> Indices:
        sides, steps = block.sides, most.copy()
        host = RowLists(sides.offsets, sides.get(sides.ids))
        lower, upper, coef, score = map(
            sides.get, (block.lower, block.upper, block.coef, block.score)
        )
        for run in _runs(host.merged(block.n_sides), most > 0):
            lists, own = host.between(block.n_sides * run.start, block.n_sides * run.stop)
            ids, places = np.unique(lists.ids, return_inverse=True)
            matrix = tiles.block(self._device, self._rows, self._rows, self._device.put(ids))
            part = replace(
                block,
                sides=Lists(lists.offsets, places),
                lower=lower[own],
                upper=upper[own],
                coef=coef[own],
                score=score[own],
            )
            rows, diagonal = loops.matrix_rows(matrix, True), matrix.diagonal().copy()
            steps[run] = pair_loop(
                rows, diagonal, part, goals[run], most[run], False, self._threads
            )
        block.coef[:], block.score[:] = sides.put(coef), sides.put(score)
        return steps


def _runs(problems: RowLists, unsolved: Any) -> Iterator[slice]:
    """Yield runs of unsolved problems that are small enough to share one matrix."""
    sizes, first, total = problems.sizes.tolist(), 0, 0
    for p, is_unsolved in enumerate([*unsolved.tolist(), False]):
        if total and not (is_unsolved and total + sizes[p] <= _LARGEST_BLOCK // 2):
            yield slice(first, p)
            total = 0
        if is_unsolved:
            first, total = first if total else p, total + sizes[p]
