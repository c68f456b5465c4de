"""Where, and in what precision, formulas are computed."""

import re
from importlib.util import find_spec

from kinlearn.backends.cpu.backend import CpuBackend
from kinlearn.backends.protocol import Backend
from kinlearn.resources import thread_count

__all__ = ["Backend", "MissingDevice", "backend_for", "device_name", "predicting_backend"]


class MissingDevice(ValueError):
    """PyTorch, or the GPU that was asked for, is not on this machine."""


def device_name(device: object) -> str:
    """Check a name or a `torch.device`, and return its plain name."""
    name = re.sub(r"^(cpu|mps):0$", r"\1", str(device))
    if not re.fullmatch(r"(torch:)?cpu|mps|cuda(:[0-9]{1,3})?", name):
        raise ValueError(
            f"device must be 'cpu', 'cuda', 'cuda:N', 'mps' or 'torch:cpu', not {device!r}."
        )
    return name


def backend_for(n_jobs: int | None, device: str = "cpu", *, fitting: bool = True) -> Backend:
    """Return the back end that an estimator's parameters ask for."""
    threads, name = thread_count(n_jobs), device_name(device)
    if name == "cpu":
        return CpuBackend(threads)
    if not find_spec("torch"):
        raise MissingDevice(f"device={name!r} needs PyTorch: pip install torch")
    from kinlearn.backends.torch.backend import TorchBackend, absence
    from kinlearn.backends.torch.device import Device

    if reason := absence(name):
        raise MissingDevice(f"device={name!r} is not available: {reason}")
    return TorchBackend(Device.named(name, fitting=fitting), threads)


def predicting_backend(n_jobs: int | None, device: str) -> Backend:
    """A fitted model gives the same answers anywhere, so without its device it takes the CPU."""
    try:
        return backend_for(n_jobs, device, fitting=False)
    except MissingDevice:
        return backend_for(n_jobs)
