"""Telling a file's format by how it starts, and opening one that is compressed."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# Piped input has no extension. A workbook is a ZIP archive or, before 2007, a compound document.
_BINARY = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}
_NOT_READ = re.compile(
    r"(?i)\.(arff|arrow|feather|h5|hdf5|html?|jsonl?|kin|ndjson|np[yz]|pdf|pickle|pkl|sqlite3?|xml"
    r"|7z|tar|tgz|zip|zst)(?=(\.(gz|bz2|xz))?$)"
)


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, which may be compressed with gzip, bzip2 or xz."""
    with path.open("rb") as file:
        start = file.peek(10)
        unpack = next((_UNPACKERS[sign] for sign in _UNPACKERS if re.match(sign, start)), None)
        if unpack is None:
            yield file
            return
        try:
            with unpack(file) as content:
                yield content
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path} is compressed, and is cut short or damaged.") from error


def find_format(path: Path, given: str | None) -> str | None:
    """Return the format that is `given`, or else "xlsx" for any workbook, "parquet" or `None`."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a pipe, not a file.")
    with unpacked(path) as file:
        start = file.read(4)
    if not start:
        raise ValueError(f"{path} is empty.")
    if not given and (other := _NOT_READ.search(path.name)):
        raise ValueError(
            f"{path} is a {other[0]} file. kinlearn reads CSV, TSV, workbooks, Parquet and LIBSVM."
        )
    return given or _BINARY.get(start)
