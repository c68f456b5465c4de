"""Opening a file as text."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import charset_normalizer

from kinlearn.tables.notes import Notes

_BLOCK = 1 << 20
# In order of preference: UTF-8 also decodes as Windows-1252, and can even look tidier so.
_USUAL = ["utf_8", "utf_16", "cp1252"]
# The library's own limit is set for prose, and takes a column of prices in euros for noise.
_MOST_MESS = 1.5
_ADVICE = "Give its encoding with --encoding, or save it as UTF-8."


def find_encoding(path: Path, notes: Notes) -> str:
    """Return the encoding of the first block that is more than ASCII."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK) + file.readline(_BLOCK)) and block.isascii():
            pass
    # The padding completes a UTF-16 line end that `readline` has cut in half.
    block += b"\0" * (len(block) % 2)
    matches = charset_normalizer.from_bytes(block, cp_isolation=_USUAL, threshold=math.inf)
    match = min(matches, key=lambda match: _USUAL.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > _MOST_MESS):
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_ADVICE}")
    if match.encoding != "utf_8":
        notes.say(f"The text is in {match.encoding} (--encoding overrides).")
    return match.encoding


@dataclass(frozen=True)
class TextFile:
    """Lines that can be read many times. Those skipped come as blanks, so that numbering holds."""

    path: Path
    encoding: str
    skip: int = 0

    def __iter__(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding) as file:
                lines = chain([file.readline().removeprefix("\ufeff")], file)
                yield from ("\n" for _ in islice(lines, self.skip))
                yield from lines
        except UnicodeError:
            raise ValueError(f"{self.path} is not text in {self.encoding}. {_ADVICE}") from None
        except LookupError:
            raise ValueError(f"There is no text encoding called {self.encoding!r}.") from None

    def head(self, n: int) -> list[str]:
        """Return the first lines that are not blank."""
        return list(islice(filter(str.strip, self), n))
