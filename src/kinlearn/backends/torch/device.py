"""One PyTorch device: every transfer to and from it, its memory, and its precision."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kinlearn.data.arrays import Data
from kinlearn.resources import machine_memory

# The transfers so far, and their bytes. A download also waits for the device.
traffic: Counter[str] = Counter()

# A chunk's values and their temporaries take at most this share of the free memory.
_CHUNK_SHARE, _BYTES_PER_VALUE = 0.25, 32
_MOST_VALUES = {"cpu": 2**19, "cuda": 2**27, "mps": 2**24}
_UPLOADED_AT_ONCE = 2**22
# The most by which a matrix product may move each operand, by PyTorch's name for its precision.
_OPERAND_ERRORS = {"none": 0.0, "ieee": 0.0, "tf32": 2.0**-10}
_BFLOAT16_ERROR = 2.0**-7


@dataclass(frozen=True)
class Device:
    name: torch.device

    def put(self, values: NDArray[Any]) -> Tensor:
        """Return a copy on the device."""
        traffic.update(uploads=1, uploaded_bytes=values.nbytes)
        return torch.tensor(np.ascontiguousarray(values), device=self.name)

    def get(self, values: Tensor) -> NDArray[Any]:
        traffic.update(downloads=1, downloaded_bytes=values.nbytes)
        return values.contiguous().cpu().numpy()

    def put_rows(self, X: Data, dtype: type) -> Tensor:
        """Upload a few rows at a time, so that the host needs no whole copy of them."""
        (n_rows, width), rows = X.shape, self.blank_rows(X.shape, dtype)
        step = 1 + _UPLOADED_AT_ONCE // (1 + width)
        for top in range(0, n_rows, step):
            rows[top : top + step] = self.put(np.asarray(X[top : top + step], dtype))
        return rows

    def blank_rows(self, shape: tuple[int, int], dtype: type) -> Tensor:
        """Return zeros, or refuse them with their size if they cannot fit."""
        (n_rows, width), kind = shape, np.dtype(dtype)
        self.require(n_rows * width * kind.itemsize, f"{n_rows:,} x {width:,} values")
        return self.zeros(shape, kind.name)

    def zeros(self, shape: tuple[int, ...], dtype: str = "float64") -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, dtype), device=self.name)

    def free_bytes(self) -> int:
        if self.name.type == "cuda":
            kept = torch.cuda.memory_reserved(self.name) - torch.cuda.memory_allocated(self.name)
            return torch.cuda.mem_get_info(self.name)[0] + kept
        if self.name.type == "mps":
            return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return machine_memory()

    def require(self, n_bytes: float, what: str) -> None:
        if n_bytes > (free := self.free_bytes()):
            raise MemoryError(
                f"{what} would need {n_bytes / 1e9:,.3g} GB on {self.name}, "
                f"which has {free / 1e9:,.3g} GB free."
            )

    def chunk_values(self) -> int:
        """Return how many kernel values to compute at a time."""
        fitting = int(_CHUNK_SHARE * self.free_bytes() / _BYTES_PER_VALUE)
        return max(1, min(fitting, _MOST_VALUES[self.name.type]))

    def operand_error(self) -> float:
        """Return how far the process's settings let a float32 product round its operands."""
        settings: Any = {"cuda": torch.backends.cuda, "cpu": torch.backends.mkldnn}.get(
            self.name.type
        )
        precision = settings.matmul.fp32_precision if settings else "ieee"
        return _OPERAND_ERRORS.get(precision, _BFLOAT16_ERROR)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Set aside the caller's automatic casting, and tell of a lack of memory as Python does."""
        try:
            with torch.autocast(self.name.type, enabled=False):
                yield
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None


def products(a: Tensor, b: Tensor) -> Tensor:
    """Return a·b for every two rows. It is the only step whose precision a setting can lower."""
    return a @ b.T
