"""Telling a file's format by how it starts, and opening one that is compressed."""

import bz2
import gzip
import lzma
import re
import zipfile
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
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook",
    rb"\x93NUMPY": "a NumPy array (.npy)",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1": "an Arrow or Feather file",
    rb"SQLite format": "an SQLite database",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"%PDF-": "a PDF document",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"(?s).{257}ustar": "a tar archive",
    rb"(?i)(\xef\xbb\xbf)?(\s*%.*\n)*\s*@relation\s": "in ARFF format",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "in JSON or JSON Lines format",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html)": "an XML or HTML document",
}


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


def binary_format(path: Path) -> str | None:
    """Return "xlsx" or "parquet", or `None` for text. Refuse any other known format by name."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a pipe, not a file.")
    with unpacked(path) as file:
        start = file.read(1 << 16)
    if not start:
        raise ValueError(f"{path} is empty.")
    other = next((name for sign, name in _OTHER_FORMATS.items() if re.match(sign, start)), None)
    if start.startswith(b"PK\x03\x04") and not (other := _other_archive(path)):
        return "xlsx"
    if other:
        raise ValueError(f"{path} is {other}. kinlearn reads CSV, TSV, xlsx, Parquet and LIBSVM.")
    return "parquet" if start.startswith(b"PAR1") else None


def _other_archive(path: Path) -> str | None:
    """Say what a ZIP archive is, unless it is a workbook or too damaged to tell."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
    if "xl/workbook.bin" in names:
        return "a binary Excel workbook (.xlsb)"
    if any(name.startswith("xl/") for name in names):
        return None
    if "content.xml" in names:
        return "an OpenDocument file (.ods)"
    if "model.json" in names:
        return "a kinlearn model, not data"
    return "a NumPy archive (.npz)" if all(n.endswith(".npy") for n in names) else "a ZIP archive"
