"""Checking targets: numbers for a regressor, and labels with their weights for a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from numbers import Real
from typing import TypeAlias

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from kinlearn.data.arrays import Flags, Floats, Indices, Input, Labels, from_tensor
from kinlearn.data.checks import check_one_kind

ClassWeight: TypeAlias = Mapping[object, float] | str | None

_TIMES = (date, time, timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True)
class EncodedLabels:
    """Row i is of class `classes[codes[i]]`. Its weight includes that of its class."""

    classes: Labels
    codes: Indices
    weights: Floats
    class_weights: Floats


def target_column(y: Input, n_rows: int) -> Labels:
    """Return `y` as a flat array with an entry for each row, of the type that its values have."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    column = _as_array(from_tensor(y))
    if column.ndim != 1:
        column = column_or_1d(column, warn=True)
    if len(column) != n_rows:
        counts = f"{n_rows} rows and {len(column)} targets"
        raise ValueError(f"X and y have inconsistent numbers of samples: {counts}.")
    if column.dtype == object and (types := set(map(type, column))) != {str}:
        refuse_gaps(np.fromiter(map(is_gap, column), bool))
        if all(issubclass(own, Real | np.bool_) for own in types):
            column = np.array(column.tolist())
    elif column.dtype.kind in "fmM":
        refuse_gaps(np.isnan(column))
    return column


def refuse_gaps(gaps: Flags) -> None:
    """Refuse a target that is missing from the flagged rows."""
    if gaps.any():
        raise ValueError(
            f"Input y contains NaN, or another missing value, in {gaps.sum():,} of its rows (first "
            f"in row {gaps.argmax()}). Leave those rows out of X and y."
        )


def is_gap(item: object) -> bool:
    """Tell whether a Python value is None, a NaN, a NaT or pandas' NA."""
    return item is None or type(item).__name__ == "NAType" or bool(item != item)


def _as_array(y: Input) -> Labels:
    if np.ma.isMaskedArray(y):
        refuse_gaps(np.ma.getmaskarray(y).ravel())
    if hasattr(y, "to_pylist"):
        y = y.to_pylist()  # On the way to NumPy, Arrow may give a category to a null.
    column = np.asarray(y)
    # NumPy would make the text "nan" of a gap in a list of texts, and "1" of a number.
    if column.dtype.kind == "U" and isinstance(y, list | tuple):
        objects = np.array(y, object)
        if not all(isinstance(item, str) for item in objects.flat):
            return objects
    return column


def numeric_target(y: Input, n_rows: int) -> Floats:
    """Return `y` as one finite number for each row."""
    column = target_column(y, n_rows)
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold real numbers.")
    if n_rows and isinstance(column[0], _TIMES):
        raise ValueError(
            "y holds dates or durations, but predictions are plain numbers. Choose their unit, as "
            'in y / np.timedelta64(1, "h") for hours, or (y - start) / np.timedelta64(1, "D").'
        )
    try:
        targets = column.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers: {error}.") from None
    if not np.isfinite(targets).all():
        assert_all_finite(targets, input_name="y")
    return targets


def numeric_targets(y: Input, n_rows: int) -> Floats:
    """Return `y` as one finite number for each row, or as a row of them."""
    y = from_tensor(y)
    if y is None or np.asarray(y).ndim != 2:
        return numeric_target(y, n_rows)
    return np.column_stack([numeric_target(column, n_rows) for column in np.asarray(y).T])


def encode_classes(
    y: Input, weights: Floats, class_weight: ClassWeight, *, balance_counts: bool = False
) -> EncodedLabels:
    """Number the classes, of which at least two must have some weight.

    "balanced" evens out the classes' total weights or, with `balance_counts`, their row counts.
    """
    labels = target_column(y, len(weights))
    classes, codes = numbered_labels(labels)
    by_class = class_weights(
        class_weight, classes, labels, codes, None if balance_counts else weights
    )
    weights = weights * by_class[codes]
    weighty = np.count_nonzero(np.bincount(codes, weights))
    if weighty < 2:
        why = "" if len(classes) < 2 else " with any weight"
        raise ValueError(
            f"y has {weighty} class{why}, and a classifier needs at least two classes."
        )
    return EncodedLabels(classes, codes, weights, by_class)


def numbered_labels(labels: Labels) -> tuple[Labels, Indices]:
    """Check class labels, and return the distinct ones in order, and each row's number."""
    if labels.dtype == object and set(map(type, labels)) == {str}:
        # Sorting every row's text would take as long as a small fit.
        places = {label: place for place, label in enumerate(sorted(set(labels)))}
        return np.array(list(places), object), np.fromiter(
            map(places.__getitem__, labels), np.int64
        )
    if labels.dtype.kind not in "biuU":
        assert_all_finite(labels, input_name="y")
        check_one_kind("y", labels)
        check_classification_targets(labels)
    classes = np.unique(labels)
    return classes, classes.searchsorted(labels)


def class_weights(
    class_weight: ClassWeight,
    classes: Labels,
    labels: Labels,
    codes: Indices,
    weights: Floats | None,
) -> Floats:
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        given: Floats = compute_class_weight(dict(class_weight), classes=classes, y=labels)
        if not (np.isfinite(given) & (given >= 0)).all():
            raise ValueError(f"Each class_weight must be finite and not negative: {class_weight}.")
        return given
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}.")
    totals = np.bincount(codes, weights)
    even = totals.sum() / np.count_nonzero(totals)
    balanced: Floats = even / np.where(totals > 0, totals, np.inf)
    return balanced
