"""Blocks and weighted sums, cut into chunks that fit the device's free memory."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kinlearn.backends.bounds import SUM_ROUNDINGS
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.rows import DeviceRows, Ids
from kinlearn.data.arrays import Floats

# Adding in pairs, this many rows give each value no more roundings than the bounds allow.
_MOST_ROWS = 2**SUM_ROUNDINGS


def tiles(
    device: Device, weight: int, n_rows: int, n_columns: int
) -> Iterator[tuple[slice, slice]]:
    """Yield runs of the rows and of the columns, which between them cover a matrix."""
    room = max(1, device.chunk_values() // weight)
    height = max(1, min(n_rows, _MOST_ROWS, int(room**0.5)))
    width = room // height
    for left in range(0, n_columns, width):
        for top in range(0, n_rows, height):
            yield slice(top, min(top + height, n_rows)), slice(left, min(left + width, n_columns))


def block(
    device: Device, rows: DeviceRows, others: DeviceRows, ids: Tensor | None = None
) -> Floats:
    """Return the matrix of two sets of rows, or of some rows against themselves, on the host."""
    shape = (len(rows), len(others)) if ids is None else (len(ids), len(ids))
    out = np.empty(shape, rows.dtype)
    with device.working():
        for run, columns in tiles(device, rows.weight, *shape):
            values = rows.block(_among(ids, run), others, _among(ids, columns))
            out[run, columns] = device.get(values)
    return out


def sums(
    device: Device, rows: DeviceRows, sources: Tensor, weights: Tensor, targets: Tensor, out: Tensor
) -> None:
    """Add Σ weight K(source, target) to `out`, which is float64 and may be on another device."""
    with device.working():
        weights = weights.to(getattr(torch, rows.dtype)).to(device.name)
        sources, targets = sources.to(device.name), targets.to(device.name)
        for run, columns in tiles(device, rows.weight, len(sources), len(targets)):
            values = rows.block(sources[run], rows, targets[columns])
            if rows.dtype == "float64":
                total = weights[run] @ values
            else:
                total = _summed_in_pairs(values.mul_(weights[run, None]))
            out[columns] += total.to(out.device)


def _summed_in_pairs(values: Tensor) -> Tensor:
    """A matrix product could lower the precision, and `sum` promises no order."""
    while (count := len(values)) > 1:
        half = (count + 1) // 2
        values[: count - half] += values[half:]
        values = values[:half]
    return values[0]


def _among(ids: Tensor | None, run: slice) -> Ids:
    return run if ids is None else ids[run]
