"""What calamine does not report of the cells of an xlsx sheet."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from kinlearn.tables.notes import Notes

_NO_RESULT = "Formulas with no result, read as gaps (saving from a spreadsheet works them out)"
_LONE_FORMULA = r"<f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"


def restore_cells(rows: list[list[Any]], archive: ZipFile, title: str, notes: Notes) -> None:
    """Count the formulas with no result, and restore padded codes and dates before 1900."""
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    values = next(sheet for sheet in sheets if sheet.get("name") == title).attrib
    link = next(values[key] for key in values if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    part = next(other.attrib["Target"] for other in links if other.get("Id") == link)
    xml = archive.read(posixpath.join("xl", part).lstrip("/"))
    xml = xml if b"<sheetData" in xml else re.sub(rb"(</?)\w+:", rb"\1", xml)
    for row, _, _ in _cells(xml, '(?![^>]*t="str")', _LONE_FORMULA):
        notes.count(_NO_RESULT, f"line {row + 1}")
    # A code such as 02139 is often a number, in a format that pads it with zeros.
    for style, width in _padded_styles(archive):
        for row, column, digits in _cells(xml, f'(?=[^>]*s="{style}")(?![^>]*t="s")', r"<v>(\d+)<"):
            rows[row][column] = digits.decode().zfill(width)
    if any(time in map(type, row) for row in rows):
        for row, column, days in _cells(xml, "", "<v>(-[^<]+)<"):
            if isinstance(rows[row][column], time):
                rows[row][column] = datetime(1899, 12, 30) + timedelta(float(days))


def _cells(xml: bytes, attributes: str, content: str) -> Iterator[tuple[int, int, bytes]]:
    """Yield the row and column of each cell that fits the patterns, and their last group."""
    for match in re.finditer(
        rf'<c{attributes}[^>]* r="([A-Z]+)(\d+)"[^>]*>{content}'.encode(), xml
    ):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(match[1][::-1]))
        yield int(match[2]) - 1, column - 1, match.groups()[-1]


def _padded_styles(archive: ZipFile) -> Iterator[tuple[int, int]]:
    if "xl/styles.xml" in archive.namelist():
        styles = fromstring(archive.read("xl/styles.xml"))
        codes = {
            own.get("numFmtId"): own.get("formatCode") for own in styles.iterfind("*/{*}numFmt")
        }
        for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            if re.fullmatch("00+", code := codes.get(style.get("numFmtId")) or ""):
                yield number, len(code)
