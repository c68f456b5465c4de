"""The encodings of text that files of versions 1 and 2 hold."""

from dataclasses import dataclass

import numpy as np

from kinlearn.data.arrays import Floats, Labels
from kinlearn.data.ragged import places_in_lists
from kinlearn.data.rows import squared_norms
from kinlearn.landmarks import Landmarks
from kinlearn.tables.columns.texts import read_texts
from kinlearn.tables.table import Column

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class HashedText:
    """How often runs of three characters occur, hashed into `width` columns. It keeps no text.

    Where all texts are of one length, as in DNA, runs of one to three count by their position.
    """

    name: str
    positional: bool
    width: int
    factor: float

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}_{n}" for n in range(self.width)]

    def encode(self, column: Column) -> Floats:
        texts = read_texts(column)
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
    def feature_names(self) -> list[str]:
        return [f"{self.name}_{n}" for n in range(len(self.landmarks.landmarks_))]

    def encode(self, column: Column) -> Floats:
        return np.asarray(self.factor * self.landmarks.transform(read_texts(column)), np.float64)
