"""Blocks and weighted sums, cut into chunks that fit the device's free memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.utils import gen_batches
from torch import Tensor

from kinlearn.backends.lists import Lists
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.rows import DeviceRows
from kinlearn.data.arrays import Floats, Indices
from kinlearn.data.ragged import places_in_lists

# The sides of a tile in `sums`. They are few, since mps compiles and keeps a graph for each shape.
# Adding the largest in pairs takes no more roundings than `bounds.SUM_ROUNDINGS`.
_SIDES = 1, 8, 64, 256, 512, 1024


def tiles(device: Device, width: int, n_rows: int, n_columns: int) -> Iterator[tuple[slice, slice]]:
    """Yield runs of the rows and of the columns, which between them cover a matrix."""
    room = device.chunk_values()
    height = max(1, min(n_rows, _largest_square(room, width)))
    length = max(1, (room - height * width) // (height + width))
    for left in range(0, n_columns, length):
        for top in range(0, n_rows, height):
            yield slice(top, min(top + height, n_rows)), slice(left, min(left + length, n_columns))


def block(device: Device, rows: DeviceRows, others: DeviceRows) -> Floats:
    """Return the matrix of two sets of rows, on the host."""
    out = np.empty((len(rows), len(others)))
    for run, columns in tiles(device, rows.width, *out.shape):
        out[run, columns] = device.get(rows.block(run, others, columns))
    return out


def sums(device: Device, rows: DeviceRows, sources: Lists, weights: Any, targets: Lists) -> Any:
    """Return Σ weight K(source, target) in the memory of the lists, for all problems at once.

    Every problem is cut into tiles of one padded shape, and a stack of those is one product.
    """
    room = device.chunk_values()
    sides = [side for side in _SIDES if side <= _largest_square(room, rows.width)]
    length = _padded(targets.sizes.max(), sides)
    counts = -(-targets.sizes // length) * (sources.sizes > 0)
    owners = np.arange(len(counts)).repeat(counts)
    lefts = targets.offsets[owners] + length * places_in_lists(counts)
    # The first entry takes the sums of the padding.
    out = _zeros(targets, len(targets.ids) + 1)
    for top in range(0, sources.sizes[owners].max(initial=0), sides[-1]):
        live = np.flatnonzero(sources.sizes[owners] > top)
        height = _padded(sources.sizes[owners[live]].max() - top, sides)
        fitting = max(1, room // (height * length + (height + length) * rows.width))
        for batch in gen_batches(len(live), 2 ** int(math.log2(fitting))):
            own = owners[live[batch]]
            down = _Runs.of(sources, sources.offsets[own] + top, own, height)
            across = _Runs.of(targets, lefts[live[batch]], own, length)
            factors = weights[down.places] * down.is_real
            totals = _tile_sums(device, rows, down.ids, factors, across.ids)
            out[(across.places + 1) * across.is_real] += totals
    return out[1:]


@dataclass(frozen=True)
class _Runs:
    """A run of entries for each tile, padded by repeating one, and tiles padded to a power of 2."""

    places: Any
    ids: Any
    is_real: Any

    @classmethod
    def of(cls, lists: Lists, firsts: Indices, owners: Indices, length: int) -> "_Runs":
        limits = np.zeros((2, 2 ** math.ceil(math.log2(len(firsts))), 1), np.int64)
        limits[:, : len(firsts), 0] = firsts, lists.offsets[owners + 1]
        starts, ends = lists.put(limits)
        places = starts + _count_to(lists, length)
        is_real = places < ends
        return cls(places := places * is_real, lists.ids[places], is_real)


def _tile_sums(device: Device, rows: DeviceRows, sources: Any, weights: Any, targets: Any) -> Any:
    """Return the weighted sums down each tile, in the memory that the arguments are in."""
    if isinstance(weights, np.ndarray):
        arrays = sources, weights.astype(rows.dtype), targets
        return device.get(_tile_sums(device, rows, *map(device.put, arrays)))
    values = rows.block(sources, rows, targets)
    if rows.dtype == "float64":
        return (weights[:, None] @ values)[:, 0]
    return _summed_in_pairs(values.mul_(weights.float()[:, :, None]))


def _summed_in_pairs(values: Tensor) -> Tensor:
    """A matrix product could lower the precision, and `sum` promises no order."""
    while (half := values.shape[1] // 2) > 0:
        values = values[:, :half].add_(values[:, half:])
    return values[:, 0]


def _largest_square(room: int, width: int) -> int:
    """Return the most rows whose values against as many others fit, with a copy of both sets."""
    return max(1, math.isqrt(room + width**2) - width)


def _padded(size: int, sides: list[int]) -> int:
    return next((side for side in sides if side >= size), sides[-1])


def _zeros(lists: Any, count: int) -> Any:
    return np.zeros(count) if isinstance(lists.ids, np.ndarray) else lists.device.zeros((count,))


def _count_to(lists: Any, count: int) -> Any:
    if isinstance(lists.ids, np.ndarray):
        return np.arange(count)
    return torch.arange(count, device=lists.device.name)
