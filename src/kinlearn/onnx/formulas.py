"""From a kernel's formula to a graph of its values, queries by reference rows."""

from collections.abc import Callable

import numpy as np

from kinlearn.backends.cpu.float64 import is_near_origin
from kinlearn.data.arrays import Data
from kinlearn.data.rows import as_contiguous, squared_norms
from kinlearn.kernels import Kernel
from kinlearn.kernels.formulas import Combined, Formula, Profiled, Vectors
from kinlearn.onnx.graph import Value

_TINY = np.finfo(np.float64).tiny

# What each feature adds to a measure.
_TERMS: dict[str, Callable[[Value, Value], Value]] = {
    "squared_euclidean": lambda a, b: (gap := a - b) * gap,
    "manhattan": lambda a, b: (a - b).apply("Abs"),
    "chi_square": lambda a, b: (gap := a - b) * gap / (a + b).apply("Max", _TINY),
    "harmonic": lambda a, b: a * b / (a + b).apply("Max", _TINY),
    "intersection": lambda a, b: a.apply("Min", b),
}


def kernel_values(kernel: Kernel, reference: Data, queries: Value) -> Value:
    """Return the kernel's values, or refuse a kernel that is more than a formula of the rows."""
    refusal = ValueError(
        f"The kernel {kernel!r} cannot be exported to ONNX. Only those of vectors and histograms "
        "can, with their sums and products."
    )
    if kernel.takes not in ("vectors", "histograms"):
        raise refusal
    rows = as_contiguous(reference)

    def build(formula: Formula) -> Value:
        match formula:
            case Vectors(values, "dot") if values is rows:
                return queries.apply("MatMul", rows.T)
            case Vectors(values, measure) if values is rows and measure in _TERMS:
                held = queries.graph.constant(rows)
                return queries.graph.for_each_row(
                    queries, lambda row: _TERMS[measure](held, row).sum(1)
                )
            case Profiled(Vectors(values, "squared_euclidean"), "exp", scale) if (
                values is rows and is_near_origin(rows - rows.mean(axis=0), -scale)
            ):
                moved, centred = queries - rows.mean(axis=0), rows - rows.mean(axis=0)
                norms = (moved * moved).sum(1, keep=True) + squared_norms(centred)
                squares = norms - moved @ (2 * centred.T)
                return _profiled(squares.apply("Max", 0.0), formula)
            case Profiled(inner):
                return _profiled(build(inner), formula)
            case Combined(left, right, "sum" | "product" as combination):
                return build(left).apply("Add" if combination == "sum" else "Mul", build(right))
        raise refusal

    return build(kernel.encoder(rows)(rows))


def _profiled(inner: Value, f: Profiled) -> Value:
    if f.profile == "root":
        return inner.apply("Pow", float(f.scale))
    affine = inner * float(f.scale) + float(f.shift)
    if f.profile == "power":
        return affine if f.degree == 1 else affine.apply("Pow", float(f.degree))
    return affine.apply(f.profile.title())
