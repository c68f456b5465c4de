"""Cutting rows into compact groups of equal size, in n log n time."""

from collections.abc import Iterator

import numpy as np

from kinlearn.data.arrays import Floats, Indices

# A main direction need not be exact. It comes from this many rows and steps of power iteration.
_SAMPLE, _STEPS = 500, 4
# Rows are gathered this many at a time, so that the table is never copied whole.
_RUN = 4_096

# A centre of a bounded model stands for at least this many distinct rows.
ROWS_PER_MEAN = 3


def halved(X: Floats, rows: Indices, count: int) -> Iterator[Indices]:
    """Yield `count` groups of `rows`, by halving them along their main direction again and again.

    Groups that follow one another tend to lie near each other.
    """
    if count == 1:
        yield rows
        return
    direction = _main_direction(X[rows[:: 1 + len(rows) // _SAMPLE]])
    places = [X[rows[top : top + _RUN]] @ direction for top in range(0, len(rows), _RUN)]
    rows = rows[np.argsort(np.concatenate(places))]
    first = count // 2
    cut = len(rows) * first // count
    yield from halved(X, rows[:cut], first)
    yield from halved(X, rows[cut:], count - first)


def group_means(X: Floats, most: int) -> Iterator[Floats]:
    """Yield the means of at most `most` groups, each of several rows."""
    count = max(1, min(most, len(X) // ROWS_PER_MEAN))
    return (X[rows].mean(axis=0) for rows in halved(X, np.arange(len(X)), count))


def _main_direction(sample: Floats) -> Floats:
    centred = sample - sample.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    direction: Floats = centred[np.vecdot(centred, centred).argmax()]
    for _ in range(_STEPS):
        direction = (centred @ direction) @ centred
    return direction / (np.abs(direction).max() or 1)
