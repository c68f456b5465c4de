"""From a formula to rows on a device: in float64, or in float32 with a bound."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from scipy.sparse import issparse
from torch import Tensor

from kinlearn.backends.codecs import ROUNDING, UNDERFLOW, Codec, Coder, Products
from kinlearn.backends.cpu.float64 import is_near_origin
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.rows import (
    MEASURES,
    CombinedRows,
    DeviceRows,
    Measured,
    ProfiledRows,
    SquaredDistances,
)
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_contiguous, sample_of, squared_norms
from kinlearn.kernels.formulas import Combined, Formula, Profiled, Vectors

_HALF_UNDERFLOW, _HALF_LARGEST = 2.0**-24, 6e4


def require_dense(X: Data) -> Data:
    if issparse(X):
        raise ValueError(
            "A PyTorch device takes dense rows, and these are sparse. Use device='cpu'."
        )
    return X


def float64_encoder(reference: Formula, device: Device) -> Callable[[Any], DeviceRows]:
    """Choose every method from the reference rows alone, so that no query affects another."""

    def measured(X: Data, measure: str, centre: Tensor | None = None) -> Measured:
        stored = np.float32 if require_dense(X).dtype == np.float32 else np.float64
        return Measured(device.put_rows(X, stored), measure, "float64", centre)

    def profiled(rows: DeviceRows, f: Profiled) -> DeviceRows:
        return ProfiledRows(rows, f.profile, f.scale, f.shift, f.degree)

    match reference:
        case Vectors(_, measure) if measure in MEASURES:
            return lambda f: measured(f.values, measure)
        case Profiled(Vectors(values, "squared_euclidean"), "exp", scale):
            mean = sample_of(require_dense(values)).mean(axis=0)
            if not all(is_near_origin(part - mean, -scale) for part in _parts(values)):
                return lambda f: profiled(measured(f.inner.values, "squared_euclidean"), f)

            def expanded(f: Any) -> DeviceRows:
                dots = measured(f.inner.values, "dot", device.put(mean))
                return profiled(SquaredDistances(dots, diagonal_of(dots)), f)

            return expanded
        case Profiled():
            inner = float64_encoder(reference.inner, device)
            return lambda f: profiled(inner(f.inner), f)
        case Combined():
            left, right = (float64_encoder(f, device) for f in (reference.left, reference.right))
            return lambda f: CombinedRows(left(f.left), right(f.right), f.combination)
    raise ValueError(
        "A PyTorch device takes the kernels of vectors and histograms, but not strings, "
        "a function or a precomputed matrix. Use device='cpu'."
    )


def diagonal_of(rows: DeviceRows) -> Tensor:
    return torch.cat(
        [rows.diagonal(slice(top, top + 2**14)) for top in range(0, len(rows) + 1, 2**14)]
    )


class Float32Tensors(Codec):
    """Float32 rows, whose product may first round them to TF32, half precision or bfloat16.

    That moves a value by a share of itself, or in half precision by a least step. The product may
    then sum in any order, and truncate.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._operand_error = device, device.operand_error()

    def products(
        self, reference: Data, scale: float, centre: Floats | None, tolerance: float
    ) -> Coder[Products] | None:
        width, lowered = reference.shape[1], self._operand_error
        relative = (1 + ROUNDING + lowered) ** 2 * (1 + 2 * ROUNDING) ** (width + 2) - 1
        floor = math.sqrt(width) * _HALF_UNDERFLOW / lowered if lowered else 0.0
        longest = _HALF_LARGEST**2 if lowered else 1e30

        def encode(X: Data) -> Products:
            values = self._device.blank_rows(X.shape, np.float32)
            norms, top = np.empty(X.shape[0]), 0
            for part in _parts(require_dense(X)):
                run = slice(top, top := top + len(part))
                moved = (part - (0 if centre is None else centre)) * scale**0.5
                norms[run] = squared_norms(moved)
                moved[~(norms[run] < longest)] = 0
                values[run] = self._device.put(moved.astype(np.float32))
            norms[~(norms < longest)] = np.inf
            error = relative * (np.sqrt(norms) + floor) ** 2 + UNDERFLOW
            return Products(Measured(values, "dot", "float32"), norms, error)

        return encode

    def profiled(
        self, rows: DeviceRows, profile: str, scale: float, shift: float = 0.0, degree: int = 1
    ) -> DeviceRows:
        return ProfiledRows(rows, profile, scale, shift, degree)

    def combined(self, left: DeviceRows, right: DeviceRows, combination: str) -> DeviceRows:
        return CombinedRows(left, right, combination)

    def squared_distances(self, dots: DeviceRows, norms: Floats) -> DeviceRows:
        return SquaredDistances(dots, self._device.put(norms.astype(np.float32)))


def _parts(X: Data) -> Iterator[Floats]:
    step = 1 + 2**21 // X.shape[1]
    return (as_contiguous(X[top : top + step]) for top in range(0, X.shape[0], step))
