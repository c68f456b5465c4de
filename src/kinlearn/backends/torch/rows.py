"""Rows on a device, with the way to compare them: the counterparts of the native kinds of row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from kinlearn.backends.torch import device

# Which rows: a run of them, or their numbers. A matrix of numbers gives a stack of blocks.
Ids: TypeAlias = slice | Tensor

# A small block takes several columns at once, up to this many terms, to save calls.
_TERMS_AT_ONCE = 2**16


def _share(a: Tensor, b: Tensor, top: Tensor) -> Tensor:
    """Return top / (a + b), where a bin that is empty in both rows gives 0."""
    return top / (a + b).clamp(min=torch.finfo(a.dtype).tiny)


# What each feature adds to a measure that PyTorch has no function for.
_TERMS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "chi_square": lambda a, b: (gap := a - b) * _share(a, b, gap),
    "harmonic": lambda a, b: a.minimum(b) * _share(a, b, a.maximum(b)),
    "intersection": lambda a, b: a.minimum(b),
}
MEASURES = frozenset({"dot", "squared_euclidean", "manhattan", *_TERMS})


def _measured(measure: str, a: Tensor, b: Tensor) -> Tensor:
    if measure == "dot":
        return device.products(a, b)
    if measure == "manhattan":
        return torch.cdist(a, b, p=1)
    if measure == "squared_euclidean":
        return torch.cdist(a, b, compute_mode="donot_use_mm_for_euclid_dist").square_()
    out = a.new_zeros((*a.shape[:-1], b.shape[-2]))
    step = 1 + _TERMS_AT_ONCE // (1 + out.numel())
    for first in range(0, a.shape[-1], step):
        own = slice(first, first + step)
        out += _TERMS[measure](a[..., :, None, own], b[..., None, :, own]).sum(dim=-1)
    return out


class DeviceRows(ABC):
    dtype: str
    # The numbers that are copied for each row of a block.
    width: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def block(self, ids: Ids, other: Any, columns: Ids) -> Tensor:
        """Return a new matrix of some of these rows against some of a like set."""


@dataclass(frozen=True)
class Measured(DeviceRows):
    """A measure of (values - centre). Float32 values may be widened as they are read."""

    values: Tensor
    measure: str
    dtype: str
    centre: Tensor | None = None

    @property
    def width(self) -> int:  # type: ignore[override]
        return self.values.shape[1]

    def __len__(self) -> int:
        return len(self.values)

    def block(self, ids: Ids, other: "Measured", columns: Ids) -> Tensor:
        return _measured(self.measure, self.read(ids), other.read(columns))

    def read(self, ids: Ids) -> Tensor:
        rows = self.values[ids].to(getattr(torch, self.dtype))
        return rows if self.centre is None else rows - self.centre


class _Derived(DeviceRows):
    def __init__(self, inner: DeviceRows) -> None:
        self.inner, self.dtype, self.width = inner, inner.dtype, inner.width

    def __len__(self) -> int:
        return len(self.inner)


class SquaredDistances(_Derived):
    """norms[a] + norms[b] - 2 inner(a, b), or 0 where that is negative."""

    def __init__(self, inner: DeviceRows, norms: Tensor) -> None:
        super().__init__(inner)
        self.norms = norms

    def block(self, ids: Ids, other: "SquaredDistances", columns: Ids) -> Tensor:
        both = self.norms[ids].unsqueeze(-1) + other.norms[columns].unsqueeze(-2)
        return both.sub_(self.inner.block(ids, other.inner, columns), alpha=2).clamp_(min=0)


class GuardedDistances(SquaredDistances):
    """The expanded square cancels where both rows are far from the centre, so those are subtracted.

    `is_far` is None if no row is.
    """

    inner: Measured

    def __init__(self, inner: Measured, norms: Tensor, is_far: Tensor | None) -> None:
        super().__init__(inner, norms)
        self.is_far = is_far

    def block(self, ids: Ids, other: Any, columns: Ids) -> Tensor:
        values = super().block(ids, other, columns)
        if self.is_far is None or other.is_far is None:
            return values
        (down, a), (across, b) = self._far_rows(ids), other._far_rows(columns)
        if len(down) and len(across):
            values[..., down[:, None], across] = _measured("squared_euclidean", a, b)
        return values

    def _far_rows(self, ids: Ids) -> tuple[Tensor, Tensor]:
        """Return the places at which any block of the stack has a far row, and the rows there."""
        assert self.is_far is not None
        flags = self.is_far[ids]
        places = flags.reshape(-1, flags.shape[-1]).any(dim=0).nonzero()[:, 0]
        return places, self.inner.values[ids][..., places, :].double()


class ProfiledRows(_Derived):
    def __init__(
        self, inner: DeviceRows, profile: str, scale: float, shift: float, degree: int
    ) -> None:
        super().__init__(inner)
        self._profile, self._scale, self._shift, self._degree = profile, scale, shift, degree

    def block(self, ids: Ids, other: "ProfiledRows", columns: Ids) -> Tensor:
        return self._applied(self.inner.block(ids, other.inner, columns))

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
        self.right, self._is_sum = right, combination == "sum"

    def block(self, ids: Ids, other: "CombinedRows", columns: Ids) -> Tensor:
        left = self.inner.block(ids, other.inner, columns)
        right = self.right.block(ids, other.right, columns)
        return left.add_(right) if self._is_sum else left.mul_(right)


def _power(base: Tensor, degree: int) -> Tensor:
    """Multiply out, since a library's `pow` may round more often than the bounds allow."""
    if degree < 2:
        return base if degree else torch.ones_like(base)
    result = _power(base * base, degree // 2)
    return result.mul_(base) if degree % 2 else result
