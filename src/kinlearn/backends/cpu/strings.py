"""From strings to native rows: code points end to end, and a scale for each string."""

import math

import numpy as np

from kinlearn import _core
from kinlearn.backends.cpu import loops
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.ragged import offsets_of
from kinlearn.formulas import Strings

_NOT_A_CHARACTER = 0x110000


def string_rows(formula: Strings) -> _core.Rows64:
    """Return rows whose values are a native sum, times the scales of the two strings."""
    X, length = formula.values, formula.length
    if not formula.normalize:
        # The native subsequence sum decays by the gaps alone, so that it does not underflow.
        scale = math.pow(formula.decay, length) if formula.decay else (length**2 + length) ** -0.5
        return _rows(formula, X, np.full(len(X), scale))
    # Strings are compared several at a time, which wastes least on those of like length.
    order, sums = np.argsort([len(string) for string in X]), np.empty(len(X))
    sums[order] = loops.diagonal(_rows(formula, X[order], np.ones(len(X))), 1)
    if not np.isfinite(sums).all():
        raise ValueError("The string kernel's values overflow float64. Lower its length or decay.")
    return _rows(formula, X, 1 / np.sqrt(sums))


def _rows(formula: Strings, X: Data, scales: Floats) -> _core.Rows64:
    # To be normalised, all the strings that are too short to have a feature become one string.
    shortest = (formula.length if formula.decay else 1) * formula.normalize
    lengths = np.fromiter(map(len, X), np.int64, len(X))
    long_enough, sizes = lengths >= shortest, np.maximum(lengths, shortest)
    text = "".join(X[long_enough]).encode("utf-32-le", "surrogatepass")
    codes = np.full(sizes.sum(), _NOT_A_CHARACTER, np.uint32)
    codes[np.repeat(long_enough, sizes)] = np.frombuffer(text, "<u4")
    if formula.decay is None:
        return _core.weighted_degree_rows(offsets_of(sizes), codes, scales, formula.length)
    return _core.subsequence_rows(offsets_of(sizes), codes, scales, formula.length, formula.decay)
