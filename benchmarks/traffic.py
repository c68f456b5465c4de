"""Counts a PyTorch fit's rounds, transfers and waits. It needs no GPU."""

from collections import Counter
from collections.abc import Callable
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kinlearn.backends.torch.device import traffic
from kinlearn.backends.torch.gram import TorchOperator

# Besides a download, these make the host wait for the device, since it needs a value or a shape.
WAITING = ("_local_scalar_dense", "nonzero", "masked_select", "is_nonzero")


class Waits(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        is_masked = name == "index" and any(
            i is not None and i.dtype == torch.bool for i in args[1]
        )
        traffic["waits"] += name in WAITING or is_masked
        return function(*args, **kwargs or {})


def _marks(fit: Callable[[], object]) -> list[Counter]:
    """Return the counts before the fit, at each call of the pair loop, and after the fit."""
    marks, update = [Counter(traffic)], TorchOperator.update_pairs

    def marking(*arguments):
        marks.append(Counter(traffic))
        return update(*arguments)

    with Waits(), patch.object(TorchOperator, "update_pairs", marking):
        fit()
    return [*marks, Counter(traffic)]


def traffic_of(fit: Callable[[], object]) -> dict[str, int]:
    """Return the figures of a whole fit. A round is one call of the pair loop, on a whole batch."""
    first, *rounds, last = _marks(fit)
    moved = last - first
    return {
        "Rounds": len(rounds),
        "Synchronisations": moved["downloads"] + moved["waits"],
        "Bytes downloaded": moved["downloaded_bytes"],
    }


def traffic_by_round(fit: Callable[[], object]) -> list[dict[str, int]]:
    """Return the figures from each call of the pair loop to the next."""
    marks = _marks(fit)[1:-1]
    return [
        {
            "Transfers": moved["uploads"] + moved["downloads"],
            "Synchronisations": moved["downloads"] + moved["waits"],
            "Bytes moved": moved["uploaded_bytes"] + moved["downloaded_bytes"],
        }
        for moved in map(Counter.__sub__, marks[1:], marks)
    ]
