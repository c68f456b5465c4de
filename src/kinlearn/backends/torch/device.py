"""One PyTorch device: every transfer to and from it, its memory, and its precision."""

import re
import threading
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

# The number that "cuda" stands for, once it has been used.
_chosen_gpu: list[int] = []

# A chunk's values and their temporaries take at most this share of the free memory.
_CHUNK_SHARE, _BYTES_PER_VALUE = 0.25, 32
_MOST_VALUES = {"cpu": 2**19, "cuda": 2**27, "mps": 2**24}
_UPLOADED_AT_ONCE = 2**21
# Only CUDA's own allocator has an exception for a lack of memory. The others say so in these words.
_LACK_OF_MEMORY = re.compile("out of memory|allocate memory|ALLOC_FAILED|Invalid buffer size")
# The most by which a matrix product may move each operand, by PyTorch's name for its precision.
_OPERAND_ERRORS = {"none": 0.0, "ieee": 0.0, "tf32": 2.0**-10}
_BFLOAT16_ERROR = 2.0**-7


@dataclass(frozen=True)
class Device:
    name: torch.device

    @classmethod
    def named(cls, name: str, *, fitting: bool) -> "Device":
        """Return the device of a plain name, with its number if it is one of CUDA's."""
        if name != "cuda":
            return cls(torch.device(name.removeprefix("torch:")))
        # Each thread has a current GPU of its own, so only a fit in the main thread changes this.
        if not _chosen_gpu or (fitting and threading.current_thread() is threading.main_thread()):
            _chosen_gpu[:] = [torch.cuda.current_device()]
        return cls(torch.device("cuda", _chosen_gpu[0]))

    @property
    def has_float64(self) -> bool:
        return self.name.type != "mps"

    def put(self, values: NDArray[Any]) -> Tensor:
        """Return a copy on the device."""
        traffic.update(uploads=1, uploaded_bytes=values.nbytes)
        with self.working():
            return torch.tensor(np.ascontiguousarray(values), device=self.name)

    def get(self, values: Tensor) -> NDArray[Any]:
        traffic.update(downloads=1, downloaded_bytes=values.nbytes)
        with self.working():
            return values.contiguous().cpu().numpy()

    def put_rows(self, X: Data, dtype: type) -> Tensor:
        """Upload a few rows at a time, so that the host needs no whole copy of them."""
        rows = self.blank_rows(X.shape, dtype)
        for run in self.runs(*X.shape):
            rows[run] = self.put(np.asarray(X[run], dtype))
        return rows

    def runs(self, n_rows: int, width: int) -> list[slice]:
        """Cut rows into runs that the host and the device both have room to copy."""
        step = max(1, min(_UPLOADED_AT_ONCE, self.chunk_values()) // max(width, 1))
        return [slice(top, top + step) for top in range(0, max(n_rows, 1), step)]

    def blank_rows(self, shape: tuple[int, int], dtype: type) -> Tensor:
        """Return zeros, or refuse them with their size if they cannot fit."""
        (n_rows, width), kind = shape, np.dtype(dtype)
        self.require(n_rows * width * kind.itemsize, f"{n_rows:,} x {width:,} values")
        return self.zeros(shape, kind.name)

    def zeros(self, shape: tuple[int, ...], dtype: str = "float64") -> Tensor:
        with self.working():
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
        """Return how many kernel values, and entries of copied rows, to hold at a time."""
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
        except RuntimeError as error:
            if isinstance(error, torch.OutOfMemoryError) or _LACK_OF_MEMORY.search(str(error)):
                raise MemoryError(f"{self.name} has too little memory: {error}") from None
            raise


def products(a: Tensor, b: Tensor) -> Tensor:
    """Return a·b for every two rows. It is the only step whose precision a setting can lower."""
    return a @ b.mT
