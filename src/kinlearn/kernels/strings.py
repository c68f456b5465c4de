"""Kernels on strings. A character is one Unicode code point."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn import _core
from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.data.inputs import Takes
from kinlearn.data.ragged import offsets_of
from kinlearn.data.rows import squared_norms
from kinlearn.kernels import blocks
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.blocks import Encoder, measured_rows

_NOT_A_CHARACTER = 0x110000

# One pair at either limit already takes billions of steps.
_LONGEST_SUBSEQUENCE = 100
_LONGEST_STRING_FOR_SUBSEQUENCES = 100_000


class _OnStrings(Kernel):
    normalize: bool

    @property
    def takes(self) -> Takes:
        return "strings"

    def resolved(self, X: Data, weights: Floats) -> Self:
        self._check_parameters()
        return super().resolved(X, weights)

    def _check_parameters(self) -> None:
        """Encoders check again, since a kernel from a model file was not resolved here."""
        check_choice("normalize", self.normalize, (True, False))


class Spectrum(_OnStrings):
    """K(a, b) = Σ over substrings u of one length: (count of u in a) (count of u in b).

    Parameters
    ----------
    length : int, default=3
    normalize : bool, default=True
        Divide by sqrt(K(a, a) K(b, b)). Strings shorter than `length` then have similarity 1 with
        each other and 0 with the rest.

    Examples
    --------
    >>> Spectrum(2, normalize=False)(["banana"], ["ana", "nab"])
    array([[4., 2.]])
    """

    def __init__(self, length: int = 3, normalize: bool = True) -> None:
        self.length = length
        self.normalize = normalize

    def encoder(self, reference: Data) -> Encoder:
        self._check_parameters()
        distinct = dict.fromkeys(self._substrings(reference))
        vocabulary = _Vocabulary(zip(distinct, range(len(distinct)), strict=True))
        return lambda X: measured_rows(self._counts(X, vocabulary), _core.Measure.dot, dense=False)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("length", self.length, at_least=1)

    def _substrings(self, X: Data) -> Iterator[str]:
        length = int(self.length)
        for string in X:
            if len(string) >= length:
                yield from [string[i : i + length] for i in range(len(string) - length + 1)]
            elif self.normalize:
                yield ""  # The one feature of every string that is too short.

    def _counts(self, X: Data, vocabulary: "_Vocabulary") -> Data:
        columns = np.fromiter(map(vocabulary.__getitem__, self._substrings(X)), np.int64)
        sizes = [max(len(string) - int(self.length) + 1, int(self.normalize)) for string in X]
        entries = np.ones(len(columns)), columns, offsets_of(np.array(sizes, np.int64))
        counts = sparse.csr_array(entries, shape=(len(X), vocabulary.WIDTH))
        counts.sum_duplicates()
        if self.normalize:
            counts.data /= np.repeat(np.sqrt(squared_norms(counts)), np.diff(counts.indptr))
        return counts


class _Vocabulary(dict[str, int]):
    """The column of each substring of the reference rows.

    Any other substring is placed past them by its hash. So it never meets a reference row's, and
    the vocabulary neither grows with the queries nor depends on them.
    """

    WIDTH = 2**62

    def __missing__(self, substring: str) -> int:
        digest = hashlib.blake2b(substring.encode("utf-8", "surrogatepass"), digest_size=8).digest()
        return len(self) + int.from_bytes(digest) % (self.WIDTH - len(self))


class _ByCharacter(_OnStrings):
    """A kernel that is a native sum over characters, times a scale for each of the two strings."""

    def encoder(self, reference: Data) -> Encoder:
        self._check_parameters()
        return self._encode

    @abstractmethod
    def _shortest(self) -> int:
        """Return the fewest characters that give a string any feature."""

    @abstractmethod
    def _plain_scale(self) -> float:
        """Return the scale of every string where the kernel is not normalised."""

    @abstractmethod
    def _rows(
        self, offsets: Indices, codes: NDArray[np.uint32], scales: Floats
    ) -> _core.Rows64: ...

    def _encode(self, X: Data) -> _core.Rows64:
        scales = self._unit_scales(X) if self.normalize else np.full(len(X), self._plain_scale())
        return self._rows(*self._code_points(X), scales)

    def _unit_scales(self, X: Data) -> Floats:
        # Strings are compared several at a time, which wastes least on those of like length.
        order = np.argsort([len(string) for string in X])
        sums = np.empty(len(X))
        sums[order] = blocks.diagonal(self._rows(*self._code_points(X[order]), np.ones(len(X))), 1)
        if not np.isfinite(sums).all():
            raise ValueError(f"The values of {self!r} overflow float64. Lower its length or decay.")
        return 1 / np.sqrt(sums)

    def _code_points(self, X: Data) -> tuple[Indices, NDArray[np.uint32]]:
        """Return the strings end to end. To normalise, all that are too short become one string."""
        shortest = self._shortest() if self.normalize else 0
        lengths = np.fromiter(map(len, X), np.int64, len(X))
        long_enough, sizes = lengths >= shortest, np.maximum(lengths, shortest)
        text = "".join(X[long_enough]).encode("utf-32-le", "surrogatepass")
        codes = np.full(sizes.sum(), _NOT_A_CHARACTER, np.uint32)
        codes[np.repeat(long_enough, sizes)] = np.frombuffer(text, "<u4")
        return offsets_of(sizes), codes


class Subsequence(_ByCharacter):
    """K(a, b) = Σ over pairs of equal subsequences of one length: decay ^ (span in a + span in b).

    A subsequence may skip characters, and its span is its last index - its first + 1 (Lodhi et
    al., 2002). One value takes time in proportion to `length * len(a) * len(b)`, so strings of
    more than 100,000 characters are refused.

    Parameters
    ----------
    length : int, default=3
        At most 100.
    decay : float, default=0.5
        Above 0 and at most 1. The smaller it is, the less a subsequence with gaps counts.
    normalize : bool, default=True
        As for `Spectrum`.

    Examples
    --------
    >>> Subsequence(2, decay=0.5, normalize=False)(["cat"], ["car"])
    array([[0.0625]])
    """

    def __init__(self, length: int = 3, decay: float = 0.5, normalize: bool = True) -> None:
        self.length = length
        self.decay = decay
        self.normalize = normalize

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("length", self.length, at_least=1)
        check_number("length", self.length, at_most=_LONGEST_SUBSEQUENCE)
        check_number("decay", self.decay, above=0, at_most=1)

    def _shortest(self) -> int:
        return self.length

    def _plain_scale(self) -> float:
        # The native sum decays by the gaps alone, so that it does not underflow.
        return math.pow(self.decay, self.length)

    def _rows(self, offsets: Indices, codes: NDArray[np.uint32], scales: Floats) -> _core.Rows64:
        if (longest := np.diff(offsets).max(initial=0)) > _LONGEST_STRING_FOR_SUBSEQUENCES:
            raise ValueError(
                f"Subsequence takes strings of up to {_LONGEST_STRING_FOR_SUBSEQUENCES:,} "
                f"characters, but one has {longest:,}. Spectrum takes any length."
            )
        return _core.subsequence_rows(offsets, codes, scales, self.length, self.decay)


class WeightedDegree(_ByCharacter):
    """K(a, b) = Σ over k from 1 to degree: βₖ (positions where a and b have the same k-mer).

    βₖ = 2 (degree - k + 1) / (degree (degree + 1)). Strings are aligned at their start, so this
    suits sequences in which position matters, such as DNA around a splice site.

    Parameters
    ----------
    degree : int, default=5
    normalize : bool, default=True
        Divide by sqrt(K(a, a) K(b, b)). Empty strings then have similarity 1 with each other and 0
        with the rest.

    Examples
    --------
    >>> WeightedDegree(2, normalize=False)(["GATC"], ["GACC"]).round(4)
    array([[2.3333]])
    """

    def __init__(self, degree: int = 5, normalize: bool = True) -> None:
        self.degree = degree
        self.normalize = normalize

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("degree", self.degree, at_least=1)
        check_number("degree", self.degree, at_most=1e9)

    def _shortest(self) -> int:
        return 1

    def _plain_scale(self) -> float:
        return 1 / math.sqrt(self.degree * (self.degree + 1.0))

    def _rows(self, offsets: Indices, codes: NDArray[np.uint32], scales: Floats) -> _core.Rows64:
        return _core.weighted_degree_rows(offsets, codes, scales, self.degree)
