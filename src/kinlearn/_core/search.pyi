from typing import Any, TypeAlias

from numpy.typing import NDArray

from kinlearn._core.rows import Measure, Rows32, Rows64
from kinlearn.data.arrays import Floats, Indices

# For each query the size of its list and its reach; then the rows and distances, end to end.
_Found: TypeAlias = tuple[Indices, Floats, Indices, Floats]

STRICTLY: float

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
    *screen_request_threads: Rows32 | Rows64 | NDArray[Any] | float | Request,
) -> _Found: ...
def number_distinct(offsets: Indices, values: NDArray[Any], out: Indices, threads: int) -> None: ...
