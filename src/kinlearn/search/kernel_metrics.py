"""The distance that a kernel stands for: sqrt(K(a, a) + K(b, b) - 2 K(a, b))."""

import math
from collections.abc import Callable

import numpy as np

from kinlearn import _core
from kinlearn._core import Measure
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_dense, runs_dense
from kinlearn.kernels import ChiSquare, Intersection, Kernel, Linear, Scaled, Sum, blocks
from kinlearn.kernels.blocks import encoder_of, measured_rows
from kinlearn.kernels.decaying import Decaying
from kinlearn.search.groups import Groups
from kinlearn.search.metrics import Metric, Minkowski


class ChiSquareRoot(Metric):
    """The square root of Σ (aᵢ - bᵢ)² / (aᵢ + bᵢ)."""

    power = 2.0

    def __init__(self, reference: Data) -> None:
        super().__init__()
        self._dense = runs_dense(reference)

    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        return measured_rows(rows, Measure.chi_square, dense=self._dense)


class KernelDistance(Metric):
    """sqrt(K(a, a) + K(b, b) - 2 K(a, b))."""

    power = 2.0

    def __init__(self, kernel: Kernel, reference: Data) -> None:
        super().__init__()
        # Nothing is known of a Python function, so a few rows put the kernel to the test.
        sample = reference[:: 1 + reference.shape[0] // 48]
        gram = blocks.square(kernel.encoder(reference)(sample), 1)
        blocks.require_finite(gram)
        centred = gram - gram[0] - gram[:, :1] + gram[0, 0]
        if np.linalg.eigvalsh(centred)[0] < -1e-5 * np.abs(gram).max():
            raise _no_metric(kernel)
        self._encode = _squared_distances(kernel, reference)
        if _differ(sample) and not blocks.square(self._encode(sample, 1), 1).any():
            raise ValueError(
                f"Under {kernel!r}, float64 cannot tell these rows apart. Centre and scale them."
            )

    def group(self, rows: Data, threads: int) -> Groups:
        if rows.dtype == object and not all(isinstance(row, str) for row in rows):
            return Groups.singles(len(rows))
        return super().group(rows, threads)

    def encode(self, rows: Data, threads: int) -> _core.Rows64:
        return self._encode(rows, threads)


def kernel_metric(kernel: Kernel, reference: Data) -> Metric:
    """Set up the kernel's distance for these training rows, or refuse it if it has none."""
    resolved = kernel.resolved(reference, np.ones(reference.shape[0]))
    if not resolved.gives_metric:
        raise _no_metric(kernel)
    return _from_kernel(resolved, reference)


def _from_kernel(kernel: Kernel, reference: Data) -> Metric:
    """Rank by direct differences where the kernel's distance is a rising function of them.

    Kernel values would cancel for near rows, and for a decaying kernel level off for far ones.
    """
    metric: Metric
    match kernel:
        case Scaled(kernel=inner, factor=factor):
            metric = _from_kernel(inner, reference)
            unscaled = metric.report
            metric.report = lambda d: math.sqrt(factor) * unscaled(d)
        case Linear():
            metric = Minkowski(reference, 2.0)
        case Intersection():
            metric = Minkowski(reference, 1.0)
            metric.report = np.sqrt
        case ChiSquare():
            metric = ChiSquareRoot(reference)
            metric.report = lambda d: 2 * d
        case Decaying(gamma=0):
            raise _no_metric(kernel)
        case Decaying(gamma=gamma, measure=measure):
            p = 1.0 if measure == Measure.manhattan else 2.0
            histograms = measure == Measure.chi_square
            metric = ChiSquareRoot(reference) if histograms else Minkowski(reference, p)
            metric.report = lambda d: _decayed(d, float(gamma), p)
        case _:
            metric = KernelDistance(kernel, reference)
    return metric


def _squared_distances(kernel: Kernel, reference: Data) -> Callable[[Data, int], _core.Rows64]:
    """Return an encoder for K(a, a) + K(b, b) - 2 K(a, b).

    A sum is taken term by term, so that large values of one cannot drown the others.
    """
    match kernel:
        case Sum():
            left, right = (_squared_distances(k, reference) for k in (kernel.left, kernel.right))
            return lambda X, n: _core.combined_rows(left(X, n), right(X, n), _core.Combination.sum)
        case Scaled(kernel=inner, factor=factor):
            unscaled = _squared_distances(inner, reference)
            return lambda X, n: _core.profiled_rows(unscaled(X, n), _core.Profile.power, factor)
        case Linear() | Intersection():
            measure = Measure.squared_euclidean if isinstance(kernel, Linear) else Measure.manhattan
            direct = encoder_of(measure, reference)
            return lambda X, _: direct(X)
    encode = kernel.encoder(reference)

    def expanded(rows: Data, threads: int) -> _core.Rows64:
        encoded = encode(rows)
        diagonal = blocks.diagonal(encoded, threads)
        blocks.require_finite(diagonal)
        return _core.distance_rows(encoded, diagonal, 2.0**-44)

    return expanded


def _differ(rows: Data) -> bool:
    """Tell whether these are numbers that differ by more than rounding."""
    if rows.dtype == object:
        return False
    highest, lowest = as_dense(rows.max(axis=0)), as_dense(rows.min(axis=0))
    return bool((highest - lowest > 1e-12 * np.abs(highest)).any())


def _decayed(distances: Floats, gamma: float, p: float) -> Floats:
    with np.errstate(over="ignore"):
        squares: Floats = -2 * np.expm1(-gamma * distances**p)
    return np.sqrt(squares)


def _no_metric(kernel: Kernel) -> ValueError:
    return ValueError(f"{kernel!r} gives no metric, because it is not positive definite.")
