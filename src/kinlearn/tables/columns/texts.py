"""How a column of free text becomes numbers."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Labels
from kinlearn.data.ragged import places_in_lists
from kinlearn.data.rows import squared_norms
from kinlearn.landmarks import Landmarks
from kinlearn.tables.table import Column

# A text counts in a distance for as much as this many standardised numbers.
TEXT_WEIGHT = 4

# A column of names has an odd "McCoy". One of chemical formulas has mixed case in most cells.
_SHARE_OF_FORMULAS = 0.25

_WIDTH = 1024
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class HashedText:
    """How often runs of three characters occur, hashed into `width` columns. It keeps no text.

    Where all texts are of one length, as in DNA, runs of one to three count by their position.
    If it is `folded`, letter case and spacing do not count.
    """

    name: str
    positional: bool
    width: int = _WIDTH
    factor: float = 1.0
    folded: bool = False

    @classmethod
    def learn(cls, column: Column) -> Self:
        folded = can_fold(column.cells.distinct[0])
        texts = read_texts(column, folded=folded)
        positional = len({len(text) for text in texts if text}) == 1
        sample = texts[:: 1 + len(texts) // _TEXTS_AT_ONCE]
        variance = cls(column.name, positional)._counts(sample).var(axis=0).sum()
        factor = float(np.sqrt(TEXT_WEIGHT / max(variance, 1e-6)))
        return cls(column.name, positional, _WIDTH, factor, folded)

    def encode(self, column: Column) -> Floats:
        texts = read_texts(column, folded=self.folded)
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return np.vstack([self._counts(texts[start : start + _TEXTS_AT_ONCE]) for start in starts])

    def _counts(self, texts: Labels) -> Floats:
        """Return the square roots of the counts, scaled to one length for each text."""
        padded = [f" {text} " if text else "" for text in texts]
        sizes = np.array(list(map(len, padded)))
        codes = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
        places, rows = places_in_lists(sizes), np.arange(len(texts)).repeat(sizes)
        hashes = places.astype(np.uint64) * (_MIXER * np.uint64(self.positional))
        counts = np.zeros(len(texts) * self.width)
        for length in (1, 2, 3):
            hashes = (hashes ^ hashes >> np.uint64(29) ^ np.roll(codes, 1 - length)) * _MIXER
            if self.positional or length == 3:
                columns = (hashes >> np.uint64(32)).astype(np.int64) % self.width
                inside = places + length <= sizes[rows]
                counts += np.bincount((rows * self.width + columns)[inside], minlength=len(counts))
        roots = np.sqrt(counts).reshape(len(texts), self.width)
        return roots * (self.factor / np.sqrt(np.maximum(squared_norms(roots), 1)))[:, None]


@dataclass(frozen=True, eq=False)
class LandmarkText:
    """A text's similarity to some training texts, which is what files of format 1 hold."""

    name: str
    landmarks: Landmarks
    factor: float

    @property
    def width(self) -> int:
        return len(self.landmarks.landmarks_)

    def encode(self, column: Column) -> Floats:
        return np.asarray(self.factor * self.landmarks.transform(read_texts(column)), np.float64)


def can_fold(texts: Sequence[str]) -> bool:
    """Tell that case is a matter of style, as in prose or DNA. In "CCc1ccccc1" it has a meaning."""
    sample = [text for text in texts[:_TEXTS_AT_ONCE] if text]
    n_formulas = sum(
        " " not in text
        and text not in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in sample
    )
    return n_formulas <= _SHARE_OF_FORMULAS * len(sample)


def plain_text(text: str, *, folded: bool) -> str:
    """Return a text with its accents and spaces in one form and, if `folded`, in one case."""
    if folded:
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def read_texts(column: Column, *, folded: bool = False) -> Labels:
    """Return the cells as string kernels take them."""
    texts, codes = column.cells.distinct
    plain = (plain_text(text, folded=folded) for text in texts)
    return np.fromiter(plain, dtype=object, count=len(texts))[codes]
