"""Splitting CSV and TSV files into fields."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Generator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinlearn.data.arrays import Indices
from kinlearn.tables.cells import TEXT, Texts
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.readers.decoding import TextFile
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.spelling import Spellings

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000
_LONGEST_ROW = 1 << 23
_IN_QUOTES = '(?:[^"]|"")*'

# The sniffer's time goes as the square of a cell's length, and a long run tells it nothing.
_LONG_RUN = re.compile(r'([^,;\t|"\n]{30})[^,;\t|"\n]+')


Stretches: TypeAlias = Generator[tuple[range, str], None, None]
RowsByWidth: TypeAlias = dict[int, tuple[Indices, list[Texts]]]


class _Misquoted(ValueError):
    """A quote mark is not closed at the end of its field."""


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


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: bool

    @classmethod
    def of(cls, file: TextFile, delimiter: str, quotes: bool | None, notes: Notes) -> Self:
        """Tell a TSV file that a spreadsheet has quoted from one whose texts hold quote marks."""
        if quotes is None and delimiter == "\t":
            # Two stray quotes would make one cell, with tabs and line ends, of the rows between.
            try:
                deque(cls("\t", True).stretches(file, r'(?:[^"\n]|"")*|(?:[^"\t]|"")*'), maxlen=0)
            except _Misquoted:
                notes.say("Quote marks do not pair up, and are plain text (--quotes overrides).")
                quotes = False
        return cls(delimiter, quotes is not False)

    def stretches(self, file: TextFile, inside: str = _IN_QUOTES) -> Stretches:
        """Yield the text in whole rows. Arrow would let a stray quote swallow the rows after it."""
        mark = f"\\x{{{ord(self.delimiter):x}}}"
        field = rf'(?:"(?:{inside})" *|[^"\n{mark}][^\n{mark}]*|)'
        sound_rows, line, rest = rf"\A(?:(?:{field}{mark})*{field}\n)*", 1, ""
        for piece in file.pieces():
            text = rows = self._unpadded(rest + piece + "\n" * (not piece.endswith("\n")), mark)
            if self.quotes and '"' in text:
                rows = text.removesuffix(pc.replace_substring_regex(text, sound_rows, "").as_py())
            # Blank lines wait for the next row, since at the end of the file they are no rows.
            if end := len(rows.rstrip(" \n")):
                end = text.index("\n", end) + 1
                yield range(line, line := line + text.count("\n", 0, end)), text[:end]
            if len(rest := text[end:]) > _LONGEST_ROW:
                break
        if content := rest.lstrip():
            line += rest.removesuffix(content).count("\n")
            raise _Misquoted(
                f"Line {line} has a quote mark that is not closed at the end of its field. "
                "If quote marks are plain text in this file, give --no-quotes."
            )

    def columns(self, text: str, width: int, missing: Collection[str] = ()) -> list[Texts]:
        """Return the columns of the rows that have `width` fields. `missing` texts are null."""
        return self._parse(text, width, missing)[0]

    def rows_by_width(self, lines: range, text: str, notes: Notes) -> RowsByWidth:
        """Return the lines and columns of the rows of each width. A blank line has one field."""
        (singles,), longer = self._parse(text, 1, blanks=True)
        numbered, lone = {row.number: row for row in longer}, iter(singles.to_pylist())
        starts, texts, line = defaultdict(list), defaultdict(list), lines.start
        for number in range(1, len(singles) + len(longer) + 1):
            row = numbered.get(number)
            width, content = (row.actual_columns, row.text) if row else (1, next(lone))
            starts[width].append(line)
            texts[width].append(f"{content}\n")
            if "\n" in content:
                notes.count("Rows that run over several lines, inside quotes", f"line {line}")
            line += 1 + content.count("\n")
        return {
            n: (np.array(own), [singles] if n == 1 else self.columns("".join(texts[n]), n))
            for n, own in starts.items()
        }

    def _unpadded(self, text: str, mark: str) -> str:
        """Drop the spaces that start a field, where Arrow would miss a quote or add a field."""
        is_padded = " " in text and pc.match_substring_regex(text, f'(?m)(^|{mark}) +"').as_py()
        if not (is_padded or self.delimiter == " "):
            return text
        kept = f'("{_IN_QUOTES}"?)?' if self.quotes else "()"
        return re.sub(rf"(?<![^\n{re.escape(self.delimiter)}]) *{kept}", r"\1", text)

    def _parse(
        self, text: str, width: int, missing: Collection[str] = (), *, blanks: bool = False
    ) -> tuple[list[Texts], list[Any]]:
        names, others = [str(place) for place in range(width)], list[Any]()
        # Arrow's delimiter must be ASCII.
        mark = self.delimiter if self.delimiter.isascii() else "\x1f"
        content = text.replace(self.delimiter, mark).encode()
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=mark,
                quote_char='"' if self.quotes else False,
                ignore_empty_lines=not blanks,
                invalid_row_handler=lambda row: others.append(row) or "skip",  # type: ignore[func-returns-value]
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, TEXT),
                null_values=list(missing),
                strings_can_be_null=True,
            ),
        )
        if mark == self.delimiter:
            return table.columns, others
        return [pc.replace_substring(own, mark, self.delimiter) for own in table.columns], others
