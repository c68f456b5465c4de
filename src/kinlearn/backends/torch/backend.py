"""The PyTorch back end."""

from dataclasses import dataclass

import torch

from kinlearn.backends.cpu.search import SearchTerms
from kinlearn.backends.protocol import Gauge, Gram, Resident, Searcher
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.gram import TorchGram
from kinlearn.backends.torch.resident import TorchResident
from kinlearn.backends.torch.search import TorchSearcher
from kinlearn.data.arrays import Indices
from kinlearn.kernels.formulas import Formula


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
    """`wide` does the work in float64. It is `device` itself, unless that has no float64."""

    device: Device
    wide: Device
    threads: int

    workers = 1

    @classmethod
    def on(cls, name: str, threads: int) -> "TorchBackend":
        device = Device(torch.device(name.removeprefix("torch:")))
        return cls(device, Device(torch.device("cpu")) if name == "mps" else device, threads)

    def hold(self, reference: Formula) -> Resident:
        return TorchResident(reference, self.wide)

    def gram(
        self, rows: Formula, cache_bytes: float, group_of: Indices | None = None, passes: int = 1
    ) -> Gram:
        return TorchGram(rows, self.device, self.wide, self.threads)

    def searcher(self, keys: Formula, gauge: Gauge, counts: Indices, algorithm: str) -> Searcher:
        return TorchSearcher(keys, SearchTerms(gauge, counts, self.threads), self.device)
