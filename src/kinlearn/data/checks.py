"""Checks on parameters and weights. Each raises a ValueError that names the cause."""

import math
import warnings
from collections.abc import Collection
from inspect import currentframe
from itertools import takewhile
from numbers import Integral, Real
from traceback import walk_stack

import numpy as np
from sklearn.utils import check_array

from kinlearn.data.arrays import Floats, Input, Labels, from_tensor


class DataWarning(UserWarning):
    """Some data may not be what it seems: an unreadable cell, an unseen category, a wild value."""


def warn_of_data(text: str) -> None:
    """Raise a `DataWarning` that points at the line that called kinlearn, however deep this is."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    depth = sum(
        1 for _ in takewhile(lambda name: name.startswith(("kinlearn.", "sklearn.")), modules)
    )
    warnings.warn(text, DataWarning, stacklevel=depth + 1)


def check_row_order(X: Input, **beside: Input) -> None:
    """Warn of each pandas object beside `X` whose index has the labels of `X` in another order.

    They are not realigned, since one of the two may have been given new labels after a shuffle.
    """
    own = getattr(X, "index", None)
    for name, values in beside.items():
        other = getattr(values, "index", None)
        if not (hasattr(own, "isin") and hasattr(other, "isin")) or own.equals(other):  # type: ignore[union-attr]
            continue
        if len(own) == len(other) and set(own) == set(other):  # type: ignore[arg-type]
            warn_of_data(
                f"The index of {name} has the labels of the index of X in another order, and rows "
                f"are paired by position. To pair them by label, pass {name}.loc[X.index]."
            )


def check_number(
    name: str,
    value: object,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    at_most: float = math.inf,
) -> float:
    """Return `value` if it is a finite number in the range."""
    if isinstance(value, Real):
        number = float(value)
        if math.isfinite(number) and number > above and at_least <= number <= at_most:
            return number
    limits = {"above": above, "at least": at_least, "at most": at_most}
    stated = " and".join(f" {text} {at:g}" for text, at in limits.items() if math.isfinite(at))
    raise ValueError(f"{name} must be a finite number{stated}, not {value!r}.")


def check_integer(name: str, value: object, *, at_least: int) -> int:
    """Return `value` if it is a whole number in the range."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least:
        return int(value)
    raise ValueError(f"{name} must be a whole number, at least {at_least}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Check that `value` is one of the choices."""
    if np.ndim(np.asarray(value, dtype=object)) or value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_one_kind(name: str, values: Labels) -> None:
    """Check that the values can be sorted: all are numbers, or all are of one other type."""
    if values.dtype != object:
        return
    types = set(map(type, values))
    kinds = {next((k for k in (str, Real) if issubclass(own, k)), own) for own in types}
    if len(kinds) > 1 or type(None) in kinds:
        raise ValueError(f"{name} mixes values of different types, or has missing ones.")


def check_weights(sample_weight: Input, n_rows: int) -> Floats:
    """Return one non-negative weight for each row; `None` stands for ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights: Floats = check_array(
        from_tensor(sample_weight), ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if (weights < 0).any():
        raise ValueError("Negative values in sample_weight: a weight must be zero or more.")
    if not weights.any():
        raise ValueError("Every sample weight is zero: at least one must be positive.")
    return weights
