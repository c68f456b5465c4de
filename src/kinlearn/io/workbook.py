"""Reading a sheet of an xlsx workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import openpyxl

from kinlearn.io.notes import Notes, listed, quoted
from kinlearn.io.spelling import Spellings
from kinlearn.io.table import Record

MOST_UNPACKED_BYTES = 8_000_000_000
MOST_ROWS = 1_048_576


def read_records(path: Path, sheet_name: str | None, notes: Notes) -> Iterator[Record]:
    """Yield the rows of a sheet as text, each as far as its last stored cell."""
    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > MOST_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB")
            # openpyxl warns of styles and extensions, which do not touch the values.
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            rows = _choose_sheet(book.worksheets, sheet_name, notes).iter_rows(values_only=True)
            for line, row in enumerate(rows, start=1):
                if line > MOST_ROWS:
                    raise ValueError(f"it has more than {MOST_ROWS:,} rows")
                yield line, [_text(value) for value in row]
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise ValueError(f"{path} cannot be read as an xlsx workbook: {error}.") from None


def _choose_sheet(sheets: list[Any], name: str | None, notes: Notes) -> Any:
    titles = [sheet.title for sheet in sheets]
    if name is None:
        # A cover page or a legend is shorter than the data.
        sheet = max(sheets, key=lambda each: (each.sheet_state == "visible", each.max_row or 0))
        if len(sheets) > 1:
            notes.say(f"Reading {quoted(sheet.title)}, the longest sheet (--sheet overrides).")
    elif (place := Spellings(titles).place(name)) >= 0:
        sheet = sheets[place]
    else:
        raise ValueError(f"it has no sheet {quoted(name)}, only {listed(titles)}")
    # Some programs store a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    return sheet


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value)
