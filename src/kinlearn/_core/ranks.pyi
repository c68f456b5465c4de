from kinlearn.data.arrays import Floats, Indices

class Means:
    def __init__(
        self, offsets: Indices, columns: Indices, values: Floats, width: int, /
    ) -> None: ...

def rank_in_lists(offsets: Indices, distances: Floats, counts: Indices, out: Indices) -> None: ...
def rank_in_table(
    rows: Indices, distances: Floats, radii: Floats, first_row: int, out: Indices, threads: int
) -> None: ...
def add_errors(
    offsets: Indices,
    rows: Indices,
    ranks: Indices,
    weights: Floats,
    targets: Means,
    truths: Means,
    queries: Indices,
    counts: Floats,
    scatters: Floats,
    ends: Indices,
    out: Floats,
    threads: int,
) -> None: ...
