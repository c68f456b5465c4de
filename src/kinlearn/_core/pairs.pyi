from typing import Any

from numpy.typing import NDArray

from kinlearn._core.rows import Rows32, Rows64
from kinlearn.data.arrays import Flags, Floats, Indices

class PairRules:
    def __init__(self, *settings: float | Floats) -> None: ...

def find_slopes(
    offsets: Indices,
    score: Floats,
    coef: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    rise: Floats,
    fall: Floats,
    top: Floats,
    bottom: Floats,
) -> None: ...
def mark_extremes(
    offsets: Indices, values: Floats, sign: float, limits: Floats, quotas: Indices, marked: Flags
) -> None: ...
def update_pairs(
    rows: Rows32 | Rows64,
    diagonal: NDArray[Any],
    ids: Indices,
    offsets: Indices,
    score: Floats,
    coef: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    sides: int,
    goals: Floats,
    steps: Indices,
    rules: PairRules,
    eager: bool,
    threads: int,
) -> None: ...
