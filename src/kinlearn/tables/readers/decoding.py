"""Opening a file as text."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import chardet

from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.readers.formats import unpacked

_BLOCK = 1 << 22
_FIRST_LINES = 250
_SAMPLE = 1 << 24
# No detector tells single-byte code pages apart reliably, so only the commonest is offered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ADVICE = "Give its encoding with --encoding, or save it as UTF-8."


def find_encoding(path: Path, notes: Notes) -> str:
    with unpacked(path) as file:
        start = file.read(_SAMPLE)
    encoding = chardet.detect(start, include_encodings=_ENCODINGS, max_bytes=_SAMPLE)["encoding"]
    if encoding is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_ADVICE}")
    if encoding.endswith("1252") and (word := re.search(rb"[\x80-\xff][^\0-@]{0,20}", start)):
        shown = quoted(word[0].decode(encoding, "replace"))
        notes.say(f"The text is taken to be {encoding}, as in {shown} (--encoding overrides).")
    return "utf-8" if encoding == "ascii" else encoding


@dataclass(frozen=True)
class TextFile:
    """Lines that can be read many times. Those skipped come as blanks, so that numbering holds."""

    path: Path
    encoding: str
    skip: int = 0

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.pieces()))

    def pieces(self) -> Iterator[str]:
        """Yield the text in pieces that end where lines do. The first has only a few lines."""
        try:
            with unpacked(self.path) as raw, io.TextIOWrapper(raw, self.encoding) as file:
                lines = chain([file.readline().removeprefix("\ufeff")], file)
                skipped = "".join("\n" for _ in islice(lines, self.skip))
                yield skipped + "".join(islice(lines, _FIRST_LINES))
                yield from iter(lambda: file.read(_BLOCK) + file.readline(), "")
        except UnicodeError:
            raise ValueError(f"{self.path} is not text in {self.encoding}. {_ADVICE}") from None
        except LookupError:
            raise ValueError(f"There is no text encoding called {self.encoding!r}.") from None

    def head(self, n: int) -> list[str]:
        """Return the first lines that are not blank."""
        return list(islice(filter(str.strip, self), n))
