"""From a formula to rows on a device: in float64, or in float32 with a bound."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from torch import Tensor

from kinlearn.backends.codecs import ROUNDING, UNDERFLOW, Codec, Coder, Products
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.rows import (
    MEASURES,
    CombinedRows,
    DeviceRows,
    GuardedDistances,
    Measured,
    ProfiledRows,
    SquaredDistances,
)
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_contiguous, sample_of, squared_norms
from kinlearn.formulas import Combined, Formula, Profiled, Vectors

_HALF_UNDERFLOW, _HALF_LARGEST = 2.0**-24, 6e4
# While gamma |b|² is below this, the expanded square gives a Gaussian to 1e-11 whatever a is.
_EXPAND_UP_TO_NORM = 100


def require_dense(X: Data) -> Data:
    if issparse(X):
        raise ValueError(
            "A PyTorch device takes dense rows, and these are sparse. Use device='cpu'."
        )
    return X


def require_supported(formula: Formula) -> None:
    match formula:
        case Vectors(values, measure) if measure in MEASURES:
            require_dense(values)
        case Profiled(inner):
            require_supported(inner)
        case Combined(left, right, "sum" | "product"):
            require_supported(left)
            require_supported(right)
        case _:
            raise ValueError(
                "A PyTorch device takes the kernels of vectors and histograms, but not strings, "
                "a function or a precomputed matrix. Use device='cpu'."
            )


def float64_encoder(reference: Any, device: Device) -> Callable[[Any], DeviceRows]:
    """Choose every method from the reference rows alone, so that no query affects another."""

    def profiled(rows: DeviceRows, f: Profiled) -> DeviceRows:
        return ProfiledRows(rows, f.profile, f.scale, f.shift, f.degree)

    match reference:
        case Vectors(_, measure):
            return lambda f: Measured(_uploaded(f.values, device), measure, "float64")
        case Profiled(Vectors(values, "squared_euclidean"), "exp", scale):
            centre = np.median(sample_of(values), axis=0)
            return lambda f: profiled(_expanded(f.inner.values, centre, -scale, device), f)
        case Profiled():
            inner = float64_encoder(reference.inner, device)
            return lambda f: profiled(inner(f.inner), f)
    left, right = (float64_encoder(f, device) for f in (reference.left, reference.right))
    return lambda f: CombinedRows(left(f.left), right(f.right), f.combination)


def _uploaded(X: Data, device: Device) -> Tensor:
    return device.put_rows(X, np.float32 if require_dense(X).dtype == np.float32 else np.float64)


def _expanded(X: Data, centre: Floats, gamma: float, device: Device) -> DeviceRows:
    dots = Measured(_uploaded(X, device), "dot", "float64", device.put(centre))
    with np.errstate(over="ignore", invalid="ignore"):
        norms = np.concatenate([squared_norms(X[run] - centre) for run in device.runs(*X.shape)])
        is_far = ~(gamma * norms < _EXPAND_UP_TO_NORM)
    return GuardedDistances(dots, device.put(norms), device.put(is_far) if is_far.any() else None)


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
            norms = np.empty(require_dense(X).shape[0])
            for run in self._device.runs(*X.shape):
                moved = (as_contiguous(X[run]) - (0 if centre is None else centre)) * scale**0.5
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
