"""From a formula to native rows in float64, whose values define every answer."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from kinlearn import _core, formulas
from kinlearn.backends.cpu import costs, loops
from kinlearn.backends.cpu.strings import string_rows
from kinlearn.backends.protocol import require_finite
from kinlearn.data.arrays import Data
from kinlearn.data.rows import as_contiguous, fill_of, runs_dense, squared_norms
from kinlearn.formulas import Combined, Formula, Measure, Profiled, Vectors

# It takes any formula that differs from the reference only in its rows.
RowMaker: TypeAlias = Callable[[Any], _core.Rows64]

# The expanded square cancels. It is used only while gamma |b|² stays below this, which keeps the
# error of a float64 kernel value below 1e-11 whatever the other row is.
_EXPAND_UP_TO_NORM = 100


def float64_encoder(reference: Formula, threads: int) -> RowMaker:
    """Choose every method from the reference rows alone, so that no query affects another."""
    match reference:
        case Vectors(values, "dot") if skips_zeros(values):
            return lambda f: _core.skipping_rows64(loops.source(f.values))
        case Vectors(values, measure, p):
            make = dense_rows if runs_dense(values) else sparse_rows
            return lambda f: make(f.values, measure, p)
        case Profiled(Vectors(values, "squared_euclidean"), "exp", scale) if _expands(
            values, scale
        ):
            dots = _dots_for_distances(values, threads)
            return lambda f: _profiled(_distances(dots(f.inner), 0.0, threads), f)
        case Profiled():
            inner = float64_encoder(reference.inner, threads)
            return lambda f: _profiled(inner(f.inner), f)
        case Combined():
            left, right = (float64_encoder(f, threads) for f in (reference.left, reference.right))
            combination = _core.Combination[reference.combination]
            return lambda f: _core.combined_rows(left(f.left), right(f.right), combination)
        case formulas.InducedDistance():
            inner = float64_encoder(reference.inner, threads)
            return lambda f: _distances(inner(f.inner), 2.0**-44, threads)
        case formulas.Counts():
            return lambda f: sparse_rows(f.values, "dot")
        case formulas.Strings():
            return string_rows
        case formulas.Called(_, function):
            return lambda f: _core.function_rows(
                function, f.values, f.values.shape[0], costs.FUNCTION_COST
            )
        case formulas.Stored():
            return lambda f: _core.matrix_rows(np.ascontiguousarray(f.values), f.symmetric)
    raise TypeError(f"A kernel's encoder must return a formula, not {type(reference).__name__}.")


def dense_rows(X: Data, measure: Measure, p: float = 2.0) -> _core.Rows64:
    rows: _core.Rows64 = _core.dense_rows(loops.source(X), _core.Measure[measure], p)
    return rows


def sparse_rows(X: Data, measure: Measure, p: float = 2.0) -> _core.Rows64:
    csr = sparse.csr_array(X)
    offsets, features = (np.ascontiguousarray(a, np.int64) for a in (csr.indptr, csr.indices))
    return _core.sparse_rows(offsets, features, as_contiguous(csr.data), _core.Measure[measure], p)


def skips_zeros(reference: Data) -> bool:
    """Tell whether dot products with these rows take the dense path, but skip zeros."""
    wide = reference.shape[1] >= costs.SKIP_FROM_WIDTH
    return wide and runs_dense(reference) and fill_of(reference) <= costs.SKIP_UP_TO_FILL


def takes_pairs(reference: Data) -> bool:
    """Tell whether expanded squares of these rows multiply two features at once."""
    return costs.PAIRS_PAY and runs_dense(reference) and not skips_zeros(reference)


def is_near_origin(X: Data, gamma: float) -> bool:
    """Tell whether the rows' squared distances can be expanded without centring them."""
    return gamma * float(squared_norms(X).max(initial=0)) < _EXPAND_UP_TO_NORM


def _expands(reference: Data, scale: float) -> bool:
    wide = reference.shape[1] >= costs.EXPAND_FROM_WIDTH
    pays = wide or not runs_dense(reference) or skips_zeros(reference)
    return pays and is_near_origin(reference, -scale)


def _dots_for_distances(reference: Data, threads: int) -> RowMaker:
    if takes_pairs(reference):
        return lambda f: _core.dense_rows(loops.source(f.values), _core.Measure.paired_dot)
    return float64_encoder(Vectors(reference, "dot"), threads)


def _profiled(rows: _core.Rows64, f: Profiled) -> _core.Rows64:
    return _core.profiled_rows(rows, _core.Profile[f.profile], f.scale, f.shift, f.degree)


def _distances(rows: _core.Rows64, noise: float, threads: int) -> _core.Rows64:
    # Norms from the same loop as the products put equal rows at exactly 0.
    diagonal = loops.diagonal(rows, threads)
    return _core.distance_rows(rows, require_finite(diagonal) if noise else diagonal, noise)
