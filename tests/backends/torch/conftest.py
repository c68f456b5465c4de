"""`make test-torch` runs these tests on `KINLEARN_TEST_DEVICE`, by default on PyTorch's CPU."""

import os

import pytest
import torch

from kinlearn.backends.torch import device as devices
from tests.backends.torch.stand_in import StandIn

torch.set_num_threads(1)

# PyTorch's setting, and what a product may then do to its operands.
ROUNDINGS = {
    "float32": ("highest", lambda x: x),
    "tf32": ("high", lambda x: (x.view(torch.int32) & -(2**13)).view(torch.float32)),
    "half": ("high", lambda x: x.half().float()),
    "bfloat16": ("medium", lambda x: x.bfloat16().float()),
}


@pytest.fixture(autouse=True)
def device(monkeypatch):
    """On the CPU, a misplaced tensor would pass unnoticed. Here it is on "meta", or is refused."""

    def refuse(*_, **__):
        raise AssertionError("NumPy was handed a tensor.")

    monkeypatch.setattr(torch.Tensor, "__array__", refuse)
    with torch.device("meta"):
        yield os.environ.get("KINLEARN_TEST_DEVICE", "torch:cpu")


@pytest.fixture(params=ROUNDINGS)
def rounding(request, monkeypatch, device):
    if device == "mps" and request.param != "float32":
        pytest.skip("PyTorch has no setting that lowers the precision of mps.")
    precision, rounded = ROUNDINGS[request.param]
    if device.startswith("cuda") and request.param == "bfloat16":
        rounded = ROUNDINGS["tf32"][1]

    def products(a, b):
        return rounded(a) @ rounded(b).mT if a.dtype == torch.float32 else a @ b.mT

    monkeypatch.setattr(devices, "products", products)
    torch.set_float32_matmul_precision(precision)
    yield
    assert torch.get_float32_matmul_precision() == precision
    torch.set_float32_matmul_precision("highest")


@pytest.fixture(params=["cuda", "cuda:1", "mps"])
def stand_in(request, monkeypatch):
    """A pretended GPU, whose `name` is the `device` to ask for."""
    monkeypatch.setattr(devices, "_chosen_gpu", [])
    return StandIn(request.param, monkeypatch)
