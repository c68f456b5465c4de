"""The terms of texts in any script, as TF-IDF. A term is known by its hash, so no text is kept."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Indices
from kinlearn.data.ragged import offsets_of, places_in_lists

Hashes: TypeAlias = NDArray[np.uint64]
# Some occurrences of terms: the text that each is in, and its hash.
Found: TypeAlias = Iterator[tuple[Indices, Hashes]]

# The kinds of term: a whole text, words and pairs of words, runs of three and four characters, and
# runs of one to three at their position. A term's kind is the top two bits of its hash.
WHOLE, WORDS, RUNS, PLACED = range(4)
_KIND_SHIFT = 30

# Only the commonest terms of each kind are kept, which bounds the size of a model.
_MOST_TERMS = 2**17

# In longer prose the words say enough, and there are five times as many runs.
_MOST_CHARACTERS_FOR_RUNS = 100

# Texts are read in batches of about this many characters, which stay in the processor's cache.
_CHARACTERS_AT_ONCE = 100_000

_SAMPLE = 500
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SPACE, _LETTER, _SIGN = range(3)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@dataclass(frozen=True)
class _Batch:
    """How many different terms each of some texts has, and then their hashes and their counts."""

    sizes: Indices
    hashes: NDArray[np.uint32]
    counts: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Terms:
    """The known terms of some `kinds`, by their rising `hashes`.

    `weights` are their inverse document frequencies. One more, the last, is for unknown terms.
    """

    kinds: tuple[int, ...]
    hashes: NDArray[np.uint32]
    weights: NDArray[np.float32]

    @classmethod
    def learn(cls, texts: Sequence[str], *, whole: bool = False) -> tuple[Self, Data]:
        """Return the terms that suit some texts, and the matrix of those texts."""
        kinds = (WHOLE,) * whole + _kinds_for(texts)
        batches = list(_batches(kinds, texts))
        hashes, n_texts = np.unique(np.concatenate([b.hashes for b in batches]), return_counts=True)
        commonest = np.argsort(-n_texts, kind="stable")
        their_kinds = hashes[commonest] >> _KIND_SHIFT
        kept = np.sort(np.concatenate([commonest[their_kinds == k][:_MOST_TERMS] for k in kinds]))
        weights = 1 + np.log((1 + len(texts)) / (1 + np.append(n_texts[kept], 1)))
        terms = cls(kinds, hashes[kept], weights.astype(np.float32))
        return terms, terms._stacked(batches)

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def kind_of_each(self) -> Indices:
        return (self.hashes >> _KIND_SHIFT).astype(np.int64)

    def only(self, kept: Indices) -> Self:
        """Return the terms at these rising places. The others become unknown."""
        return replace(self, hashes=self.hashes[kept], weights=self.weights[np.append(kept, -1)])

    def matrix(self, texts: Sequence[str]) -> Data:
        """Return a sparse row for each text, whose terms of each kind have a length of 1.

        Unknown terms count in that length. Otherwise the known ones would weigh more in a new text
        than they do in a training text.
        """
        return self._stacked(_batches(self.kinds, texts))

    def _stacked(self, batches: Iterable[_Batch]) -> Data:
        parts = list(map(self._rows, batches))
        return parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr")

    def _rows(self, batch: _Batch) -> Data:
        places = self.hashes.searchsorted(batch.hashes)
        is_known = places < len(self)
        is_known[is_known] = self.hashes[places[is_known]] == batch.hashes[is_known]
        values = (1 + np.log(batch.counts)) * self.weights[np.where(is_known, places, -1)]
        owners = np.arange(len(batch.sizes)).repeat(batch.sizes)
        parts = len(_FINDERS) * owners + (batch.hashes >> _KIND_SHIFT)
        values /= np.sqrt(np.bincount(parts, values**2))[parts]
        known = np.flatnonzero(is_known)
        offsets = known.searchsorted(offsets_of(batch.sizes)).astype(np.int32)
        entries = values[known], places[known].astype(np.int32), offsets
        return sparse.csr_array(entries, shape=(len(batch.sizes), len(self)))


def is_prose(texts: Sequence[str]) -> bool:
    """Tell texts of several words from sequences, such as DNA, formulas and surnames."""
    sample = [text for text in texts[:_SAMPLE] if text]
    n_phrases = sum(" " in text or any(map(_is_unspaced, text[:20])) for text in sample)
    return 2 * n_phrases > len(sample)


def _kinds_for(texts: Sequence[str]) -> tuple[int, ...]:
    lengths = np.array([len(text) for text in texts if text] or [0])
    if lengths.mean() > _MOST_CHARACTERS_FOR_RUNS and is_prose(texts):
        return (WORDS,)
    return (WORDS, RUNS, PLACED) if lengths.min() == lengths.max() else (WORDS, RUNS)


def _batches(kinds: Sequence[int], texts: Sequence[str]) -> Iterator[_Batch]:
    # A space on each side of a text marks its start and its end.
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
    totals = sizes.cumsum() // _CHARACTERS_AT_ONCE
    cuts = np.flatnonzero(totals[1:] != totals[:-1]) + 1
    for start, end in pairwise([0, *cuts, len(texts)]):
        padded = f" {'  '.join(texts[start:end])} ".encode("utf-32-le", "surrogatepass")
        codes = np.frombuffer(padded, "<u4").astype(np.uint64)
        keys = [
            (owners << 32 | kind << _KIND_SHIFT).view(np.uint64) | hashes >> 64 - _KIND_SHIFT
            for kind in kinds
            for owners, hashes in _FINDERS[kind](codes, sizes[start:end])
        ]
        found, counts = np.unique(np.concatenate(keys), return_counts=True)
        n_terms = np.bincount(found.view(np.int64) >> 32, minlength=end - start)
        yield _Batch(n_terms, found.astype(np.uint32), counts.astype(np.float32))


def _mixed(hashes: Hashes, more: Hashes) -> Hashes:
    mixed = (hashes ^ more) * _MIXER
    mixed ^= mixed >> np.uint64(29)
    return mixed * _MIXER


def _spans(codes: Hashes, starts: Indices, sizes: Indices) -> Hashes:
    """Hash stretches of characters that lie end to end."""
    salts = places_in_lists(sizes).astype(np.uint64) << np.uint64(32)
    return np.add.reduceat(_mixed(salts, codes), starts)


def _whole(codes: Hashes, sizes: Indices) -> Found:
    yield np.arange(len(sizes)), _spans(codes, offsets_of(sizes)[:-1], sizes)


def _words(codes: Hashes, sizes: Indices) -> Found:
    present = np.flatnonzero(np.bincount(codes.view(np.int64)))
    roles = np.zeros(present[-1] + 1, np.int8)
    roles[present] = list(map(_role, present.tolist()))
    roles = roles[codes]
    continues = (roles[1:] == _LETTER) & (roles[:-1] == _LETTER)
    starts = np.flatnonzero(np.append(True, ~continues))
    hashes = _spans(codes, starts, np.diff(starts, append=len(codes)))
    are_words = roles[starts] != _SPACE
    owners, hashes = sizes.cumsum().searchsorted(starts[are_words], "right"), hashes[are_words]
    yield owners, hashes
    together = owners[1:] == owners[:-1]
    yield owners[1:][together], _mixed(hashes[:-1] * _MIXER, hashes[1:])[together]


@lru_cache(maxsize=2**15)
def _role(code: int) -> int:
    """A sign is a word by itself, and so is a letter of a script that has no spaces."""
    character = chr(code)
    if character.isspace():
        return _SPACE
    is_letter = unicodedata.category(character)[0] in "LMN" and not _is_unspaced(character)
    return _LETTER if is_letter else _SIGN


def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def _runs(codes: Hashes, sizes: Indices, lengths: range, *, placed: bool) -> Found:
    places, owners = places_in_lists(sizes), np.arange(len(sizes)).repeat(sizes)
    room = sizes[owners] - places
    hashes = places.astype(np.uint64) * np.uint64(placed << 32)
    for length in range(1, lengths.stop):
        ends = codes[length - 1 :]
        hashes = _mixed(hashes[: len(ends)], ends)
        if length in lengths:
            inside = np.flatnonzero(room >= length)
            yield owners[inside], hashes[inside]


_FINDERS: dict[int, Callable[[Hashes, Indices], Found]] = {
    WHOLE: _whole,
    WORDS: _words,
    RUNS: lambda codes, sizes: _runs(codes, sizes, range(3, 5), placed=False),
    PLACED: lambda codes, sizes: _runs(codes, sizes, range(1, 4), placed=True),
}
