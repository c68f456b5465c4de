"""Splitting CSV and TSV files into fields."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinlearn.data.arrays import Indices
from kinlearn.tables.cells import TEXT, Cells, from_texts
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.readers.decoding import TextFile
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Record

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000

# The sniffer's time goes as the square of a cell's length, and a long run tells it nothing.
_LONG_RUN = re.compile(r'([^,;\t|"\n]{30})[^,;\t|"\n]+')


def find_delimiter(
    file: TextFile, options: ReadingOptions, expected: Expectation, notes: Notes
) -> str:
    """Return the character between fields."""
    if options.delimiter:
        return options.delimiter
    head = file.head(_SAMPLE_LINES)
    is_named = bool(head) and Spellings(expected.names).place(head[0].strip()) >= 0
    is_nameless = not expected.names or options.header is False
    is_list = expected.lone_text and is_nameless and file.path.suffix.lower() != ".csv"
    if is_list or (expected.lone_column and is_named):
        notes.say("Only tabs divide fields, as in a plain list (--delimiter overrides).")
        return "\t"
    # CleverCSV, unlike other sniffers, is not misled by titles, ragged rows or decimal commas.
    sample = _LONG_RUN.sub(r"\1", "".join(head))[:_SAMPLE_CHARACTERS].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
    if delimiter != ",":
        notes.say(f"Fields are divided by {quoted(delimiter)} (--delimiter overrides).")
    return delimiter


class DelimitedRows:
    """The rows of a file: one by one from `records`, or many at once where they are plain."""

    def __init__(self, file: TextFile, delimiter: str, quotes: bool | None, notes: Notes) -> None:
        if quotes is None:
            quotes = delimiter != "\t" or _quotes_are_sound(file)
            if not quotes:
                notes.say(
                    "Quote marks do not pair up, so they are plain text (--quotes overrides)."
                )
        self._delimiter, self._quotes = delimiter, quotes
        self._unread, self._waiting, self._skipped = file.pieces(), deque[str](), 0
        self._n_lines = 0
        self.records = _split(self._lines(), delimiter, quotes, notes, lambda: self._skipped)

    def take_plain(
        self, width: int, missing: Collection[str]
    ) -> tuple[Indices, list[Cells]] | None:
        """Return the line numbers and the columns of the next lines, if each is one whole row."""
        text = "".join(self._waiting) or next(self._unread, "")
        n_rows = text.count("\n") + (not text.endswith("\n"))
        columns = _split_plain(text, self._delimiter, self._quotes, width, missing)
        if columns is None or len(columns[0]) != n_rows:
            self._waiting = deque(io.StringIO(text))
            return None
        self._waiting.clear()
        self._skipped, self._n_lines = self._skipped + n_rows, self._n_lines + n_rows
        return np.arange(self._n_lines - n_rows, self._n_lines) + 1, columns

    def _lines(self) -> Iterator[str]:
        while self._waiting or (piece := next(self._unread, "")):
            self._waiting = self._waiting or deque(io.StringIO(piece))
            self._n_lines += 1
            yield self._waiting.popleft()


def _split_plain(
    text: str, delimiter: str, quotes: bool, width: int, missing: Collection[str]
) -> list[Cells] | None:
    """Split lines with Arrow, unless it could read them otherwise than `_split` does."""
    if width < 2 or delimiter == " " or not delimiter.isascii() or text[:1] in ("", "\ufeff"):
        return None
    if quotes and '"' in text:
        mark = f"\\x{ord(delimiter):02x}"
        field = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
        if not pc.match_substring_regex(text, rf"\A{field}(?:[{mark}\n]{field})*\z").as_py():
            return None
    # Small blocks stay in the processor's cache, but each must hold whole lines.
    names, block = [str(place) for place in range(width)], max(1 << 19, 1000 * width)
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char='"' if quotes else False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, TEXT),
                null_values=["", *missing],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    # A cell past the limit would cover one of these stretches, which would then have no line end.
    half = csv.field_size_limit() // 2
    is_long = any(text.find("\n", at, at + half) < 0 for at in range(0, len(text) - half, half))
    if is_long and max(pc.max(pc.binary_length(c)).as_py() or 0 for c in columns) > 2 * half:
        return None
    padded = not text.isascii() or " " in text or ("\t" in text and delimiter != "\t")
    return [from_texts(column, missing) if padded else Cells(column) for column in columns]


def _quotes_are_sound(lines: Iterable[str]) -> bool:
    """Tell a TSV file that a spreadsheet has quoted from one whose texts hold quote marks."""
    try:
        records = _split(lines, "\t", True, Notes())
        # Two stray quotes would make one cell of all the rows between them.
        return not any("\n" in cell and "\t" in cell for _, row in records for cell in row)
    except ValueError:
        return False


def _split(
    lines: Iterable[str],
    delimiter: str,
    quotes: bool,
    notes: Notes,
    skipped: Callable[[], int] = int,
) -> Iterator[Record]:
    """Yield each row with its line, which counts the lines that were `skipped` between rows."""
    if quotes and delimiter != " ":
        # Python's reader allows spaces before an opening quote, but not after a closing one.
        mark = re.escape(delimiter)
        padded = re.compile(rf'((?:^|{mark}) *+"(?:[^"]|"")*+") *+(?={mark}|$)')
        lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for fields in reader:
            if reader.line_num > line:
                what = "Rows that run over several lines, inside quotes"
                notes.count(what, f"line {line + skipped()}")
            yield line + skipped(), fields
            line = reader.line_num + 1
    except csv.Error as error:
        line += skipped()
        if "limit" in str(error):
            raise ValueError(
                f"Line {line} has a cell of more than {csv.field_size_limit():,} characters, "
                "or a quote mark that is never closed."
            ) from None
        raise ValueError(
            f"Line {line} has a quote mark that is not closed at the end of its field. "
            "If quote marks are plain text in this file, give --no-quotes."
        ) from None
