"""The kernel matrix as the dual solver sees it. Scores stay on the device between rounds.

Only a working set's variables come to the host, for the native pair loop. That computes the few
rows of the set's matrix that it needs, which spares it the download of all of them.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import torch

from kinlearn.backends.bounds import approximations
from kinlearn.backends.lists import Lists
from kinlearn.backends.protocol import Gram, KernelOperator, Variables
from kinlearn.backends.torch import tiles
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.encoding import Float32Tensors, float64_encoder
from kinlearn.backends.torch.lists import DeviceLists
from kinlearn.backends.torch.rows import DeviceRows
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import RowLists
from kinlearn.formulas import Formula

# Each round makes the host wait some ten times, so a device's working sets are larger than a CPU's.
_WORKING_SIZE, _LEAST_WORKING_SIZE = 4096, 512
# On very wide rows they shrink, until a set's matrix costs the host this many multiply-adds.
_HOST_WORK = 2**33


class TorchGram:
    """Values are recomputed, which on a GPU is quicker than a cache.

    `host` has the same rows, and its pair loop may take `room` bytes.
    """

    cache_bytes = 0

    def __init__(self, formula: Formula, device: Device, host: Gram, room: float) -> None:
        self._formula, self._device, self._host, self._room = formula, device, host, room
        self.exact = host.exact.uncached()
        if device.has_float64:
            with self.working():
                rows = float64_encoder(formula, device)(formula)
            self.exact = TorchOperator(rows, None, device, self.exact, room)

    @cached_property
    def approximate(self) -> KernelOperator | None:
        with self.working():
            coded = approximations(self._formula, np.inf, [Float32Tensors(self._device)]).first()
        if coded is None or not np.isfinite(error := coded[0].error_in_sums).all():
            return None
        host = (self._host.approximate or self._host.exact).uncached()
        return TorchOperator(
            coded[0].rows, np.maximum(error, host.error), self._device, host, self._room
        )

    def coarse(self, deviation: float) -> None:
        return None

    def working(self) -> AbstractContextManager[None]:
        return self._device.working()


class TorchOperator:
    """Variables are float64, so beside a device without that they stay on the host."""

    is_cached = False

    def __init__(
        self,
        rows: DeviceRows,
        error: Floats | None,
        device: Device,
        host: KernelOperator,
        room: float,
    ) -> None:
        self._rows, self._device, self._host = rows, device, host
        self.is_exact, self.diagonal = error is None, host.diagonal
        self.error = host.error if error is None else error
        self.typical_error = float(self.error.mean())
        self._errors: Any = device.put(self.error) if device.has_float64 else self.error
        fitting = max(_LEAST_WORKING_SIZE, math.sqrt(room / np.dtype(rows.dtype).itemsize))
        affordable = max(_LEAST_WORKING_SIZE, math.sqrt(_HOST_WORK / rows.width))
        self._working_size = int(min(fitting, affordable, _WORKING_SIZE))
        self.largest_block = int(min(fitting, 2 * self._working_size))

    def lists(self, rows: RowLists) -> Lists:
        if not self._device.has_float64:
            return self._host.lists(rows)
        return DeviceLists(rows.offsets, self._device.put(rows.ids), self._device)

    def errors_of(self, rows: Any) -> Any:
        return self._errors[rows.ids]

    def uncached(self) -> "TorchOperator":
        return self

    def holding(self, rows: Lists, passes: float) -> AbstractContextManager[KernelOperator]:
        return nullcontext(self)

    def working_sizes(self, sizes: Indices) -> Indices:
        return np.full(len(sizes), self._working_size)

    def sums(self, sources: Lists, weights: Any, targets: Lists) -> Any:
        with self._device.working():
            return tiles.sums(self._device, self._rows, sources, weights, targets)

    def symmetric_sums(self, rows: Lists, weights: Floats) -> Any:
        return self.sums(rows, weights, rows)

    def update_pairs(self, block: Any, goals: Floats, most: Indices, eager: bool) -> Indices:
        if not self._device.has_float64:
            return self._host.update_pairs(block, goals, most, eager)
        with self._device.working():
            fields = block.sides.ids.double(), block.lower, block.upper, block.coef, block.score
            ids, lower, upper, coef, score = self._device.get(torch.stack(fields))
            sides = Lists(block.sides.offsets, ids.astype(np.int64))
            own = Variables(sides, block.n_sides, lower, upper, coef, score, block.epsilon)
            steps = self._host.update_pairs(own, goals, most, eager)
            block.coef[:], block.score[:] = self._device.put(np.stack([coef, score]))
        return steps
