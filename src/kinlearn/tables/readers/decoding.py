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
# No detector tells single-byte code pages apart reliably, so only the commonest is offered.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ADVICE = "Give its encoding with --encoding, or save it as UTF-8."


def find_encoding(path: Path, notes: Notes) -> str:
    """Return the encoding of the first block that is more than ASCII."""
    with unpacked(path) as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        first = next(blocks)
        block = next((block for block in chain([first], blocks) if not block.isascii()), first)
    encoding = chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=len(block))["encoding"]
    if encoding is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_ADVICE}")
    if not encoding.lower().startswith("utf") and not block.isascii():
        word = re.search(r"\w{0,20}[^\0-\x7f][^\0-@]{0,20}", block.decode(encoding, "replace"))
        notes.say(
            f"The text is taken to be {encoding}, which gives {quoted(word[0] if word else '')}. "
            "If that is garbled, give --encoding."
        )
    return encoding


@dataclass(frozen=True)
class TextFile:
    """Lines that can be read many times. Those skipped come as blanks, so that numbering holds."""

    path: Path
    encoding: str
    skip: int = 0

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.pieces()))

    def pieces(self) -> Iterator[str]:
        """Yield the text in pieces that end where lines do."""
        try:
            with unpacked(self.path) as raw, io.TextIOWrapper(raw, self.encoding) as file:
                first = file.readline().removeprefix("\ufeff")
                skipped = sum(1 for _ in islice(chain([first], file), self.skip))
                piece = "\n" * skipped or first
                while piece := piece + file.read(_BLOCK) + file.readline():
                    yield piece
                    piece = ""
        except UnicodeError:
            raise ValueError(f"{self.path} is not text in {self.encoding}. {_ADVICE}") from None
        except LookupError:
            raise ValueError(f"There is no text encoding called {self.encoding!r}.") from None

    def head(self, n: int) -> list[str]:
        """Return the first lines that are not blank."""
        return list(islice(filter(str.strip, self), n))
