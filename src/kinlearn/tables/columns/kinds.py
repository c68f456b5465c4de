"""What each column holds, and which columns are of no use. The target's values play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from kinlearn.data.arrays import Flags, Floats
from kinlearn.resources import thread_count
from kinlearn.tables.cells import DATE, Cells
from kinlearn.tables.columns.encoders import as_gaps, placeholder_numbers, report_strays
from kinlearn.tables.columns.identifiers import is_named_as_id, numbers_label_rows, texts_label_rows
from kinlearn.tables.date_spellings import are_versions, clock_seconds, is_date, lack_years
from kinlearn.tables.dates import packed_dates, placeholder_dates, read_dates, read_moments
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.quantities import amounts_as_written, settle_numbers
from kinlearn.tables.spelling import case_variants
from kinlearn.tables.table import Column, Table
from kinlearn.teams import side_by_side

KINDS = ("number", "date", "category", "text")

_PLURALS = {"number": "Numbers", "date": "Dates", "category": "Categories", "text": "Text"}
_SAMPLE = 2_000
_WORTH_THREADS = 50_000

# Labels that repeat in this share of the rows name products or customers, and not the rows.
_SHARE_OF_REPEATS = 0.15


@dataclass(frozen=True)
class _Verdict:
    kind: str
    # Why the column is left out, if it is.
    objection: str | None = None


_IDENTIFIER = "identifiers"
_CONSTANT = "the same in every row"


def settled(
    table: Table, kinds: Mapping[str, str], notes: Notes, *, match_case: bool = False
) -> Table:
    """Return the table with its numbers and dates read once, and so alike for every fold."""
    columns = {}
    for name, kind in kinds.items():
        column = table.column(name)
        if kind == "category":
            column = _with_gap_words(column)
            columns[name] = column.cells if match_case else in_one_case(column, notes)
        elif kind in ("number", "date"):
            cells = column.cells
            if kind == "date":
                moments = read_moments(column, notes)
                cells = replace(cells, offsets=moments.offsets)
                values, unit = moments.days, DATE
                are_placeholders = placeholder_dates(values)
            else:
                values, unit = settle_numbers(column, notes)
                are_placeholders = placeholder_numbers(values)
            report_strays(column, values, kind, notes)
            values = as_gaps(column, values, are_placeholders, notes)
            column.count(
                ~column.cells.filled, f"Gaps in {quoted(name)}, filled in", notes, routine=True
            )
            columns[name] = replace(cells, texts=None, values=values, unit=unit)
    return replace(table.with_columns(columns), kinds=kinds)


def _with_gap_words(column: Column) -> Column:
    """In a frame that marks its gaps in its own way, a category such as "NA" is a category."""
    written = column.cells.as_written
    if written is None or column.notation.is_file:
        return column
    marks_gaps = written.null_count or column.cells.categorical
    cells = Cells(written, categorical=column.cells.categorical)
    return replace(column, cells=cells) if marks_gaps else column


def in_one_case(column: Column, notes: Notes) -> Cells:
    """Return the cells with "MALE" and "Male" spelt as the commonest of their forms."""
    if column.cells.texts is None:
        return column.cells
    texts, codes = column.cells.distinct
    if not (variants := case_variants(texts, np.bincount(codes))):
        return column.cells
    rare, usual = listed(list(variants)), listed(list(variants.values()))
    option = " (--match-case overrides)" * column.notation.is_file
    notes.warn(f"In {quoted(column.name)}, read {rare} as {usual}{option}.")
    return column.cells.respelt(variants)


def choose_kinds(
    table: Table, names: Sequence[str], given: Mapping[str, str], notes: Notes
) -> dict[str, str]:
    """Return "number", "date", "category" or "text" for each of the columns that is worth using."""
    n_threads = thread_count(None) if len(table) > _WORTH_THREADS else 1
    unknown = [name for name in names if name not in given]
    judged = side_by_side(partial(_judge, table), unknown, n_threads)
    found = dict(zip(unknown, judged, strict=True))
    verdicts = {name: found.get(name) or _Verdict(given[name]) for name in names}
    if all(verdict.objection for verdict in verdicts.values()):
        # With no other column to learn from, one that looks like an identifier is used after all.
        verdicts |= {n: _Verdict(v.kind) for n, v in verdicts.items() if v.objection == _IDENTIFIER}
    kinds = {name: verdict.kind for name, verdict in verdicts.items() if not verdict.objection}
    if not kinds:
        raise ValueError("No column but the target varies, so there is nothing to learn from.")
    for name, kind in kinds.items():
        cells = table.columns[name]
        is_mixed = cells.texts is not None and cells.values is not None and name not in given
        if is_mixed and kind in ("category", "text") and not table.notation.is_file:
            raise ValueError(
                f"Column {quoted(name)} mixes text with numbers or dates. Give it one type, as "
                "astype(str) or pandas.to_numeric does."
            )

    for kind, plural in _PLURALS.items():
        if chosen := [name for name in kinds if kinds[name] == kind]:
            notes.say(f"{plural}: {listed(chosen, most=12)}.")
    option = "--column" if table.notation.is_file else "TableEncoder's `kinds`"
    for objection in (_IDENTIFIER, _CONSTANT):
        if unused := [name for name in names if verdicts[name].objection == objection]:
            notes.warn(f"Left out as {objection}: {listed(unused, most=12)} ({option} overrides).")
    return kinds


def measurements(column: Column) -> Floats | None:
    """Return a column's numbers, each in its own unit, or None if it holds something else."""
    if column.cells.categorical or _are_words(column.cells) or _are_padded_codes(column.cells):
        return None
    amounts = amounts_as_written(column)
    if amounts.bounds is not None and amounts.bounds.any():
        # A few limits such as <2 lie among measurements. Alone, as in <=50K and >50K, they are
        # labels.
        codes, read = column.cells.distinct[1], ~np.isnan(amounts.values)
        if len(np.unique(codes[read & ~amounts.bounds])) <= len(np.unique(codes[amounts.bounds])):
            return None
    return amounts.values if mostly_read(column, amounts.values) else None


def mostly_read(column: Column, values: Floats) -> bool:
    """Return whether the cells that did not give a value are strays among those that did."""
    read: Flags = ~np.isnan(values)
    strays = column.cells.filled & ~read
    if strays.sum() <= 0.05 * column.cells.filled.sum():
        return bool(read.any())
    # One or two words, such as "unknown", that stand for a gap among measurements.
    n_values, n_words = (
        len(np.unique(values[read])),
        len(np.unique(column.cells.distinct[1][strays])),
    )
    # In a table too small to show ten values, the word must be lone and the values seldom recur.
    is_lone = strays.sum() == 1 and n_values >= max(5, read.sum() / 2)
    return bool(is_lone or (n_values > 10 and n_words <= 2))


def _are_words(cells: Cells) -> bool:
    """Tell that no cell has a digit, which is far quicker than reading each one."""
    if cells.values is not None or cells.plain_numbers is not None:
        return False
    return not any(map(str.isdigit, set().union(*cells.distinct[0])))


def _are_padded_codes(cells: Cells) -> bool:
    """Tell codes of one length, such as 02139 and 90210, from numbers."""
    if cells.texts is None:
        return False
    numbers = cells.plain_numbers
    if numbers is not None and (numbers[:1000] > np.floor(numbers[:1000])).any():
        return False
    padded = cells.texts.filter(pc.starts_with(cells.texts, "0"))
    padded = padded.filter(pc.and_(pc.ascii_is_decimal(padded), pc.not_equal(padded, "0")))
    if not len(padded):
        return False
    # In a workbook, the codes that need no zero are often stored as numbers.
    lengths = pc.binary_length(cells.texts).drop_null().to_numpy()
    return bool(np.isin(lengths, pc.binary_length(padded).unique()).mean() > 0.9) and (
        cells.values is None or len(padded) > 0.02 * len(cells)
    )


def _judge(table: Table, name: str) -> _Verdict:
    column = table.column(name)
    sample = {column.cells.text_at(row) for row in range(0, len(table), 1 + len(table) // 8)}
    if len(sample) == 1 and len(column.cells.distinct[0]) == 1:
        return _Verdict("category", _CONSTANT)
    if column.cells.categorical:
        return _Verdict("category")
    if _looks_dated(column.cells) and mostly_read(column, read_dates(column, Notes())):
        return _Verdict("date")
    heading = name if table.header else ""
    if (numbers := measurements(column)) is not None:
        return _judge_numbers(heading, numbers, table.notation.is_file)
    return _judge_words(heading, column.cells)


def _looks_dated(cells: Cells) -> bool:
    if cells.unit == DATE or cells.texts is None:
        return cells.unit == DATE
    texts = cells.texts.drop_null()[:200].to_pylist()
    # pandas writes a duration as "0 days 02:30:00", and it is a number in every other format.
    if any(" day" in text and clock_seconds(text) is not None for text in texts):
        return False
    if sum(map(is_date, texts)) <= len(texts) / 2:
        return False
    # The first cells may mislead, and the whole column is slow to ask.
    return not any(
        test(texts) and test(filter(None, cells.distinct[0])) for test in (are_versions, lack_years)
    )


def _judge_numbers(name: str, values: Floats, is_file: bool) -> _Verdict:
    if (values[:1000] > np.floor(values[:1000])).any():
        return _Verdict("number")
    known = values[~np.isnan(values)]
    if (known != np.round(known)).any():
        return _Verdict("number")
    # One eight-digit number in thirty is a date by chance, so a few different ones settle it.
    if len(np.unique(known[:1000])) >= 5 and not np.isnan(packed_dates(known[:10_000])).any():
        return _Verdict("date")
    if numbers_label_rows(name, known):
        return _Verdict("number", _IDENTIFIER)
    if is_named_as_id(name) and len(np.unique(known)) <= len(known) / 2:
        return _Verdict("category")
    # A DataFrame numbers its rows in its index, so a column that counts is there for a reason.
    counts_rows = (
        is_file and len(known) >= 10 and known[0] in (0, 1) and (np.diff(known) == 1).all()
    )
    return _Verdict("number", _IDENTIFIER if counts_rows else None)


def _judge_words(name: str, cells: Cells) -> _Verdict:
    texts = [text for text in cells.distinct[0] if text]
    sample = texts[:_SAMPLE]
    lengths = np.array([len(text) for text in sample])
    n_words = np.mean([len(text.split()) for text in sample])
    if len(texts) <= max(2, cells.filled.sum() / 2):
        is_long = n_words >= 4 or lengths.mean() >= 30
        return _Verdict("text" if is_long and len(texts) > 100 else "category")
    if not texts_label_rows(name, sample):
        return _Verdict("text")
    if len(texts) > (1 - _SHARE_OF_REPEATS) * cells.filled.sum():
        return _Verdict("text", _IDENTIFIER)
    return _Verdict("text" if n_words >= 2 else "category")
