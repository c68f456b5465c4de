"""Reading a sheet of a workbook: xlsx, xlsb, xls or ods."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetMetadata, SheetTypeEnum, SheetVisibleEnum

from kinlearn.tables.cells import LARGEST_EXACT
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.readers.options import Expectation
from kinlearn.tables.readers.sheet_xml import restore_cells
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Record

MOST_UNPACKED_BYTES = 8_000_000_000

_ROWS_COMPARED = 200


def read_records(path: Path, name: str | None, expected: Expectation, notes: Notes) -> list[Record]:
    """Return the rows of a sheet, each as far as its last filled cell, up to the last such row."""
    content = path.read_bytes()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive and sum(part.file_size for part in archive.filelist) > MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB")
        is_ods = archive is not None and "content.xml" in archive.namelist()
        if archive and is_ods and re.search(rb'rows-spanned="(?!1")', archive.read("content.xml")):
            raise ValueError("it merges rows, which are read from xlsx files but not from ods")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        title = _choose_sheet(book, name, expected, notes)
        sheet = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
        rows = [list(map(_field, row)) for row in sheet.to_python(skip_empty_area=False)]
        if archive and "xl/workbook.xml" in archive.namelist():
            restore_cells(rows, archive, title, notes)
        _fill_merged(rows, [] if is_ods else sheet.merged_cell_ranges)
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise ValueError(f"{path} cannot be read as a workbook: {error}.") from None
    for row in rows:
        while row and row[-1] == "":
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return list(enumerate(rows, start=1))


def _choose_sheet(
    book: CalamineWorkbook, name: str | None, expected: Expectation, notes: Notes
) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles, wanted = [sheet.name for sheet in sheets], Spellings(expected.names)
    if name is not None or len(titles) == 1:
        if (place := Spellings(titles).place(name := name or titles[0])) < 0:
            raise ValueError(f"it has no sheet {quoted(name)}, only {listed(titles)}")
        return titles[place]

    def promise(about: SheetMetadata) -> tuple[bool, bool, int, int]:
        """Return what ranks the data above a cover page or a legend."""
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        top = [row for row in sheet.to_python(nrows=_ROWS_COMPARED) if any(row)]
        named = any(type(cell) is str and wanted.place(cell) >= 0 for row in top for cell in row)
        return named, about.visible == SheetVisibleEnum.Visible, len(top), sheet.height

    title = max(sheets, key=promise).name
    notes.say(f"Reading the sheet {quoted(title)} (--sheet overrides).")
    return title


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> None:
    """Give each cell of a merged range its value. A title or a heading is not spread sideways."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            value, is_heading = rows[top][left], all(isinstance(cell, str) for cell in rows[top])
            width = 1 if is_heading else min(right + 1, len(rows[top])) - left
            for row in rows[top : bottom + 1]:
                row[left : left + width] = [value] * width


def _field(cell: Any) -> object:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < LARGEST_EXACT else cell
    # Text files give every line end as \n.
    return cell.replace("\r\n", "\n").replace("\r", "\n") if type(cell) is str else cell
