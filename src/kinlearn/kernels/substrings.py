"""Counting the substrings of one length, each under a number of its own."""

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Data, Flags, Indices
from kinlearn.data.ragged import offsets_of

_MOST_NUMBERS = 2**40  # which leaves room for the number of a row beside that of a substring
_ROWS_AT_ONCE = 2**20
WIDTH = 2**42


class Substrings:
    """Numbers a substring as if its characters were digits, in the reference rows' alphabet.

    Where the number would grow too long, a prefix is replaced by its rank among the reference rows'
    prefixes. A substring that cannot be numbered so is not in the reference rows. It is placed past
    the others by a hash, so the numbering does not depend on the queries.
    """

    def __init__(self, reference: Data, length: int, pad: bool) -> None:
        self._length, self._pad = length, pad
        points, starts, _ = self._read(reference)
        used = np.bincount(points) > 0
        used[0] = False
        self._base = int(used.sum()) + 1
        self._digits = np.append(used.cumsum() * used, 0)
        self._prefixes: dict[int, Indices] = {}
        if self._base ** min(length, 64) > _MOST_NUMBERS:
            self._numbers(points, starts, learning=True)

    def counts(self, X: Data) -> Data:
        """Return a CSR array of strings by substrings."""
        if len(X) > _ROWS_AT_ONCE:
            parts = (X[top : top + _ROWS_AT_ONCE] for top in range(0, len(X), _ROWS_AT_ONCE))
            return sparse.vstack(list(map(self.counts, parts)), "csr")
        points, starts, sizes = self._read(X)
        numbers, is_known = self._numbers(points, starts)
        if not is_known.all():
            numbers[~is_known] = 2 * _MOST_NUMBERS + self._hashes(points, starts[~is_known])
        rows = np.arange(len(X) + 1) * WIDTH
        keys, counts = np.unique(rows[:-1].repeat(sizes) + numbers, return_counts=True)
        entries = counts.astype(np.float64), keys & (WIDTH - 1), keys.searchsorted(rows)
        return sparse.csr_array(entries, shape=(len(X), WIDTH))

    def _read(self, X: Data) -> tuple[Indices, Indices, Indices]:
        """Return 1 + each code point, where each substring starts, and the count in each string.

        With `pad`, a string that is too short has one substring, of zeros, whose hash is 0.
        """
        lengths = np.fromiter(map(len, X), np.int64, len(X))
        sizes, is_short = np.maximum(lengths - self._length + 1, self._pad), lengths < self._length
        text = np.frombuffer("".join(X).encode("utf-32-le", "surrogatepass"), "<u4")
        points = np.zeros(len(text) + min(self._length, 1 + len(text)), np.int64)
        np.add(text, 1, out=points[: len(text)])
        firsts = np.where(is_short, len(text), offsets_of(lengths)[:-1])
        return (
            points,
            np.arange(sizes.sum()) + (firsts - offsets_of(sizes)[:-1]).repeat(sizes),
            sizes,
        )

    def _numbers(
        self, points: Indices, starts: Indices, learning: bool = False
    ) -> tuple[Indices, Flags]:
        digits = self._digits.take(points, mode="clip")
        numbers, limit = np.zeros(len(starts), np.int64), 1
        is_known = np.ones(len(starts), bool)
        for place in self._places(points):
            if limit * self._base > _MOST_NUMBERS:
                if learning:
                    self._prefixes[place] = np.append(np.unique(numbers), _MOST_NUMBERS)
                prefixes = self._prefixes.get(place, np.array([_MOST_NUMBERS]))
                ranks, limit = prefixes.searchsorted(numbers), len(prefixes)
                is_known &= prefixes[ranks] == numbers
                numbers = ranks
            own = digits[place:].take(starts, mode="clip")
            is_known &= own > 0
            numbers *= self._base
            numbers += own
            limit *= self._base
        return numbers, is_known

    def _places(self, points: Indices) -> range:
        """Where the whole text is shorter than a substring, the first zero says it all."""
        return range(self._length if len(points) >= 2 * self._length else 1)

    def _hashes(self, points: Indices, starts: Indices) -> Indices:
        states = np.zeros(len(starts), np.uint64)
        for place in self._places(points):
            states += points[place:].take(starts, mode="clip").astype(np.uint64)
            states = (states ^ states >> 29) * np.uint64(0x9E3779B97F4A7C15)
        return (states >> 23).astype(np.int64)
