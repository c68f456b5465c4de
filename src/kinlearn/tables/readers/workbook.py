"""Reading a sheet of an xlsx workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.readers.options import Expectation
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Record

MOST_UNPACKED_BYTES = 8_000_000_000
MOST_ROWS = 1_048_576

_ROWS_COMPARED = 200
_NO_RESULT = "Formulas with no result, read as gaps (saving from a spreadsheet works them out)"


def read_records(
    path: Path, sheet_name: str | None, expected: Expectation, notes: Notes
) -> Iterator[Record]:
    """Yield the rows of a sheet, each as far as its last stored cell, or with none if blank."""
    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > MOST_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB")
            book = _open_book(file, data_only=True)
            sheet = _choose_sheet(book.worksheets, sheet_name, expected, notes)
            formulas = _formulas(file, sheet.title)
            for line, row in enumerate(sheet.iter_rows(), start=1):
                if line > MOST_ROWS:
                    raise ValueError(f"it has more than {MOST_ROWS:,} rows")
                if blanks := [place for place, cell in enumerate(row) if _lacks_value(cell)]:
                    places = next(places for at, places in formulas if at == line)
                    if n := len(places.intersection(blanks)):
                        notes.count(_NO_RESULT, f"line {line}", n=n)
                fields = list(map(_field, row))
                yield line, fields if any(field != "" for field in fields) else []
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise ValueError(f"{path} cannot be read as an xlsx workbook: {error}.") from None


def _open_book(file: BinaryIO, *, data_only: bool) -> Any:
    # openpyxl warns of styles and extensions, which do not touch the values.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(file, read_only=True, data_only=data_only)


def _lacks_value(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _formulas(file: BinaryIO, title: str) -> Iterator[tuple[int, set[int]]]:
    """Yield each line and the places of its formulas, reading only as far as is asked."""
    sheet = _open_book(file, data_only=False)[title]
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(), start=1):
        yield line, {place for place, cell in enumerate(row) if cell.data_type == "f"}


def _choose_sheet(sheets: list[Any], name: str | None, expected: Expectation, notes: Notes) -> Any:
    titles = [sheet.title for sheet in sheets]
    stated_rows = [sheet.max_row or 0 for sheet in sheets]
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs store a wrong size, which would cut rows off.
    if name is not None:
        if (place := Spellings(titles).place(name)) < 0:
            raise ValueError(f"it has no sheet {quoted(name)}, only {listed(titles)}")
        return sheets[place]
    if len(sheets) == 1:
        return sheets[0]
    place = max(
        range(len(sheets)), key=lambda at: (_promise(sheets[at], expected), stated_rows[at])
    )
    notes.say(f"Reading the sheet {quoted(titles[place])} (--sheet overrides).")
    return sheets[place]


def _promise(sheet: Any, expected: Expectation) -> tuple[bool, bool, int]:
    """Return what ranks the data above a cover page or a legend."""
    top = [row for row in islice(sheet.iter_rows(values_only=True), _ROWS_COMPARED) if any(row)]
    wanted = Spellings(expected.names)
    named = any(isinstance(cell, str) and wanted.place(cell) >= 0 for row in top for cell in row)
    return named, sheet.sheet_state == "visible", len(top)


def _field(cell: Any) -> object:
    if cell.value is None or cell.data_type == "e":
        return ""
    if isinstance(cell.value, str):
        # A workbook writes a carriage return as _x000D_. Text files give every line end as \n.
        return unescape(cell.value).replace("\r\n", "\n").replace("\r", "\n")
    # A code such as 02139 is often a number, in a format that pads it with zeros.
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return f"{cell.value:0{len(cell.number_format)}}"
    return cell.value
