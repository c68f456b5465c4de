import numpy as np
from numpy.typing import NDArray

from kinlearn.data.arrays import Floats, Indices

class SparseMatrix:
    def __init__(
        self, offsets: Indices, features: NDArray[np.int32], values: Floats, columns: int
    ) -> None: ...

def descend_coordinates(
    rows: SparseMatrix,
    order: Indices,
    target: Floats,
    lower: Floats,
    upper: Floats,
    softness: Floats,
    squared_norms: Floats,
    epsilon: float,
    stiffness: float,
    coef: Floats,
    weights: Floats,
) -> float: ...
