"""State that an estimator derives from its fitted arrays, such as a tree or encoded rows."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_derived: WeakKeyDictionary[object, dict[object, tuple[object, Any]]] = WeakKeyDictionary()


class NotKept(ValueError, AttributeError):
    """An older model file lacks something. As an `AttributeError`, it lets `hasattr` say so."""


class derived(Generic[T]):
    """Like `functools.cached_property`, but the value is kept outside the estimator.

    So it is never pickled, copied or saved, and predicting leaves `vars(estimator)` as it was.
    It may hold a back end, so it is made again if `n_jobs` or `device` changes.
    The value must not refer back to the estimator, or neither would ever be freed.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, estimator: object, owner: type | None = None) -> T:
        if estimator is None:
            return self  # type: ignore[return-value]
        values = _derived.setdefault(estimator, {})
        where = getattr(estimator, "n_jobs", None), getattr(estimator, "device", None)
        if self not in values or values[self][0] != where:
            values[self] = where, self._compute(estimator)
        value: T = values[self][1]
        return value


def forget_derived(estimator: object) -> None:
    """Drop what was derived from an earlier fit."""
    _derived.pop(estimator, None)


def forget_fit(estimator: object) -> None:
    """Drop all of an earlier fit, so that a new one that fails leaves no half of a model."""
    forget_derived(estimator)
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
