"""Kernels on strings. A character is one Unicode code point."""

from typing import Self

import numpy as np

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.data.inputs import Takes
from kinlearn.data.rows import squared_norms
from kinlearn.formulas import Counts, Encoder, Strings
from kinlearn.kernels.base import Kernel
from kinlearn.kernels.substrings import Substrings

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
        each other and 0 with the rest. If such a string had similarity 0 with itself, it would be
        almost every query's nearest neighbour.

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
        substrings = Substrings(reference, int(self.length), pad=bool(self.normalize))
        return lambda X: Counts(self._scaled(substrings.counts(X)))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("length", self.length, at_least=1)

    def _scaled(self, counts: Data) -> Data:
        if self.normalize:
            counts.data /= np.repeat(np.sqrt(squared_norms(counts)), np.diff(counts.indptr))
        return counts


class Subsequence(_OnStrings):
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

    def encoder(self, reference: Data) -> Encoder:
        self._check_parameters()
        return self._encode

    def _encode(self, X: Data) -> Strings:
        if (longest := max(map(len, X), default=0)) > _LONGEST_STRING_FOR_SUBSEQUENCES:
            raise ValueError(
                f"Subsequence takes strings of up to {_LONGEST_STRING_FOR_SUBSEQUENCES:,} "
                f"characters, but one has {longest:,}. Spectrum takes any length."
            )
        return Strings(X, self.normalize, int(self.length), self.decay)


class WeightedDegree(_OnStrings):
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

    def encoder(self, reference: Data) -> Encoder:
        self._check_parameters()
        return lambda X: Strings(X, self.normalize, int(self.degree))
