"""A pretended GPU. It computes on the CPU, and refuses what PyTorch refuses on a real one."""

import threading
import weakref
from functools import partial

import torch
from torch.utils._pytree import tree_leaves, tree_map

CPU = torch.device("cpu")


class Placed(torch.Tensor):
    """A tensor that says that it is on `place`, a device of the stand-in `machine`."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        own = next(tensor for tensor in tensors if isinstance(tensor, Placed))
        if function == torch.Tensor.device.__get__:
            return own.place
        if name in ("numpy", "__array__"):
            raise TypeError(f"A tensor on {own.place} cannot become a NumPy array.")
        if len(places := {getattr(tensor, "place", CPU) for tensor in tensors}) > 1:
            raise RuntimeError(f"{name} was given tensors on {places}.")
        with torch._C.DisableTorchFunctionSubclass():
            if name == "cpu":
                return own.as_subclass(torch.Tensor).clone()
            if name == "to" and any(isinstance(a, str | torch.device) for a in args[1:]):
                raise AssertionError("Every transfer must go through Device, which counts it.")
            result = function(*args, **kwargs)
        if name == "matmul":
            own.machine.product_shapes.add(tuple(result.shape))
        return tree_map(partial(own.machine.place, own.place), result)


class StandIn:
    """Two CUDA devices and an Apple one, with `capacity` bytes between them."""

    def __init__(self, name, monkeypatch):
        self.name, self.capacity, self.current = name, 2**32, threading.local()
        self.used, self.peak, self.places, self.product_shapes = 0, 0, set(), set()
        self._storages = set()
        for factory in ("tensor", "zeros", "arange"):
            monkeypatch.setattr(torch, factory, partial(self._make, getattr(torch, factory)))
        answers = {
            "cuda.is_available": lambda: True,
            "cuda.device_count": lambda: 2,
            "cuda.current_device": lambda: getattr(self.current, "index", 0),
            "cuda.mem_get_info": lambda _: (self.capacity - self.used, self.capacity),
            "cuda.memory_reserved": lambda _: self.used,
            "cuda.memory_allocated": lambda _: self.used,
            "backends.mps.is_available": lambda: True,
            "mps.recommended_max_memory": lambda: self.capacity,
            "mps.current_allocated_memory": lambda: self.used,
        }
        for query, answer in answers.items():
            monkeypatch.setattr(f"torch.{query}", answer)

    def place(self, place, values):
        if not isinstance(values, torch.Tensor) or isinstance(values, Placed):
            return values
        if place.type == "mps" and values.dtype == torch.float64:
            raise TypeError("mps has no float64.")
        self._allocate(place, values.untyped_storage())
        placed = values.as_subclass(Placed)
        placed.place, placed.machine = place, self
        return placed

    def _make(self, factory, *args, device=CPU, **kwargs):
        values, place = factory(*args, device=CPU, **kwargs), torch.device(device)
        if place == torch.device("cuda"):
            place = torch.device("cuda", torch.cuda.current_device())
        return values if place == CPU else self.place(place, values)

    def _allocate(self, place, storage):
        address, size = storage.data_ptr(), storage.nbytes()
        if address in self._storages or not size:
            return
        if self.used + size > self.capacity:
            if place.type == "mps":
                raise RuntimeError("MPS backend out of memory")
            raise torch.OutOfMemoryError("CUDA out of memory")
        self._storages.add(address)
        self.places.add(str(place))
        self.used += size
        self.peak = max(self.peak, self.used)
        weakref.finalize(storage, self._free, address, size)

    def _free(self, address, size):
        self._storages.discard(address)
        self.used -= size
