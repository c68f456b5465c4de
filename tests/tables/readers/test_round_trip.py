"""Random typed tables, written in each format and spelling, read back with the same values."""

import csv
import gzip
import io
import string
from contextlib import suppress

import numpy as np
import pandas as pd
import polars
import pytest
from columns import column, days, numbers, rows, texts
from numpy.testing import assert_allclose

from kinlearn.tables.notes import Notes
from kinlearn.tables.readers import decoding, reading
from kinlearn.tables.readers.frames import as_table
from kinlearn.tables.readers.options import Expectation, ReadingOptions

WORDS = ["red", "São Paulo", "a,b", 'say "hi"', "semi;colon", "two\nlines", "x|y"]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 7)
    monkeypatch.setattr(decoding, "_BLOCK", 60)
    monkeypatch.setattr(reading, "HEAD_ROWS", 12)
    monkeypatch.setattr(decoding, "_FIRST_LINES", 5)


def read(path, **options):
    return reading.read_table(path, ReadingOptions(**options), Expectation(("amount",)), Notes())


def drawn(seed, n=60):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": (random.normal(size=n) * 10.0 ** random.integers(0, 7, n)).round(2),
            "count": random.integers(-5000, 5000, n).astype(float),
            "day": pd.Timestamp("1990-01-01") + pd.to_timedelta(random.integers(9000, size=n), "D"),
            "word": random.choice(WORDS, n, p=[0.7] + [0.05] * 6),
        }
    )
    return frame.mask((random.random(frame.shape) < 0.05) & (np.arange(4) > 0))


def spelt(frame, number, date):
    return frame.assign(amount=frame.amount.map(number), day=frame.day.dt.strftime(date))


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def accounts(value):
    return f"(${-value:,.2f})" if value < 0 else f"${value:,.2f}"


WRITERS = {
    "csv": lambda f, path: f.to_csv(path, index=False),
    "quoted": lambda f, path: f.to_csv(path, index=False, quoting=csv.QUOTE_ALL, na_rep="NA"),
    "tsv": lambda f, path: f.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "german": lambda f, path: spelt(f, european, "%d.%m.%Y").to_csv(
        path, index=False, sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n"
    ),
    "american": lambda f, path: spelt(f, accounts, "%m/%d/%y").to_csv(path, index=False),
    "british": lambda f, path: spelt(f, "{:,}".format, "%d %b %Y").to_csv(path, index=False),
    "gzip": lambda f, path: path.write_bytes(gzip.compress(f.to_csv(index=False).encode())),
    "parquet": lambda f, path: f.to_parquet(path, row_group_size=9),
    "xlsx": lambda f, path: f.to_excel(path, index=False, engine="openpyxl"),
}


def assert_same(table, frame):
    assert_allclose(numbers(table.column("amount")), frame.amount, rtol=1e-15)
    assert_allclose(numbers(table.column("count")), frame["count"], rtol=0)
    assert_allclose(days(table.column("day")), (frame.day - pd.Timestamp(0)).dt.days, rtol=0)
    assert texts(table.column("word")) == frame.word.fillna("").tolist()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("way", WRITERS)
def test_a_file_gives_back_its_values(way, seed, tmp_path):
    WRITERS[way](frame := drawn(seed), tmp_path / "table")
    assert_same(read(tmp_path / "table"), frame)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        polars.from_pandas,
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_a_frame_gives_back_its_values(form, seed):
    assert_same(as_table(form(frame := drawn(seed))), frame)


@pytest.mark.parametrize("seed", range(60))
def test_lines_are_split_as_the_standard_library_does(seed, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "table.csv"
    odd = [
        "",
        " 1 ",
        "NA",
        '"NA"',
        '"a,b"',
        ' "a,b"',
        'a"b',
        '"a, ""b"""',
        '"a\n\nb"',
        "\xa0é",
        "\t",
    ]
    odd += ['"a"b', "1,2", '"a'] * (seed % 3 == 0)
    cells = np.where(random.random((50, 3)) < 0.05, random.choice(odd, (50, 3)), "7")
    ends = random.choice(["\n", "\n\n", "\n  \n"], 50, p=[0.94, 0.04, 0.02])
    text = "amount,b,c\n" + "".join(
        ",".join(row) + end for row, end in zip(cells, ends, strict=True)
    )
    path.write_text(text, "utf-8")

    reader = csv.reader(io.StringIO(text), skipinitialspace=True, strict=True)
    expected, line = {}, 1
    with suppress(csv.Error):
        for fields in reader:
            if len(fields) > 1:
                expected[line] = [field.strip().replace("NA", "") for field in fields]
            line = reader.line_num + 1
    if line <= text.count("\n") or {*map(len, expected.values())} != {3}:
        with pytest.raises(ValueError, match=r"Line \d+ has"):
            read(path, delimiter=",", all_rows=True)
    else:
        table = read(path, delimiter=",", all_rows=True)
        assert {1: table.names} | dict(zip(table.lines, rows(table), strict=True)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_any_cells_give_numbers_and_dates_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    pieces = [
        *string.digits * 3,
        *".,/-: %$()<eKT+'",
        "jan",
        "pm",
        " kg",
        "٣",
        "²",
        "1970",
        " days ",
    ]
    for _ in range(30):
        cells = ["".join(random.choice(pieces, random.integers(1, 9))) for _ in range(3)]
        for parse in (numbers, days):
            try:
                assert not np.isinf(parse(column(*cells, decimal=".", day_first=True))).any()
            except ValueError as error:
                assert "in column 'x', line" in str(error)  # noqa: PT017


@pytest.mark.parametrize("end", ["\n", ",\n", "\n\n"])
def test_gaps_are_gaps_in_every_stretch(end, tmp_path):
    (tmp_path / "table.csv").write_text("amount,b\n" + f"1,{end}NA,2{end}3,4{end}" * 40)
    table = read(tmp_path / "table.csv", header=True)
    assert table.columns["amount"].filled.tolist() == [True, False, True] * 40
    assert table.columns["b"].filled.tolist() == [False, True, True] * 40
