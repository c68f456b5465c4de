"""What a Python caller gives an automatic fit, checked and passed to the intake."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.model import read_training
from kinlearn.backends import backend_for
from kinlearn.data.arrays import Floats, Input, Labels, from_tensor
from kinlearn.data.checks import (
    check_choice,
    check_integer,
    check_number,
    check_one_kind,
    check_row_order,
    check_weights,
)
from kinlearn.data.forms import dense_width
from kinlearn.data.gaps import holds_placeholders
from kinlearn.data.inputs import has_gaps, holds_strings
from kinlearn.data.targets import encode_classes
from kinlearn.kernels.names import as_kernel
from kinlearn.tables.columns.target import Classes, Quantity
from kinlearn.tables.given_target import read_target
from kinlearn.tables.notes import Notes
from kinlearn.tables.order import find_time, read_times
from kinlearn.tables.readers.frames import as_column, date_index, is_table
from kinlearn.tables.table import Table
from kinlearn.tables.table_encoder import read_training_table
from kinlearn.tuning.folds import is_count


def check_options(options: Any) -> None:
    """Check these first, or their errors would be reported as families that do not suit."""
    check_choice("scale", options.scale, (True, False))
    check_choice("compact", options.compact, (True, False))
    check_choice("refit", options.refit, (True, False))
    backend_for(options.n_jobs, options.device)
    if is_classifier(options):
        check_choice("multi_class", options.multi_class, ("ovo", "ovr"))
        check_threshold(options.threshold)
    else:
        check_choice("log", options.log, ("auto", True, False))
    if options.C is not None:
        check_number("C", options.C, above=0)
    if options.gamma is not None:
        check_number("gamma", options.gamma, above=0)
    if options.n_neighbors is not None:
        check_integer("n_neighbors", options.n_neighbors, at_least=1)
    if options.kernel is not None and as_kernel(options.kernel).takes == "matrix":
        raise ValueError("The kernel cannot be precomputed: the search needs the rows.")


def check_threshold(threshold: float | None, n_classes: int = 2) -> None:
    if threshold is not None:
        check_number("threshold", threshold, at_least=0, at_most=1)
        if n_classes != 2:
            raise ValueError(f"A threshold needs two classes, and there are {n_classes or 'none'}.")


def read_arguments(
    auto: Any, X: Input, y: Input, groups: Input, weights: Input, time: Input, notes: Notes
) -> tuple[Dataset, Any]:
    """Return the dataset, and `cv` in terms of its rows. The columns are recorded on `auto`."""
    X = from_tensor(X)
    check_row_order(X, groups=groups, sample_weight=weights, time=time)
    if is_table(X) or has_gaps(X):
        rows = read_training_table(auto, X)
    elif holds_strings(X) and auto.kernel is None:
        rows = read_training_table(auto, X, kinds={"column 1": "text"})
    else:
        rows = read_training(auto, X)
        if dense_width(rows) and holds_placeholders(rows):
            rows = read_training_table(auto, X)
    n_rows = len(rows) if isinstance(rows, Table) else rows.shape[0]
    counts = check_weights(weights, n_rows)
    y, target = _read_target(auto, X, y, counts)
    groups, times = _read_groups(groups, y), _read_time(X, rows, time, auto.cv, notes)
    check_consistent_length(y, times and times[1])
    given = None if (counts == 1).all() else counts
    dataset = Dataset.of(rows, y, target, notes, groups=groups, weights=given, time=times)
    if is_count(auto.cv):
        return dataset, auto.cv
    places = np.full(n_rows, -1)
    places[dataset.positions] = np.arange(len(dataset))
    # A splitter counts the rows as they were given. A lazy frame has no length to count.
    splits = check_cv(auto.cv).split(X if getattr(X, "shape", None) else y, y, groups)
    return dataset, [[part[part >= 0] for part in (places[a], places[b])] for a, b in splits]


def read_truth(
    X: Input, y: Input, predicted: Labels, target: Classes | Quantity, classes: Labels | None
) -> tuple[Labels, Labels]:
    """Return predictions and targets that can be compared, however the targets are spelt."""
    truth = read_target(X, y, len(predicted), classifying=classes is not None)
    if classes is None or not isinstance(target, Classes):
        return predicted, truth
    known = {label: place for place, label in enumerate(classes.tolist())}
    places = np.array([known.get(label, -1) for label in truth.tolist()])
    if (unknown := places < 0).any():
        places[unknown] = target.encode(as_column("y", truth[unknown]), Notes())
    return np.searchsorted(classes, predicted), places


def _read_target(
    auto: Any, X: Input, y: Input, weights: Floats
) -> tuple[Labels, Classes | Quantity]:
    name = name if isinstance(name := getattr(y, "name", ""), str) else ""
    y = read_target(X, y, len(weights), classifying=is_classifier(auto))
    if is_classifier(auto):
        labels = encode_classes(y, weights, auto.class_weight)
        classes = labels.classes[np.unique(labels.codes[weights > 0])]
        return labels.classes[labels.codes], Classes(name, list(map(str, classes)))
    if (span := np.ptp(y)) and not 1e-150 < span < 1e150:
        raise ValueError(f"y spans {span:g}, whose square float64 cannot hold. Change its unit.")
    return y, Quantity(name, "")


def _read_groups(groups: Input, y: Labels) -> Labels | None:
    if groups is None:
        return None
    if isinstance(groups, str):
        raise ValueError(f"groups takes a value for each row, such as X[{groups!r}], not a name.")
    column: Labels = column_or_1d(from_tensor(groups))
    check_consistent_length(y, column)
    check_one_kind("groups", column)
    return column


def _read_time(
    X: Input, rows: Input, time: Input, cv: Any, notes: Notes
) -> tuple[str, Floats] | None:
    """Return the name of what orders the rows, and its values."""
    if time is not None and not isinstance(time, str):
        times = read_times(as_column("time", time))
        # Given as `X["year"]`, it is still the column along which a forecast goes on.
        is_column = isinstance(rows, Table) and getattr(time, "name", None) in rows.columns
        if is_column and np.array_equal(read_times(rows.column(time.name)), times, equal_nan=True):
            return time.name, times
        return "time", times
    if time is None or (time == "auto" and not (is_count(cv) and isinstance(rows, Table))):
        return None
    if not isinstance(rows, Table):
        raise ValueError(f"time names a column, {time!r}, but X has no named columns.")
    return find_time(rows, None if time == "auto" else time, notes, date_index(X))
