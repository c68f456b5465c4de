"""Which rows of a file are its title, its header, its units and its data."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from kinlearn.tables.date_spellings import is_date
from kinlearn.tables.notes import Notes, counted, quoted
from kinlearn.tables.numbers import read_amount
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Record, distinct_names

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 40
_COLUMNS_COMPARED = 100


@dataclass(frozen=True)
class Body:
    """The names of a file's columns, and those of the given records that lie under them.

    `usual` is the commonest number of fields. It is None where a short row merely ends in gaps.
    """

    names: list[str]
    header: bool
    usual: int | None
    records: list[Record]
    missing: tuple[str, ...]

    def rows(self, records: Iterable[Record], notes: Notes) -> Iterator[Record]:
        """Yield records with one field for each name. Refuse ragged ones, and pass over blanks.

        Empty fields at the end are allowed if rows usually have them.
        """
        width = len(self.names)
        for line, fields in records:
            is_even = (
                self.usual is None or len(fields) == width or width < len(fields) == self.usual
            )
            if is_even and (len(fields) <= width or _extent(fields) <= width):
                yield line, (fields + [""] * width)[:width]
            elif len(fields) == 1 and not fields[0].strip():
                notes.count("Blank lines, passed over", f"line {line}")
            else:
                raise ValueError(
                    f"Line {line} has {counted(len(fields), 'field')}, but the table has "
                    f"{counted(width, 'column')}. Mend that line, or give --delimiter or "
                    "--skip-rows if the table was misread."
                )


@dataclass(frozen=True)
class _Likeness:
    """How many cells of a row are like those below them, and how many are words above numbers."""

    like: int
    unlike: int

    @property
    def is_data(self) -> bool:
        return self.like > self.unlike


def find_body(
    records: list[Record],
    options: ReadingOptions,
    expected: Expectation,
    notes: Notes,
    *,
    pad: bool = False,
) -> Body:
    """Find the table among the first records. With `pad`, a short row merely ends in gaps."""
    taken = [record for record in records if record[0] > (options.skip_rows or 0)]
    filled = ((line, list(map(str, fields))) for line, fields in taken if not _is_blank(fields))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        raise ValueError("The file is empty." if not options.skip_rows else "No row is left.")
    gaps = {"", *options.missing}
    rows = [["" if (cell := f.strip()) in gaps else cell for f in fields] for _, fields in head]

    start, named = _first_row(rows, expected, may_skip=options.skip_rows is None)
    if (
        options.all_rows
        and not named
        and not (options.header or _is_header(rows[start:], expected))
    ):
        # With no header to end a title, a row as long as the data's is data, however empty.
        while start and not pad and len(rows[start - 1]) == len(rows[start]):
            start -= 1
    if start:
        notes.say(
            f"The table starts on line {head[start][0]}, under {quoted(head[0][1][0].strip())} "
            "(--skip-rows overrides)."
        )
    head, rows = head[start:], rows[start:]
    header = options.header
    if header is None:
        header = named or _is_header(rows, expected)
        if not header:
            notes.say(f"Line {head[0][0]} is data, so there is no header (--header overrides).")
        elif not named:
            notes.say(f"Line {head[0][0]} is the header (--no-header overrides).")

    first = head[0][1]
    usual = _usual_length(rows[1:] or rows)
    width = max(map(_extent, rows)) if pad else len(first) if header else usual
    if header and _extent(first) <= usual < width:
        width = usual  # Only the header ends in a delimiter.
    names = distinct_names((first + [""] * width)[:width] if header else [""] * width)
    first_line = head[0][0] + 1 if header else head[0][0] if start or pad else 0
    data = [record for record in taken if record[0] >= first_line]
    if header and not options.all_rows and len(rows) > 2 and _holds_units(rows[1], rows[2:]):
        notes.say(f"Line {head[1][0]} holds units, not data (--all-rows keeps it).")
        data = [record for record in data if record[0] != head[1][0]]
    return Body(names, header, None if pad else usual, data, options.missing)


def _is_blank(fields: list[Any]) -> bool:
    return not any(str(field).strip() for field in fields)


def _extent(fields: list[Any]) -> int:
    """Return the number of fields up to the last that is filled."""
    return next((n for n in range(len(fields), 0, -1) if str(fields[n - 1]).strip()), 1)


def _usual_length(rows: list[list[str]]) -> int:
    lengths = Counter(map(len, rows))
    return max(lengths, key=lambda length: (lengths[length], length))


def _is_quantity(cell: str) -> bool:
    amount = read_amount(cell, ".")
    return is_date(cell) or bool(
        amount and not math.isnan(amount.value) and not amount.unit.isalpha()
    )


def _compare(row: list[str], below: list[list[str]]) -> _Likeness:
    """A cell is like those below if it recurs among them, or is a number above numbers."""
    like = unlike = 0
    below = [other for other in below if other != row]  # A header can be repeated too.
    columns = zip_longest(*(other[:_COLUMNS_COMPARED] for other in [row, *below]), fillvalue="")
    for cell, *others in columns:
        if not cell:
            continue
        sample = [other for other in others if other][:20]
        numeric = sum(map(_is_quantity, sample)) > len(sample) / 2
        if is_date(cell) and numeric and not any(map(is_date, sample)):
            unlike += 1  # Such as "Jan-24" above that month's sales.
        elif _is_quantity(cell):
            like += numeric or not below or cell in others
        elif cell in others:
            like += 1
        else:
            unlike += numeric
    return _Likeness(like, unlike)


def _first_row(rows: list[list[str]], expected: Expectation, *, may_skip: bool) -> tuple[int, bool]:
    """Return the first row under any title, and whether it holds the expected names."""
    width = _usual_length([row[: _extent(row)] for row in rows])
    # The rows that could be a title or a header, and then the first that is clearly data.
    full, data = [], []
    for place, row in enumerate(rows[: _MOST_TITLE_ROWS if may_skip else 1]):
        n_filled = sum(map(bool, row))
        full.append(n_filled > width / 2 and (len(row) >= width or n_filled > 2))
        data.append(_compare(row, rows[place + 1 :]).is_data)
        if full[-1] and data[-1]:
            break
    start = full.index(True) if any(full) else 0

    is_position = len(expected.names) == 1 and expected.names[0] in map(str, range(width + 1))
    wanted = Spellings(() if is_position else expected.names)
    hits = [len({c for c in row if c and wanted.place(c) >= 0}) for row in rows[: len(full)]]
    # Data can hold a name by chance, unless it is at the top and holds most of them.
    if data[-1] and (start < len(full) - 1 or hits[-1] <= len(expected.names) / 2):
        hits[-1] = 0
    best = max(range(len(hits)), key=lambda place: (hits[place], full[place]))
    if hits[best] > (0 if full[best] or best == start else 1):
        return best, True

    while start and data[start] and data[start - 1]:
        start -= 1  # With no header to end a title, a row full of gaps is still data.
    return start, False


def _is_header(rows: list[list[str]], expected: Expectation) -> bool:
    likeness = _compare(rows[0], rows[1:])
    if likeness.like or likeness.unlike:
        return not likeness.is_data
    # Nothing in the row recurs, which is telling only above a column of a few labels.
    columns = zip(*rows, strict=False)
    return expected.header or any(top and len(set(rest)) < len(rest) / 10 for top, *rest in columns)


def _holds_units(row: list[str], below: list[list[str]]) -> bool:
    likeness = _compare(row, below)
    return not likeness.like and likeness.unlike > sum(map(bool, row[:_COLUMNS_COMPARED])) / 2
