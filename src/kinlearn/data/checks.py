"""Checks on parameters and weights. Each raises a ValueError that names the cause."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_array

from kinlearn.data.arrays import Floats, Input, Labels, from_tensor


class DataWarning(UserWarning):
    """Some data may not be what it seems: an unreadable cell, an unseen category, a wild value."""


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
