"""The PyTorch back end."""

from dataclasses import dataclass

import torch

from kinlearn.backends.cpu.backend import CpuBackend
from kinlearn.backends.cpu.search import SearchTerms
from kinlearn.backends.protocol import Gauge, Gram, Resident, Searcher
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.encoding import require_supported
from kinlearn.backends.torch.gram import TorchGram
from kinlearn.backends.torch.resident import TorchResident
from kinlearn.backends.torch.search import TorchSearcher
from kinlearn.data.arrays import Indices
from kinlearn.formulas import Formula


def absence(name: str) -> str | None:
    """Say why this machine lacks a device, if it does."""
    if name == "mps" and not torch.backends.mps.is_available():
        return "it needs a Mac with Apple silicon, and PyTorch's build for it."
    if name.startswith("cuda") and not torch.cuda.is_available():
        return "it needs an NVIDIA GPU, its driver, and a build of PyTorch with CUDA."
    if name.startswith("cuda:") and int(name[5:]) >= (count := torch.cuda.device_count()):
        return f"PyTorch finds {count} GPUs, numbered from 0."
    return None


@dataclass(frozen=True)
class TorchBackend:
    """On a device that has no float64, whatever needs that goes to the native core."""

    device: Device
    threads: int

    workers = 1

    def hold(self, reference: Formula) -> Resident:
        require_supported(reference)
        if not self.device.has_float64:
            return CpuBackend(self.threads).hold(reference)
        return TorchResident(reference, self.device)

    def gram(
        self, rows: Formula, cache_bytes: float, group_of: Indices | None = None, passes: int = 1
    ) -> Gram:
        require_supported(rows)
        native = CpuBackend(self.threads)
        gram = TorchGram(rows, self.device, native.gram(rows, cache_bytes), cache_bytes)
        if self.device.has_float64 or gram.approximate is not None:
            return gram
        return native.gram(rows, cache_bytes, group_of, passes)

    def searcher(self, keys: Formula, gauge: Gauge, counts: Indices, algorithm: str) -> Searcher:
        return TorchSearcher(keys, SearchTerms(gauge, counts, self.threads), self.device)
