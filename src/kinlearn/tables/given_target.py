"""The target that a Python caller gives as `y`, read by the rules for any other column."""

from collections import Counter
from numbers import Real

import numpy as np

from kinlearn.data.arrays import Floats, Input, Labels, from_tensor
from kinlearn.data.checks import check_row_order, warn_of_data
from kinlearn.data.targets import numeric_target, refuse_gaps, target_column
from kinlearn.tables.notes import Notes, listed
from kinlearn.tables.quantities import settle_numbers
from kinlearn.tables.readers.frames import as_column
from kinlearn.tables.readers.options import MISSING
from kinlearn.tables.spelling import case_variants

# What Python, NumPy and pandas make of a gap when they turn a column into text.
_SPELT_GAPS = ("", "nan", "NaN", "NaT", "<NA>")


def read_target(X: Input, y: Input, n_rows: int, *, classifying: bool) -> Labels:
    """Return a class label, or else a finite number, for each row. A gap is an error.

    Labels that are numbers, booleans or text keep their type. Others, such as intervals and dates,
    become text. A regression reads text as a file's cells are read, so "$1.2M" is a number.
    """
    check_row_order(X, y=y)
    column = target_column(y, n_rows)
    if classifying:
        kind = str(getattr(y, "dtype", getattr(y, "type", ""))).lower()
        return _labels(column, is_exact=kind.startswith(("categor", "enum", "dictionary")))
    is_written = column.dtype.kind in "OUT" and any(isinstance(item, str) for item in column)
    return numeric_target(_written_numbers(column) if is_written else column, n_rows)


def split_targets(y: Input) -> list[Input]:
    """Return each column of a `y` that has several, with its own type and index, or else `[y]`."""
    y = from_tensor(y)
    shape = getattr(y, "shape", None) or np.asarray(y, object).shape
    if len(shape) != 2 or shape[1] < 2:
        return [y]
    if hasattr(y, "iloc"):
        return [y.iloc[:, place] for place in range(shape[1])]
    if hasattr(y, "columns"):
        return [y[name] for name in getattr(y, "column_names", y.columns)]
    return list(np.asarray(y).T)


def _labels(column: Labels, *, is_exact: bool) -> Labels:
    if column.dtype.kind in "biufcS":
        return column
    if column.dtype.kind in "mM":
        column = np.array(as_column("y", column).cells.respelt({}).texts.to_pylist(), object)  # type: ignore[union-attr]
    elif not any(isinstance(label, str | Real | bytes) for label in column):
        column = np.array(list(map(str, column)), object)
    counts = Counter(label for label in column.tolist() if isinstance(label, str))
    if gaps := [label for label in counts if label.strip() in _SPELT_GAPS]:
        refuse_gaps(np.isin(column, np.array(gaps, column.dtype)))
    if is_exact:
        return column
    if doubtful := [label for label in counts if label.strip() in MISSING]:
        warn_of_data(f"Labels that may stand for a gap are classes: {listed(doubtful)}.")
    return _in_one_spelling(column, counts)


def _in_one_spelling(column: Labels, counts: Counter[str]) -> Labels:
    """Return the labels with "Yes", "yes " and "YES" spelt as the commonest of them."""
    totals, spellings = Counter[str](), dict[str, str]()
    for label, n in counts.most_common():
        totals[label.strip()] += n
        spellings.setdefault(label.strip(), label)
    variants = case_variants(totals, totals.values())
    usual = {label: spellings[variants.get(label.strip(), label.strip())] for label in counts}
    if not (rare := {label: own for label, own in usual.items() if label != own}):
        return column
    warn_of_data(
        f"In y, read {listed(list(rare))} as {listed(list(rare.values()))}. "
        "To keep them apart, make y a category."
    )
    return np.array([rare.get(label, label) for label in column.tolist()], column.dtype)


def _written_numbers(texts: Labels) -> Floats:
    column, notes = as_column("y", texts.astype(object)), Notes.as_warnings()
    refuse_gaps(~column.cells.filled)
    values, unit = settle_numbers(column, notes)
    if np.isnan(values).any():
        raise ValueError(f"{column.point_at(np.isnan(values))} is not a number.")
    notes.flush()
    if unit:
        notes.warn(f"y is read as numbers in {'fractions of 1' if unit == '%' else unit}.")
    return values
