"""What each column holds, and which columns are of no use. The target's values play no part."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kinlearn.data.arrays import Flags, Floats
from kinlearn.tables.dates import is_date, read_dates
from kinlearn.tables.notes import Notes, listed
from kinlearn.tables.numbers import read_numbers
from kinlearn.tables.table import Column, Table

_PLURALS = {"number": "Numbers", "date": "Dates", "category": "Categories", "text": "Text"}
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|name|e-?mail|phone|nr|no\.?)$"
    r"|^id[\W_]|^(index|row|unnamed: 0)$)|[a-z]I[dD]$"
)
# The row numbers that pandas and R save. They are identifiers even in a shuffled table.
_ROW_LABELS = re.compile(r"__index_level_\d+__|column 1")
_SAMPLE = 2_000


@dataclass(frozen=True)
class _Verdict:
    kind: str
    # Why the column is left out, if it is.
    objection: str | None = None


_IDENTIFIER = "identifiers"
_CONSTANT = "the same in every row"


def choose_kinds(
    table: Table, names: Sequence[str], given: Mapping[str, str], notes: Notes
) -> dict[str, str]:
    """Return "number", "date", "category" or "text" for each of the columns that is worth using."""
    verdicts = {n: _Verdict(given[n]) if n in given else _judge(table, n) for n in names}
    if all(verdict.objection for verdict in verdicts.values()):
        # With no other column to learn from, one that looks like an identifier is used after all.
        verdicts |= {n: _Verdict(v.kind) for n, v in verdicts.items() if v.objection == _IDENTIFIER}
    kinds = {name: verdict.kind for name, verdict in verdicts.items() if not verdict.objection}
    if not kinds:
        raise ValueError("No column but the target varies, so there is nothing to learn from.")

    for kind, plural in _PLURALS.items():
        if chosen := [name for name in kinds if kinds[name] == kind]:
            notes.say(f"{plural}: {listed(chosen, most=12)}.")
    for objection in (_IDENTIFIER, _CONSTANT):
        if unused := [name for name in names if verdicts[name].objection == objection]:
            notes.say(f"Left out as {objection}: {listed(unused, most=12)} (--column overrides).")
    return kinds


def mostly_read(column: Column, values: Floats) -> bool:
    """Return whether the cells that did not give a value are strays among those that did."""
    read: Flags = ~np.isnan(values)
    strays = column.cells[column.filled & ~read]
    if len(strays) <= 0.05 * column.filled.sum():
        return bool(read.any())
    # One or two words, such as "unknown", that stand for a gap among measurements.
    return len(set(strays.tolist())) <= 2 and len(np.unique(values[read])) > 10


def _judge(table: Table, name: str) -> _Verdict:
    column = table.column(name)
    if (column.cells == column.cells[0]).all():
        return _Verdict("category", _CONSTANT)
    numbers, _ = read_numbers(column)
    if mostly_read(column, numbers):
        labels_rows = table.header and _ROW_LABELS.fullmatch(name)
        return _judge_numbers("index" if labels_rows else name, numbers)
    sample = column.cells[column.filled][:_SAMPLE].tolist()
    if sum(map(is_date, sample)) > len(sample) / 2 and mostly_read(column, read_dates(column)):
        return _Verdict("date")
    return _judge_words(column)


def _judge_numbers(name: str, values: Floats) -> _Verdict:
    known = values[~np.isnan(values)]
    if (known != np.round(known)).any():
        return _Verdict("number")
    if _IDENTIFIER_NAME.search(name):
        if len(np.unique(known)) > len(known) / 2:
            return _Verdict("number", _IDENTIFIER)
        if name.lower().endswith("id"):
            return _Verdict("category")
    counts_rows = len(known) >= 10 and known[0] in (0, 1) and (np.diff(known) == 1).all()
    return _Verdict("number", _IDENTIFIER if counts_rows else None)


def _judge_words(column: Column) -> _Verdict:
    texts = [text for text in column.distinct[0] if text]
    sample = texts[:_SAMPLE]
    lengths = np.array([len(text) for text in sample])
    n_words = np.mean([len(text.split()) for text in sample])
    if len(texts) <= column.filled.sum() / 2:
        is_long = n_words >= 4 or lengths.mean() >= 30
        return _Verdict("text" if is_long and len(texts) > 100 else "category")
    # Serial numbers, hashes and addresses, as against messages, DNA and chemical formulas.
    has_digits = np.mean([bool(re.search(r"[\d@]", text)) for text in sample]) > 0.5
    is_code = has_digits and n_words < 2 and (lengths.mean() < 20 or lengths.std() < 2)
    return _Verdict(
        "text", _IDENTIFIER if is_code or _IDENTIFIER_NAME.search(column.name) else None
    )
