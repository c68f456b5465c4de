from typing import Any, TypeAlias

from numpy.typing import NDArray

from kinlearn._core.rows import Measure, Rows32, Rows64, Source
from kinlearn.data.arrays import Floats, Indices

# For each query the size of its list and its reach; then the rows and distances, end to end.
_Found: TypeAlias = tuple[Indices, Floats, Indices, Floats]

# Rows, offsets, spans, gain and stretch; then that for both sides, and the scale.
_Sketch: TypeAlias = tuple[Rows32 | Rows64, NDArray[Any], NDArray[Any], float, float]
_Screen: TypeAlias = tuple[_Sketch, _Sketch, float]

STRICTLY: float
ROWS_PER_RUN: int

class Request:
    def __init__(
        self,
        k: int,
        limit: int,
        counts: Indices,
        power: float,
        factor: float,
        noise: float,
        radii: Floats,
    ) -> None: ...

class KdTree:
    def __init__(self, points: Floats, measure: Measure, p: float, threads: int) -> None: ...
    def locate(self, queries: Floats, out: Indices, threads: int) -> None: ...
    def search(
        self, queries: Floats, ids: Indices, request: Request, threads: int, /
    ) -> _Found: ...
    def count_leaves(self, queries: Floats, ids: Indices, request: Request, /) -> int: ...

def scan(
    reference: Rows64,
    ids: Indices,
    queries: Rows64,
    columns: Indices,
    request: Request,
    threads: int,
    /,
) -> _Found: ...
def scan_candidates(
    reference: Rows64,
    candidates: Indices,
    queries: Rows64,
    columns: Indices,
    request: Request,
    threads: int,
    /,
) -> _Found: ...
def screened_scan(
    reference: Rows64,
    ids: Indices,
    queries: Rows64,
    columns: Indices,
    fine: _Screen,
    coarse: _Screen | None,
    request: Request,
    threads: int,
) -> _Found: ...
def project(
    rows: Source,
    centre: Floats,
    scale: float,
    axes: NDArray[Any],
    out: NDArray[Any],
    norms: Floats,
    threads: int,
) -> None: ...
def order_by_halves(points: NDArray[Any], leaf: int, out: Indices, threads: int) -> None: ...
def number_distinct(offsets: Indices, values: NDArray[Any], out: Indices, threads: int) -> None: ...
