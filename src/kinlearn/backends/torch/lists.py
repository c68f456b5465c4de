"""The dual solver's passes over its variables, where those are tensors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kinlearn.backends.lists import Lists
from kinlearn.backends.torch.device import Device
from kinlearn.data.arrays import Floats, Indices

_REDUCTIONS = {"add": "sum", "maximum": "amax", "minimum": "amin"}


@dataclass(frozen=True)
class DeviceLists(Lists):
    """`ids` is a tensor, and `offsets` stays on the host. `Any` stands for a tensor here."""

    ids: Any
    device: Device

    def put(self, values: NDArray[Any]) -> Any:
        return self.device.put(values)

    def get(self, values: Any) -> NDArray[Any]:
        return self.device.get(values)

    def zeros(self, dtype: str = "float64") -> Any:
        return self.device.zeros((len(self.ids),), dtype)

    def places(self, flags: Any) -> Any:
        return flags.nonzero()[:, 0]

    def take(self, places: Any) -> Self:
        offsets = np.array([0, len(places)])
        if len(self) > 1:
            offsets = self.get(torch.searchsorted(places.contiguous(), self.put(self.offsets)))
        return replace(self, offsets=offsets, ids=self.ids[places])

    def spread(self, values: NDArray[Any]) -> Any:
        return values.item() if len(self) == 1 else self.put(values)[self._owners]

    def count(self, flags: Any) -> Indices:
        return self.reduce(np.add, flags.long(), 0)

    def reduce(self, operation: np.ufunc, values: Any, empty: float) -> NDArray[Any]:
        return self.get(self._reduced(_REDUCTIONS[operation.__name__], values, empty))

    def slopes(
        self, score: Any, coef: Any, lower: Any, upper: Any, epsilon: float
    ) -> tuple[Any, Any, Floats, Floats]:
        above, below = score - epsilon, score + epsilon
        rise = above.where(coef >= 0, below).where(coef < upper, -np.inf)
        fall = above.where(coef > 0, below).where(coef > lower, np.inf)
        ends = self._reduced("amax", rise, -np.inf), self._reduced("amin", fall, np.inf)
        top, bottom = self.get(torch.stack(ends))
        return rise, fall, top, bottom

    def mark_extremes(
        self, values: Any, sign: int, limits: Floats, quotas: Indices, marked: Any
    ) -> None:
        keys = sign * values
        keys = keys.where((keys > self.spread(sign * limits)) & ~marked, -np.inf)
        if len(self) == 1:
            best = keys.topk(int(np.clip(quotas[0], 0, len(keys))), sorted=False)
            marked[best.indices] |= best.values > -np.inf
            return
        # Two sorts rank every list at once.
        order = keys.argsort(descending=True, stable=True)
        order = order[self._owners[order].argsort(stable=True)]
        places = torch.arange(len(keys), device=self.device.name)
        is_within = places < self.spread(self.offsets[:-1] + quotas)
        marked[order] |= is_within & (keys[order] > -np.inf)

    @cached_property
    def _owners(self) -> Tensor:
        """The list that each entry is in."""
        return torch.repeat_interleave(self.put(self.sizes), output_size=len(self.ids))

    def _reduced(self, name: str, values: Tensor, empty: float) -> Tensor:
        if len(self) == 1 and len(values):
            whole: Tensor = getattr(values, name)()
            return whole[None]
        return values.new_full((len(self),), empty).scatter_reduce_(0, self._owners, values, name)
