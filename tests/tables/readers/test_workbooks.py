"""What only a workbook has: formulas, typed cells, merged ranges and dialects of XML."""

import datetime
import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from columns import numbers, rows, texts

from kinlearn.tables.readers.options import Expectation


def test_formulas_with_no_result_are_counted(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, None], [2, 4], [3, "=A4*2"], [4, "=A5*2"]]:
        book.active.append(row)
    book.active["B2"].number_format = "0.00"  # Stored, and merely empty.
    book.save(tmp_path / "sums.xlsx")
    assert texts(read(None, name="sums.xlsx").column("b")) == ["", "4", "", ""]
    assert read.said[-1].startswith("Formulas with no result")
    assert read.said[-1].endswith(": 2 (first on line 4).")


def test_a_workbook_keeps_its_types_and_line_ends(read, tmp_path):
    book, long = openpyxl.Workbook(), datetime.timedelta(hours=30)
    for row in [["x", "took", "note"], [0.125, long, "a_x000D_\nb"], ["#CALC!", long / 10, "c"]]:
        book.active.append(row)
    book.save(tmp_path / "typed.xlsx")
    table = read(None, "typed.xlsx", decimal=",")
    np.testing.assert_array_equal(numbers(table.column("x")), [0.125, np.nan])
    assert numbers(table.column("took")).tolist() == [30 * 3600, 3 * 3600]
    assert texts(table.column("note")) == ["a\nb", "c"]


def rewritten(path, change):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()))


def strict(xml):
    xml = xml.replace(
        "schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"
    )
    return xml.replace(
        "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"
    )


def prefixed(xml):
    if "<sheetData" not in xml:
        return xml
    return re.sub("<(/?)(?=[a-z])", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


@pytest.mark.parametrize("change", [str, strict, prefixed])
def test_a_workbook_gives_what_its_cells_show(read, tmp_path, change):
    book = openpyxl.Workbook()
    book.active.append(["Legend"])
    sheet = book.create_sheet("Wells & pumps")
    sheet.append(["Wells of the county"])
    sheet.append(["farm", "postcode", "dug", 2019, 2020, "total"])
    sheet.append(["Holt", 2139, datetime.date(1887, 5, 6), 4, None, "=D3+E3"])
    sheet.append([None, 90210, datetime.date(1990, 1, 2), 5, 6.5, 1])
    sheet.append(["Marsh", None, None, 7, 8, "=D5+E5"])
    for cells in ("A1:F1", "A3:A4", "D3:E3", "B4:B5"):
        sheet.merge_cells(cells)
    sheet["B3"].number_format = sheet["B4"].number_format = "00000"
    book.save(tmp_path / "wells.xlsx")
    rewritten(tmp_path / "wells.xlsx", change)
    table = read(None, "wells.xlsx", Expectation(("farm",)))
    assert table.names == ["farm", "postcode", "dug", "2019", "2020", "total"]
    assert rows(table) == [
        ["Holt", "02139", "1887-05-06", "4", "4", ""],
        ["Holt", "90210", "1990-01-02", "5", "6.5", "1"],
        ["Marsh", "90210", "", "7", "8", ""],
    ]
    assert read.said[-1].endswith(": 2 (first on line 3).")


def open_document(cells):
    """Return a workbook with a header and a row for each cell's attributes."""
    prefixes = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table")
    )
    row = "<table:table-row><table:table-cell {}/></table:table-row>"
    cells = ['office:value-type="string" office:string-value="x"', *cells]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(prefixes)}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{"".join(map(row.format, cells))}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def test_an_open_document_is_read_unless_it_merges_rows(read):
    cell = 'office:value-type="float" office:value="2.5"'
    assert rows(read(open_document([cell] * 2), "a.ods")) == [["2.5"], ["2.5"]]
    with pytest.raises(ValueError, match="merges rows"):
        read(open_document([f'{cell} table:number-rows-spanned="2"', ""]), "a.ods")
