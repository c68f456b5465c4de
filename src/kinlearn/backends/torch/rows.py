"""Rows on a device, with the way to compare them: the counterparts of the native kinds of row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from kinlearn.backends.torch import device

# Which rows: a run of them, or their numbers.
Ids: TypeAlias = slice | Tensor


def _share(a: Tensor, b: Tensor, top: Tensor) -> Tensor:
    """Return top / (a + b), where a bin that is empty in both rows gives 0."""
    return top / (a + b).clamp(min=torch.finfo(a.dtype).tiny)


# What each feature adds to a measure.
_TERMS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "dot": torch.mul,
    "squared_euclidean": lambda a, b: (a - b).square_(),
    "manhattan": lambda a, b: (a - b).abs_(),
    "chi_square": lambda a, b: (a - b) * _share(a, b, a - b),
    "harmonic": lambda a, b: a.minimum(b) * _share(a, b, a.maximum(b)),
    "intersection": torch.minimum,
}
MEASURES = frozenset(_TERMS)


class DeviceRows(ABC):
    dtype: str
    # The temporary numbers that one value takes.
    weight: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def block(self, ids: Ids, other: Any, columns: Ids) -> Tensor:
        """Return a new matrix of some of these rows against some of a like set."""

    @abstractmethod
    def diagonal(self, ids: Ids) -> Tensor:
        """Return the value of each row against itself."""


@dataclass(frozen=True)
class Measured(DeviceRows):
    """A measure of (values - centre). Float32 values may be widened as they are read."""

    values: Tensor
    measure: str
    dtype: str
    centre: Tensor | None = None

    @property
    def weight(self) -> int:  # type: ignore[override]
        return 1 if self.measure == "dot" else 1 + self.values.shape[1]

    def __len__(self) -> int:
        return len(self.values)

    def block(self, ids: Ids, other: "Measured", columns: Ids) -> Tensor:
        a, b = self._read(ids), other._read(columns)
        if self.measure == "dot":
            return device.products(a, b)
        return _TERMS[self.measure](a[:, None], b[None]).sum(dim=2)

    def diagonal(self, ids: Ids) -> Tensor:
        rows = self._read(ids)
        return _TERMS[self.measure](rows, rows).sum(dim=1)

    def _read(self, ids: Ids) -> Tensor:
        rows = self.values[ids].to(getattr(torch, self.dtype))
        return rows if self.centre is None else rows - self.centre


class _Derived(DeviceRows):
    def __init__(self, inner: DeviceRows) -> None:
        self.inner, self.dtype, self.weight = inner, inner.dtype, inner.weight

    def __len__(self) -> int:
        return len(self.inner)


class SquaredDistances(_Derived):
    """norms[a] + norms[b] - 2 inner(a, b), or 0 where that is negative."""

    def __init__(self, inner: DeviceRows, norms: Tensor) -> None:
        super().__init__(inner)
        self.norms = norms

    def block(self, ids: Ids, other: "SquaredDistances", columns: Ids) -> Tensor:
        both = self.norms[ids][:, None] + other.norms[columns]
        return both.sub_(self.inner.block(ids, other.inner, columns), alpha=2).clamp_(min=0)

    def diagonal(self, ids: Ids) -> Tensor:
        return torch.zeros_like(self.norms[ids])


class ProfiledRows(_Derived):
    def __init__(
        self, inner: DeviceRows, profile: str, scale: float, shift: float, degree: int
    ) -> None:
        super().__init__(inner)
        self._profile, self._scale, self._shift, self._degree = profile, scale, shift, degree

    def block(self, ids: Ids, other: "ProfiledRows", columns: Ids) -> Tensor:
        return self._applied(self.inner.block(ids, other.inner, columns))

    def diagonal(self, ids: Ids) -> Tensor:
        return self._applied(self.inner.diagonal(ids))

    def _applied(self, values: Tensor) -> Tensor:
        if self._profile == "root":
            return values.pow_(self._scale)
        values = (
            values.mul_(self._scale).add_(self._shift) if self._shift else values.mul_(self._scale)
        )
        if self._profile == "exp":
            # Only a distance that has overflowed gives NaN.
            return values.exp_().nan_to_num_(nan=0.0, posinf=torch.inf)
        return values.tanh_() if self._profile == "tanh" else _power(values, self._degree)


class CombinedRows(_Derived):
    def __init__(self, left: DeviceRows, right: DeviceRows, combination: str) -> None:
        super().__init__(left)
        self.right, self.weight = right, left.weight + right.weight
        self._combine: Any = Tensor.add_ if combination == "sum" else Tensor.mul_

    def block(self, ids: Ids, other: "CombinedRows", columns: Ids) -> Tensor:
        values: Tensor = self.inner.block(ids, other.inner, columns)
        self._combine(values, self.right.block(ids, other.right, columns))
        return values

    def diagonal(self, ids: Ids) -> Tensor:
        values: Tensor = self._combine(self.inner.diagonal(ids), self.right.diagonal(ids))
        return values


def _power(base: Tensor, degree: int) -> Tensor:
    """Multiply out, since a library's `pow` may round more often than the bounds allow."""
    if degree < 2:
        return base if degree else torch.ones_like(base)
    result = _power(base * base, degree // 2)
    return result.mul_(base) if degree % 2 else result
