"""From a kernel's formula to a graph of its values, queries by reference rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinlearn.formulas import Combined, Formula, Profiled, Vectors
from kinlearn.kernels import Kernel
from kinlearn.onnx.graph import Value

TINY = np.finfo(np.float64).tiny

# A squared distance under this share of the two squared norms has lost five digits to them.
_CANCELLED = 1e-5

# What each feature adds to a measure.
_TERMS: dict[str, Callable[[Value, Value], Value]] = {
    "manhattan": lambda a, b: abs(a - b),
    "chi_square": lambda a, b: (gap := a - b) * gap / (a + b).apply("Max", TINY),
    "harmonic": lambda a, b: a * b / (a + b).apply("Max", TINY),
    "intersection": lambda a, b: a.apply("Min", b),
}


def from_kernel_values(
    kernel: Kernel, reference: Any, queries: Value, finish: Callable[[Value], Value]
) -> Value:
    """Return `finish` of the kernel's values, of which only a block is held at a time.

    The `reference` rows are an array or a `Value`. A kernel that is more than a formula of the rows
    is refused.
    """
    refusal = ValueError(
        f"The kernel {kernel!r} cannot be exported to ONNX. Only those of vectors and histograms "
        'can, with their sums and products. Fit with one of those, such as kernel="rbf".'
    )
    if kernel.takes not in ("vectors", "histograms"):
        raise refusal
    held = reference if isinstance(reference, Value) else queries.graph.constant(reference)
    probe = np.ones((1, 1))

    def build(formula: Formula, block: Value) -> Value:
        match formula:
            case Vectors(rows, "dot") if rows is probe:
                return _dots(block, held)
            case Vectors(rows, "squared_euclidean") if rows is probe:
                return squared_distances(block, held)
            case Vectors(rows, measure) if rows is probe and measure in _TERMS:
                term, size = _TERMS[measure], held.apply("Size")
                return block.in_blocks(size, lambda few: term(few.with_axis(1), held).sum(2))
            case Profiled(inner):
                return _profiled(build(inner, block), formula)
            case Combined(left, right, "sum"):
                return build(left, block) + build(right, block)
            case Combined(left, right, "product"):
                return build(left, block) * build(right, block)
        raise refusal

    formula = kernel.encoder(probe)(probe)
    return queries.in_blocks(held.length(0), lambda block: finish(build(formula, block)))


def squared_distances(queries: Value, reference: Value) -> Value:
    """Expand the square, which is quick, and measure directly the pairs for which that cancels."""
    centre = reference.apply("ReduceMean", [0])
    moved, centred = queries - centre, reference - centre
    norms = (moved * moved).sum(1, keep=True) + (centred * centred).sum(1)
    squares = norms - _dots(moved + moved, centred)
    close = (squares > norms * _CANCELLED).apply("Not").apply("NonZero").apply("Transpose")

    def measured(pairs: Value) -> Value:
        places = pairs.as_integer()
        gaps = queries.rows(places.columns(0)) - reference.rows(places.columns(1))
        return (gaps * gaps).sum(1, keep=True)

    exact = close.as_double().in_blocks(queries.length(1), measured)
    return squares.apply("ScatterND", close, exact.apply("Squeeze", [1]))


def _dots(queries: Value, reference: Value) -> Value:
    return queries.apply("Gemm", reference, transB=1)


def _profiled(inner: Value, f: Profiled) -> Value:
    if f.profile == "root":
        return inner.apply("Pow", float(f.scale))
    affine = inner * float(f.scale) + float(f.shift)
    if f.profile == "power":
        return affine if f.degree == 1 else affine.apply("Pow", float(f.degree))
    return affine.apply(f.profile.title())
