import bz2
import csv
import datetime
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pytest
from columns import days, numbers, rows, texts

from kinlearn.tables.readers import decoding, reading
from kinlearn.tables.readers.options import Expectation

NAMES = ["who", "size", "mass", "kind"]
ROWS = [
    ["Müller, José", "1.5", "1200.25", "a"],
    ["Zoë", "-2.25", "30", "b"],
    ["Ann", "", "4500", "a"],
    ["Bob", "0.125", "7.5", "b"],
    ["Cy", "3", "8", "b"],
]
COMMA_ROWS = [[cell.replace(".", ",") for cell in row] for row in ROWS]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def zipped(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(member), "a,b")
    return content.getvalue()


CLEAN = written([NAMES, *ROWS])


def assert_clean(table):
    who, size, mass, kind = map(table.column, table.names[:4])
    assert texts(who) == [row[0] for row in ROWS]
    assert texts(kind) == [row[3] for row in ROWS]
    np.testing.assert_array_equal(numbers(size), [1.5, -2.25, np.nan, 0.125, 3])
    np.testing.assert_array_equal(numbers(mass), [1200.25, 30, 4500, 7.5, 8])


SAVED_AGAIN = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": written([NAMES, *ROWS], delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode("cp1252")),
    "xz": lzma.compress(CLEAN.encode()),
    "spreadsheet error": CLEAN.replace("Ann,", "Ann,#SPILL!"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": written([NAMES, *COMMA_ROWS], delimiter=";"),
    "quoted decimal commas": written([NAMES, *COMMA_ROWS]),
    "bars": written([NAMES, *ROWS], delimiter="|"),
    "padding": written([NAMES, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\nRows,5,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + written([NAMES, *ROWS], delimiter=";"),
    "empty rows": CLEAN.replace("Ann", "\n  \n,,,\nAnn") + "\n\n",
    "NA": CLEAN.replace("Ann,", "Ann,NA"),
    "question mark": CLEAN.replace("Ann,", "Ann, ?"),
    "only data ends in a comma": written([NAMES, *[[*row, ""] for row in ROWS]]),
    "only the header ends in a comma": written([[*NAMES, ""], *ROWS]),
    "units": written([NAMES, ["", "mm", "g", ""], *ROWS]),
    "totals": CLEAN + "Total,2.375,5745.75,\n",
    "two files joined": written([NAMES, *ROWS[:2], NAMES, *ROWS[2:]]),
}


@pytest.mark.parametrize("expected", [Expectation(("KIND",)), Expectation(("4",))])
@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_a_file_saved_another_way_reads_like_the_clean_one(read, way, expected):
    table = read(SAVED_AGAIN[way], expected=expected)
    assert table.names == NAMES
    assert_clean(table)


@pytest.mark.parametrize("title", ["", "Survey\n"])
@pytest.mark.parametrize(
    ("rows", "delimiter"), [(ROWS, ","), (COMMA_ROWS, ";"), (COMMA_ROWS, "\t")]
)
def test_a_first_row_like_the_others_is_data(read, rows, delimiter, title):
    table = read(title + written(rows, delimiter=delimiter))
    assert not table.header
    assert_clean(table)


def test_a_recurring_label_shows_that_an_all_text_file_has_no_header(read):
    rows = "ham\thello there\nspam\twin now\nham\tsee you\n"
    assert len(read(rows, "a.tsv")) == 3
    assert len(read(rows * 2, "a.tsv")) == 6
    assert read("label\ttext\n" + rows, "a.tsv").names == ["label", "text"]
    assert len(read(rows, "a.tsv", Expectation(("spam",)))) == 3
    assert len(read(rows, "a.tsv", header=True)) == 2


def test_the_target_names_a_header_of_numbers(read):
    text = "2019,2020,2021\n1,2,3\n4,5,6\n"
    assert read(text, expected=Expectation(("2021",))).header
    assert not read("1,2,3\n4,5,6\n", expected=Expectation(("3",))).header


@pytest.mark.parametrize(
    ("way", "remark"),
    [
        ("units", "Line 2 holds units"),
        ("totals", "Line 7 holds totals"),
        ("two files joined", "Repeats of the header"),
    ],
)
def test_a_row_that_is_left_out_is_named_and_can_be_kept(read, way, remark):
    read(SAVED_AGAIN[way])
    assert any(remark in line for line in read.said)
    assert len(read(SAVED_AGAIN[way], all_rows=True)) == 6


@pytest.mark.parametrize("texts", [['"Hi" she said', "b", "c"], ['"open', "b", 'shut"']])
def test_stray_quotes_in_a_tsv_file_merge_no_rows(read, texts):
    table = read("".join(f"ham\t{text}\n" for text in texts), "a.tsv")
    assert [row[1] for row in rows(table)] == texts


def test_a_spreadsheet_may_quote_a_tsv_file(read):
    cells = [["ham", 'say "hi"\nand go'], ["ham", "b"]]
    table = read(written(cells, delimiter="\t"), "a.tsv")
    assert rows(table) == cells
    assert table.lines.tolist() == [1, 3]


def test_one_column_keeps_its_gaps_and_its_commas(read):
    assert rows(read("x\n1\n\n3\n\n", all_rows=True)) == [["1"], [""], ["3"]]
    table = read("Hi, you\nOk, bye\n", "a.txt", Expectation(header=False, lone_text=True))
    assert rows(table) == [["Hi, you"], ["Ok, bye"]]


def test_a_list_of_texts_may_have_a_name_but_a_table_keeps_its_columns(read):
    expected = Expectation(("text", "label"), lone_column=True, lone_text=True)
    assert rows(read("Text\nHi, you\n", expected=expected)) == [["Hi, you"]]
    assert rows(read("id,text\n1,Hi\n", "a.txt", expected)) == [["1", "Hi"]]


def test_a_word_above_a_few_labels_is_a_header_where_none_is_expected(read):
    rows = "".join(f"ham\tsee you at {n} then\n" for n in range(20))
    assert read("label\ttext\n" + rows, "a.tsv", Expectation(header=False)).header


def test_skipped_lines_are_not_parsed_but_are_counted(read):
    table = read('"Survey" of; 2024\n' + CLEAN, skip_rows=1)
    assert_clean(table)
    assert table.lines[0] == 3


def test_a_row_of_empty_cells_can_be_kept(read):
    assert read("a,b\n1,2\n,\n\n3,4\n", all_rows=True).lines.tolist() == [2, 3, 5]


def test_the_first_accent_may_come_late(read):
    text = "a,b\n" + f"{'x' * 5000},1\n" * 250 + "Zoë,2\n"
    assert rows(read(text.encode("cp1252")))[-1][0] == "Zoë"


def test_notation_carries_over_from_chunk_to_chunk(read, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 1)
    table = read("n;day\n1;01/02/1970\n1,5;13/01/1970\n1,234;02/01/1970\n")
    assert numbers(table.column("n")).tolist() == [1, 1.5, 1.234]
    assert days(table.column("day")).tolist() == [31, 12, 1]


def test_blank_and_repeated_names_become_distinct(read):
    assert read(",a,a\n1,2,3\n").names == ["column 1", "a", "a (column 3)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "no rows of data"),
        (CLEAN + "Di,1\n", "Line 7 has 2 fields, but the table has 4"),
        (CLEAN + "Di, Jo,1,2,\n", "Line 7 has 5 fields"),
        (CLEAN.replace("-2.25,", ""), "Line 3 has 3 fields"),
        ("a,b,c\n1,2\n4,5,6\n7,8,9\n", "Line 2 has 2 fields"),
        ("a,b,c\n1,2\n", "Line 2 has 2 fields"),
        ("a,b,c\n1,2,3,4\n5,6,7,8\n", "Line 2 has 4 fields"),
        ("1,2\n4,5,6\n7,8,9\n", "Line 1 has 2 fields"),
        (CLEAN + '"Di,1,2,a\n', "Line 7 has a quote mark .* --no-quotes"),
        (CLEAN.replace("Ann,", '"Ann,') + 'Di,1,2,"a"\n', "Line 4 has a quote mark"),
        (CLEAN.replace("Ann", '"Ann" B'), "Line 4 has a quote mark"),
        (b"\x1f\x8b\x08\x00", "is compressed"),
        (b"PK\x03\x04 and no more", "cannot be read as a workbook"),
        (b"PAR1 and no more", "cannot be read as Parquet"),
        (bytes(range(256)), "--encoding"),
        (zipped("data.csv"), "cannot be read as a workbook"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["a.arff", "a.JSON", "a.jsonl.gz", "a.npy", "a.zip", "a.kin"])
def test_another_format_is_refused_by_its_extension(read, name):
    with pytest.raises(ValueError, match=f"is a .{name.split('.')[1]} file. kinlearn reads CSV"):
        read(CLEAN, name)
    assert_clean(read(CLEAN, name, format="csv"))


def test_any_character_can_be_the_delimiter(read):
    cells = [["a§b", "1"], ["c", "2"]]
    assert rows(read(written(cells, delimiter="§"), delimiter="§", header=False)) == cells


@pytest.mark.parametrize("fault", ["1,2,3\n", '"1,2\n'])
@pytest.mark.parametrize("line", [3, 5000])
def test_an_error_leaves_the_file_closed(read, tmp_path, monkeypatch, fault, line):
    monkeypatch.setattr(decoding, "_BLOCK", 1000)
    with pytest.raises(ValueError, match=f"Line {line} ") as kept_traceback:
        read("a,b\n" + "1,2\n" * (line - 2) + fault + "3,4\n" * 5000)
    assert kept_traceback.tb
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]


def test_options_settle_what_cannot_be_found(read):
    text = "Сводка\nимя  вес\nИра  1,250\n".encode("cp1251")  # noqa: RUF001
    table = read(text, encoding="cp1251", delimiter=" ", skip_rows=1, decimal=",")
    assert numbers(table.column("вес")).tolist() == [1.25]


def test_a_workbook_reads_like_its_csv_file(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("Data")
    sheet.append(["Survey"])
    sheet.append([*NAMES, "day"])
    for who, size, mass, kind in ROWS:
        sheet.append([who, float(size) if size else None, float(mass), kind])
    sheet["E3"] = datetime.date(1970, 1, 3)
    book.save(tmp_path / "data.xlsx")
    table = read(None, "data.xlsx")
    assert_clean(table)
    assert days(table.column("day"))[0] == 2
    for number in range(20):
        book.active.append([number])
    book.save(tmp_path / "data.xlsx")
    assert_clean(read(None, "data.xlsx", Expectation(("kind",))))
    with pytest.raises(ValueError, match="no sheet 'Other', only 'Sheet', 'Data'"):
        read(None, "data.xlsx", sheet="Other")


def test_parquet_reads_like_its_csv_file_and_spreads_lists(read, tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN, encoding="utf-8")
    frame = pd.read_csv(tmp_path / "data.csv")
    frame['a "list"'] = [[mass, 2] for mass in frame.mass]
    frame.to_parquet(tmp_path / "data [1].parquet")
    table = read(None, "data [1].parquet")
    assert_clean(table)
    assert table.names == [*NAMES, 'a "list"[1]', 'a "list"[2]']
    assert rows(table)[0][4:] == ["1200.25", "2"]


def test_libsvm_keeps_its_labels_and_indices(read):
    table = read("# note\r\n+1 1:0.5 3:2e1 \r\n\r\n-1\r\n2:7 # unlabelled\r\n", "data")
    assert texts(table.column("label")) == ["+1", "-1", ""]
    assert table.lines.tolist() == [2, 4, 5]
    assert table.sparse[:, :4].toarray().tolist() == [[0, 0.5, 0, 20], [0] * 4, [0, 0, 7, 0]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 2000000000:1", "has an index above the limit"),
        ("1 99999999999999999999999:1", "has an index above the limit"),
        ("1 3:1 2:1", "is not in LIBSVM format"),
        ("1 1:nan", "is not in LIBSVM format"),
        ("3,5 1:1", "has several labels"),
        ("1 1:é", "is not in LIBSVM format"),
    ],
)
def test_a_bad_libsvm_row_is_refused_with_its_line(read, row, message):
    with pytest.raises(ValueError, match=f"Line 4 {message}"):
        read("1 1:1\n" * 3 + row + "\n0 2:1\n", "data")


def test_a_column_that_contradicts_the_file_needs_an_option(read):
    content = (
        "mass,picks,day,other day\n"
        '1.234,"1,2",01/02/1970,1.2.2010\n0.5,"2,3",01/22/1970,1.3.2011\n2,"1,3",01/03/1970,\n'
    )
    with pytest.raises(ValueError, match="line 2, could have a decimal mark"):
        numbers(read(content).column("mass"))
    with pytest.raises(ValueError, match="line 2, could start with the day"):
        days(read(content).column("day"))
    table = read(content, decimal=".", day_first=False)
    assert numbers(table.column("mass")).tolist() == [1.234, 0.5, 2]
    assert days(table.column("day")).tolist() == [1, 21, 2]
    table = read(content, decimal=",", day_first=True)
    assert numbers(table.column("mass"))[0] == 1234
    assert days(table.column("day"))[0] == 31


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("cell", ["€5", "été", "±", "½"])
def test_a_column_of_symbols_is_still_text(read, cell, encoding):
    content = "n,mark\n" + "".join(f"{n},{cell}\n" for n in range(100, 300))
    assert set(texts(read(content.encode(encoding)).column("mark"))) == {cell}


@pytest.mark.parametrize("cell", ["é", "€5", "naïve", "São", "£", "\x1b[31mé"])
@pytest.mark.parametrize("n_rows", [1, 30])
def test_utf_8_is_never_taken_for_another_encoding(read, cell, n_rows):
    assert rows(read("a,y\n" + f"1,{cell}\n" * n_rows + "2,b\n"))[0][1] == cell


def test_a_guessed_code_page_is_shown_on_a_word(read):
    read(("x,y\n" + "1,Łódź\n" * 9).encode("cp1250"))
    assert any("'£ódŸ'" in line and "--encoding" in line for line in read.said)


def test_a_list_of_times_is_no_libsvm_file(read):
    assert rows(read("12:30\n9:15\n12:30\n", "times.txt")) == [["12:30"], ["9:15"], ["12:30"]]


def test_a_firm_called_total_stays(read):
    assert len(read("firm,a,b\nAcme,1,5\nBolt,4,2\nCrane,2,2\nTotal,3,0\n")) == 4


def test_parquet_spreads_any_list_or_struct_and_keeps_letter_case(read, tmp_path):
    lists = [np.array([1, 2], np.int8), np.array([3], np.int8)]
    frame = pd.DataFrame({"T": [1, 2], "t": [3, 4], "v": lists, "s": [{"a": 1.5, "b": [7]}, None]})
    frame.to_parquet(tmp_path / "data.parquet")
    table = read(None, "data.parquet")
    assert table.names == ["T", "t", "v[1]", "v[2]", "s.a", "s.b[1]"]
    assert rows(table) == [["1", "3", "1", "2", "1.5", "7"], ["2", "4", "3", "", "", ""]]


def test_periods_are_dates_where_pandas_is_not_loaded(tmp_path):
    frame = pd.DataFrame({"q": pd.PeriodIndex(["2021Q3", None], freq="Q")})
    frame.to_parquet(tmp_path / "a.parquet")
    program = (
        "import sys; sys.modules['pandas'] = None; from pathlib import Path\n"
        "from kinlearn.tables.readers import options, parquet\n"
        "for table in parquet.read_chunks(Path(sys.argv[1]), options.ReadingOptions()):\n"
        "    print(table.columns['q'].distinct[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.parquet"])
    assert printed.strip() == b"['2021-07-01', '']"
