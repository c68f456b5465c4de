from typing import Any, TypeAlias

from numpy.typing import NDArray

from kinlearn._core.rows import Rows32, Rows64
from kinlearn.data.arrays import Floats, Indices

_Rows: TypeAlias = Rows32 | Rows64

FEATURE_RUN: int
SQUARE_PADDING: int
DENSE_STRIP_ROWS: int

def store_block(
    reference: _Rows,
    ids: Indices,
    queries: _Rows,
    columns: Indices,
    out: NDArray[Any],
    threads: int,
) -> None: ...
def store_square(rows: _Rows, out: NDArray[Any], threads: int) -> None: ...
def stored_squares(
    rows: _Rows, offsets: Indices, ids: Indices, memory: NDArray[Any], threads: int
) -> _Rows: ...
def store_diagonal(rows: _Rows, out: NDArray[Any], threads: int) -> None: ...
def shared_sums(
    reference: _Rows,
    offsets: Indices,
    values: NDArray[Any],
    sums: Indices,
    starts: Floats,
    queries: _Rows,
    out: Floats,
    threads: int,
) -> None: ...
def symmetric_sums(
    rows: _Rows, offsets: Indices, ids: Indices, weights: Floats, out: Floats, threads: int
) -> None: ...
def tally_duels(
    values: Floats, wins: Floats, sums: Floats, least: Floats, threads: int
) -> None: ...
def separate_sums(
    rows: _Rows,
    source_offsets: Indices,
    sources: Indices,
    weights: Floats,
    target_offsets: Indices,
    targets: Indices,
    out: Floats,
    threads: int,
) -> None: ...
def work_done() -> dict[str, int]: ...
