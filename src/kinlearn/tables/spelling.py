"""When two texts name the same column, category or label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from kinlearn.data.arrays import Indices

# Leading zeros mark a code, in which 01 and 1 differ.
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,24})(\.[0-9]+|,0|,[0-9]{2}|,[1-9])?(e[-+][0-9]{2})?")
_PADDED_FRACTION = re.compile(r"[-+]?\d+[.,]\d*[1-9]0+")
_AS_DIGIT = {"false": "0", "true": "1"}


def canonical(text: str) -> str:
    """Return one spelling for all that saving a file again can turn a text into."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
    if _NUMBER.fullmatch(text.lower()):
        return f"{Decimal(text.replace(',', '.')).normalize() + 0:f}"
    return text.lower() if text.lower() in ("true", "false") else text


def _folded(text: str) -> str:
    """Drop what other programs lose: case, the zeros that start a code, and TRUE as against 1."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else _AS_DIGIT.get(text, text)


class Spellings:
    """Finds texts among known ones. Case and leading zeros count only to tell two apart."""

    def __init__(self, known: Iterable[str]) -> None:
        self._as_given = {text: place for place, text in enumerate(known)}
        self._canonical = {canonical(text): place for text, place in self._as_given.items()}
        counts = Counter(_folded(text) for text in self._canonical)
        self._folded = {
            _folded(text): place
            for text, place in self._canonical.items()
            if counts[_folded(text)] == 1
        }

    def place(self, text: str) -> int:
        """Return the place of `text` among the known texts, or -1."""
        if text in self._as_given:
            return self._as_given[text]
        text = canonical(text)
        return self._canonical.get(text, self._folded.get(_folded(text), -1))

    def places(self, texts: Iterable[str]) -> Indices:
        """Return the place of each text."""
        return np.array([self.place(text) for text in texts], dtype=np.int64)


def _commonest_first(texts: Iterable[str], counts: Iterable[int]) -> dict[str, int]:
    return dict(sorted(zip(texts, counts, strict=True), key=lambda pair: (-pair[1], pair[0])))


def commonest_spellings(texts: Iterable[str], counts: Iterable[int]) -> dict[str, int]:
    """Merge the spellings of each value into its commonest. Return their counts, largest first."""
    chosen: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for text, count in _commonest_first(texts, counts).items():
        # A file that has both 1.1 and 1.10 numbers its sections or versions with them.
        value = text if _PADDED_FRACTION.fullmatch(text) else canonical(text)
        totals[chosen.setdefault(value, text)] += int(count)
    return dict(totals.most_common())


def case_variants(texts: Iterable[str], counts: Iterable[int]) -> dict[str, str]:
    """Map "MALE" and "Male" to "male", if that is the commonest.

    Case carries meaning in a single letter, in "Aa" and in "mW", so such texts are left alone.
    """
    alike = defaultdict(list)
    for text in _commonest_first(texts, counts):
        alike[unicodedata.normalize("NFKC", text).casefold()].append(text)
    return {
        text: forms[0]
        for folded, forms in alike.items()
        if len(set(filter(str.isalpha, folded))) > 1
        and all(t in (t.lower(), t.upper(), t.title(), t.capitalize()) for t in forms)
        for text in forms[1:]
    }
