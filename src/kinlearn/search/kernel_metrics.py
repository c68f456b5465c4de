"""The distance that a kernel stands for: sqrt(K(a, a) + K(b, b) - 2 K(a, b))."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kinlearn.backends.protocol import Gauge
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import as_dense
from kinlearn.formulas import (
    Combined,
    Encoder,
    Formula,
    InducedDistance,
    Measure,
    Profiled,
    Vectors,
)
from kinlearn.kernels import Kernel
from kinlearn.matrices import values_of
from kinlearn.search.metrics import Metric, Minkowski

_Map = Callable[[Data], Data]


class FormulaRoot(Metric):
    """The square root of a formula."""

    gauge = Gauge(power=2.0)

    def __init__(self, squares: Encoder) -> None:
        super().__init__()
        self._squares = squares

    def keys(self, rows: Data) -> Formula:
        return self._squares(rows)


def kernel_metric(kernel: Kernel, reference: Data) -> Metric:
    """Set up the kernel's distance for these training rows, or refuse it if it has none."""
    resolved = kernel.resolved(reference, np.ones(reference.shape[0]))
    if not resolved.gives_metric:
        raise _no_metric(kernel)
    encode, sample = resolved.encoder(reference), reference[:: 1 + reference.shape[0] // 48]
    formula = encode(sample)
    if metric := _direct(formula, lambda rows: _leaf(encode(rows)).values, reference, kernel):
        return metric
    # Nothing is known of a Python function, so a few rows put the kernel to the test.
    gram = values_of(formula, None, 1)
    centred = gram - gram[0] - gram[:, :1] + gram[0, 0]
    if np.linalg.eigvalsh(centred)[0] < -1e-5 * np.abs(gram).max():
        raise _no_metric(kernel)
    if _differ(sample) and not values_of(_squared_distance(formula), None, 1).any():
        raise ValueError(
            f"Under {resolved!r}, float64 cannot tell these rows apart. Centre and scale them."
        )
    return FormulaRoot(lambda rows: _squared_distance(encode(rows)))


def _direct(formula: Formula, coordinates: _Map, rows: Data, kernel: Kernel) -> Metric | None:
    """Rank by direct differences where the kernel's distance is a rising function of them.

    Kernel values would cancel for near rows, and for a decaying kernel level off for far ones.
    """
    match formula:
        case Vectors(_, "dot"):
            return _measured("squared_euclidean", coordinates, rows, lambda d: d)
        case Vectors(_, "intersection"):
            return _measured("manhattan", coordinates, rows, np.sqrt)
        case Profiled(Vectors(_, "chi_square"), "power", scale, _, 1) if scale < 0:
            return _measured("chi_square", coordinates, rows, lambda d: math.sqrt(-2 * scale) * d)
        case Profiled(_, "exp", 0):
            raise _no_metric(kernel)
        case Profiled(Vectors(_, measure), "exp") as decay:
            p = 1.0 if measure == "manhattan" else 2.0
            return _measured(measure, coordinates, rows, lambda d: _decayed(d, p, decay))
        case Profiled(Profiled(Vectors(_, "squared_euclidean"), "root", root), "exp") as decay:
            return _measured(
                "squared_euclidean", coordinates, rows, lambda d: _decayed(d, 2 * root, decay)
            )
        case Profiled(inner, "power", scale, _, 1) if scale > 0:
            if metric := _direct(inner, coordinates, rows, kernel):
                unscaled = metric.report
                metric.report = lambda d: math.sqrt(scale) * unscaled(d)
            return metric
    return None


def _measured(measure: Measure, coordinates: _Map, rows: Data, report: _Map) -> Metric:
    metric: Metric
    if measure == "chi_square":
        metric = FormulaRoot(lambda X: Vectors(X, measure))
    else:
        metric = Minkowski(coordinates(rows), 1.0 if measure == "manhattan" else 2.0)
    metric.coordinates, metric.report = coordinates, report
    return metric


def _leaf(formula: Formula) -> Any:
    return _leaf(formula.inner) if isinstance(formula, Profiled) else formula


def _squared_distance(formula: Formula) -> Formula:
    """Take a sum term by term, so that large values of one cannot drown the others."""
    match formula:
        case Combined(left, right, "sum"):
            return Combined(_squared_distance(left), _squared_distance(right), "sum")
        case Profiled(inner, "power", scale, _, 1) if scale > 0:
            return Profiled(_squared_distance(inner), "power", scale)
        case Vectors(values, "dot" | "intersection" as measure):
            return Vectors(values, "squared_euclidean" if measure == "dot" else "manhattan")
    return InducedDistance(formula)


def _differ(rows: Data) -> bool:
    """Tell whether these are numbers that differ by more than rounding."""
    if rows.dtype == object:
        return False
    highest, lowest = as_dense(rows.max(axis=0)), as_dense(rows.min(axis=0))
    return bool((highest - lowest > 1e-12 * np.abs(highest)).any())


def _decayed(distances: Floats, p: float, decay: Profiled) -> Floats:
    with np.errstate(over="ignore"):
        squares: Floats = -2 * math.exp(decay.shift) * np.expm1(decay.scale * distances**p)
    return np.sqrt(squares)


def _no_metric(kernel: Kernel) -> ValueError:
    return ValueError(f"{kernel!r} gives no metric, because it is not positive definite.")
