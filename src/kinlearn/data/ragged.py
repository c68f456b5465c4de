"""Lists of different sizes, stored end to end."""

import numpy as np

from kinlearn.data.arrays import Flags, Indices


def offsets_of(sizes: Indices | Flags) -> Indices:
    """Return where lists of these sizes start when stored end to end, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def places_in_lists(sizes: Indices) -> Indices:
    """Return each entry's place in its own list, counting from 0."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)
