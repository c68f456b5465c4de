"""Splitting CSV and TSV files into fields."""

import csv
import re
from collections.abc import Iterable, Iterator

import clevercsv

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


def read_records(
    file: TextFile, delimiter: str, quotes: bool | None, notes: Notes
) -> Iterator[Record]:
    """Yield the rows of a delimited file."""
    if quotes is None:
        quotes = delimiter != "\t" or _quotes_are_sound(file)
        if not quotes:
            notes.say("Quote marks do not pair up, so they are plain text (--quotes overrides).")
    return _split(file, delimiter, quotes, notes)


def _quotes_are_sound(lines: Iterable[str]) -> bool:
    """Tell a TSV file that a spreadsheet has quoted from one whose texts hold quote marks."""
    try:
        records = _split(lines, "\t", True, Notes())
        # Two stray quotes would make one cell of all the rows between them.
        return not any("\n" in cell and "\t" in cell for _, row in records for cell in row)
    except ValueError:
        return False


def _split(lines: Iterable[str], delimiter: str, quotes: bool, notes: Notes) -> Iterator[Record]:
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
                notes.count("Rows that run over several lines, inside quotes", line)
            yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise ValueError(
                f"Line {line} has a cell of more than {csv.field_size_limit():,} characters, "
                "or a quote mark that is never closed."
            ) from None
        raise ValueError(
            f"Line {line} has a quote mark that is not closed at the end of its field. "
            "If quote marks are plain text in this file, give --no-quotes."
        ) from None
