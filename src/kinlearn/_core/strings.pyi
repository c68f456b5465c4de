import numpy as np
from numpy.typing import NDArray

from kinlearn._core.rows import Rows64
from kinlearn.data.arrays import Floats, Indices

def subsequence_rows(
    offsets: Indices, codes: NDArray[np.uint32], scales: Floats, length: int, decay: float
) -> Rows64: ...
def weighted_degree_rows(
    offsets: Indices, codes: NDArray[np.uint32], scales: Floats, degree: int
) -> Rows64: ...
