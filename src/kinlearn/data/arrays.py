"""Names for the kinds of array that pass between modules."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]

# Rows as a user hands them over: an array, a sparse matrix, a DataFrame or a list of strings.
Input: TypeAlias = Any

# Rows once checked: a C-ordered float64 matrix, a canonical float64 CSR array, or a 1-D object
# array of str. Each has `shape[0]` rows, and `data[indices]` picks some.
Data: TypeAlias = Any


def is_dask(X: Input) -> bool:
    """Tell a Dask DataFrame by its protocol, which needs no import."""
    return hasattr(type(X), "__dask_graph__") and getattr(X, "ndim", 0) == 2 and hasattr(X, "iloc")


def from_tensor(values: Input) -> Input:
    """Return a PyTorch tensor, from any device, as an array, and anything else as it is."""
    torch = sys.modules.get("torch")
    if not (torch and torch.is_tensor(values)):
        return values
    tensor = values.detach().cpu().to_dense()
    return (tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor).numpy()
