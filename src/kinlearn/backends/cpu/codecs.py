"""The CPU's codecs.

To add one, subclass `CpuCodec` and list it in `CODECS`. Training, prediction and search then use
it.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kinlearn import _core
from kinlearn.backends.codecs import (
    ROUNDING,
    UNDERFLOW,
    Codec,
    Coder,
    Distances,
    Products,
    Rows,
    rounding_of,
)
from kinlearn.backends.cpu import costs
from kinlearn.backends.cpu.float64 import is_near_origin, skips_zeros, takes_pairs
from kinlearn.backends.cpu.loops import source
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import fill_of, sample_of
from kinlearn.formulas import Measure
from kinlearn.teams import share_of


class CpuCodec(Codec):
    def __init__(self, threads: int) -> None:
        self.threads = threads

    def centre_of(self, reference: Data, scale: float) -> Floats | None:
        # Centring would fill in the zeros.
        keeps_zeros = skips_zeros(reference) and is_near_origin(sample_of(reference), scale)
        return None if keeps_zeros else super().centre_of(reference, scale)

    def profiled(
        self, rows: Rows, profile: str, scale: float, shift: float = 0.0, degree: int = 1
    ) -> Rows:
        return _core.profiled_rows(rows, _core.Profile[profile], scale, shift, degree)

    def combined(self, left: Rows, right: Rows, combination: str) -> Rows:
        return _core.combined_rows(left, right, _core.Combination[combination])

    def squared_distances(self, dots: Rows, norms: Floats) -> Rows:
        return _core.distance_rows(dots, norms.astype(np.float32))


class Quantized(CpuCodec):
    """Bytes, for rows on at most 256 evenly spaced levels, as pixels, counts and flags are.

    Their distances are whole numbers of steps, which the core sums exactly.
    """

    def distances(
        self, reference: Data, scale: float, measure: Measure, tolerance: float
    ) -> Coder[Distances] | None:
        if not (_bytes_pay(reference, measure) and (levels := _guess_levels(reference))):
            return None
        encode = self._on_levels(levels, scale, measure, fine=tolerance < ROUNDING)
        most = min(tolerance / 2, 32 * ROUNDING)
        return lambda X: held if np.max((held := encode(X)).moved, initial=0) < most else None

    def _on_levels(
        self, levels: tuple[Floats, float], scale: float, measure: Measure, *, fine: bool = False
    ) -> Callable[[Data], Distances]:
        power = 1 if measure == "manhattan" else 2
        unit = scale ** (1 / power) * levels[1]
        make = _core.quantized_rows64 if fine else _core.quantized_rows32

        def encode(X: Data) -> Distances:
            moved, threads = np.empty(X.shape[0]), share_of(self.threads)
            rows = make(source(X), *levels, _core.Measure[measure], unit**power, moved, threads)
            return Distances(rows, unit * moved, 0.0, 3 * rounding_of(rows))

        return encode


class Rounded(Quantized):
    """Bytes for any rows: each value moves to the nearest of 256 levels around its column's own."""

    def distances(
        self, reference: Data, scale: float, measure: Measure, tolerance: float
    ) -> Coder[Distances] | None:
        beats_int16 = measure == "manhattan" or _core.LEVELS_PER_WORD > 2
        if tolerance < 1 / 256 or not (beats_int16 and _bytes_pay(reference, measure)):
            return None
        sample = sample_of(reference)
        low, high = sample.min(axis=0), sample.max(axis=0)
        if not 1e-100 < (step := float((high - low).max()) / 224) < 1e100:
            return None
        if _is_too_coarse(step, sample, tolerance):
            return None
        return self._on_levels(((low + high - 255 * step) / 2, step), scale, measure)


class Narrow(CpuCodec):
    """Fewer levels around each column's mean, which AVX2 multiplies four to a lane."""

    def distances(
        self, reference: Data, scale: float, measure: Measure, tolerance: float
    ) -> Coder[Distances] | None:
        is_wide = reference.shape[1] >= costs.NARROW_FROM_WIDTH
        pays = _core.NARROW_LEVELS_PAY and is_wide and measure == "squared_euclidean"
        if tolerance < 1 / 256 or not (pays and _bytes_pay(reference, measure)):
            return None
        sample = sample_of(reference)
        centre = sample.mean(axis=0)
        offsets = sample - centre
        # Few values should pass the last level, and few runs outgrow their two sums of 16 bits.
        runs = np.arange(0, len(centre), 4 * _core.NARROW_RUN)
        longest = np.median(np.add.reduceat(np.square(offsets), runs, axis=1).max(axis=1)) ** 0.5
        step = float(max(np.abs(offsets).max() / _core.NARROW_REACH, longest / _TYPICAL_RUN_LENGTH))
        if not 1e-100 < step < 1e100 or _is_too_coarse(step, sample, tolerance):
            return None
        origin, unit = centre - _core.NARROW_REACH * step, scale**0.5 * step

        def encode(X: Data) -> Distances:
            moved, threads = np.empty(X.shape[0]), share_of(self.threads)
            rows = _core.narrow_rows(source(X), origin, step, unit**2, moved, threads)
            return Distances(rows, unit * moved, 0.0, 3 * ROUNDING)

        return encode


class Int16(CpuCodec):
    """Each row is scaled to one length and rounded, which moves each of its values by at most ½."""

    def products(
        self, reference: Data, scale: float, centre: Floats | None, tolerance: float
    ) -> Coder[Products] | None:
        relative = (1 + math.sqrt(reference.shape[1]) / 2 / _core.INT16_LENGTH) ** 2 - 1
        if relative > tolerance or not (_core.SHORTS_PAY and _suits_integers(reference)):
            return None

        def encode(X: Data) -> Products:
            norms, origin = np.empty(X.shape[0]), np.zeros(X.shape[1]) if centre is None else centre
            rows = _core.int16_rows(source(X), origin, scale**0.5, norms, share_of(self.threads))
            norms[~(norms < 1e30)] = np.inf
            return Products(rows, norms, (relative + 8 * ROUNDING) * norms + UNDERFLOW)

        return encode


class Float32(CpuCodec):
    """Rounding to float32 changes each value, and each step of a sum, by at most `ROUNDING`."""

    def products(
        self, reference: Data, scale: float, centre: Floats | None, tolerance: float
    ) -> Coder[Products] | None:
        skip = centre is None and skips_zeros(reference)

        def encode(X: Data) -> Products:
            values, norms, rounding_bound = self._rounded(X, scale**0.5, centre)
            if skip:
                rounding_bound = (np.count_nonzero(values, axis=1) + 1) * norms
            dot = _core.Measure.dot
            rows = _core.skipping_rows32(source(values)) if skip else _core.dense_rows(values, dot)
            return Products(rows, norms, ROUNDING * (rounding_bound + 2 * norms) + UNDERFLOW)

        return encode if tolerance > 100 * ROUNDING else None

    def distances(
        self, reference: Data, scale: float, measure: Measure, tolerance: float
    ) -> Coder[Distances] | None:
        if tolerance <= 100 * ROUNDING or measure not in _FLOAT32_MEASURES:
            return None
        width, squared = reference.shape[1], measure == "squared_euclidean"
        if squared and width >= costs.EXPAND_FROM_WIDTH and takes_pairs(reference):
            return partial(self._paired, scale**0.5, self.centre_of(reference, scale))
        if squared and (width >= costs.EXPAND_FROM_WIDTH or skips_zeros(reference)):
            return super().distances(reference, scale, measure, tolerance)
        centre = None if measure == "chi_square" else sample_of(reference).mean(axis=0)
        # A term meets the roundings of its own run of features, and those that join the runs.
        roundings = min(width, _core.FEATURE_RUN) + math.ceil(width / _core.FEATURE_RUN) + 8

        def encode(X: Data) -> Distances:
            values, norms, _ = self._rounded(X, scale**0.5 if squared else scale, centre)
            length = np.sqrt(norms) if squared else np.abs(values).sum(axis=1, dtype=np.float64)
            moved = np.where(norms < np.inf, _FLOAT32_MEASURES[measure] * ROUNDING * length, np.inf)
            rows = _core.dense_rows(values, _core.Measure[measure])
            return Distances(rows, moved, 0.0, roundings * ROUNDING)

        return encode

    def _paired(self, factor: float, centre: Floats | None, X: Data) -> Distances:
        """Expand the square with Winograd's products."""
        values, own, rounding_bound = self._rounded(X, factor, centre, _core.Measure.paired_dot)
        rows = self.squared_distances(_core.dense_rows(values, _core.Measure.paired_dot), own)
        # `own` is rounded and added. The bound has room for the rounding of the rows themselves.
        error = ROUNDING * (rounding_bound + 3 * own) + UNDERFLOW
        return Distances(rows, 0.0, error, 2 * ROUNDING)

    def _rounded(
        self, X: Data, factor: float, centre: Floats | None, dot: _core.Measure = _core.Measure.dot
    ) -> tuple[NDArray[np.float32], Floats, Floats]:
        """Round (X - centre) * factor. A row too long for float32 is zeros, of infinite norm."""
        values, (norms, rounding_bound) = np.empty(X.shape, np.float32), np.empty((2, X.shape[0]))
        origin, threads = np.zeros(X.shape[1]) if centre is None else centre, share_of(self.threads)
        _core.to_float32(source(X), origin, factor, dot, values, norms, rounding_bound, threads)
        if (wild := ~((norms < 1e30) & (rounding_bound < 1e34))).any():
            values[wild], norms[wild], rounding_bound[wild] = 0, np.inf, np.inf
        return values, norms, rounding_bound


# For each measure, the most that it can change for each unit by which a row moves.
_FLOAT32_MEASURES = {"squared_euclidean": 1, "manhattan": 1, "chi_square": 3}

# In steps. At 256, the two halves of a run of narrow levels would just fill their sums.
_TYPICAL_RUN_LENGTH = 210

# The fastest comes first.
CODECS: list[type[CpuCodec]] = [Quantized, Rounded, Narrow, Int16, Float32]


def cpu_codecs(threads: int) -> list[Codec]:
    return [codec(threads) for codec in CODECS]


def _suits_integers(X: Data) -> bool:
    return bool(costs.INTEGERS_FROM_WIDTH <= X.shape[1] <= _core.MOST_INTEGER_COLUMNS)


def _is_too_coarse(step: float, sample: Floats, tolerance: float) -> bool:
    """Rounding moves a value by about a quarter of a step."""
    typical = math.sqrt(np.median(np.square(sample - sample.mean(axis=0)).mean(axis=1)))
    return step / 2 > tolerance * typical


def _bytes_pay(X: Data, measure: Measure) -> bool:
    is_large = X.shape[0] ** 2 * X.shape[1] >= costs.APPROXIMATE_GRAM_FROM
    is_known = _core.LEVELS_PAY and measure in ("squared_euclidean", "manhattan")
    return is_known and is_large and _suits_integers(X)


def _guess_levels(X: Data) -> tuple[Floats, float] | None:
    """Return the lowest levels and the step, which is the least gap in a sample, if levels pay."""
    if len(np.unique(sample_of(X[:4]))) > 256:
        return None
    # Skipping zeros takes two or three multiply-adds for each value that is left.
    pays = 2.5 * fill_of(X) * _core.LEVELS_PER_WORD > 1
    values = np.unique(sample_of(X)) if pays else np.empty(0)
    if not 1 < len(values) <= 256:
        return None
    span = float(values[-1] - values[0])
    if not (steps := span / float(np.diff(values).min())) < 255.5:
        return None
    step = span / round(steps)
    # Rows outside the sample may go further, either way.
    return np.full(X.shape[1], values[0] - step * ((255 - round(steps)) // 2)), step
