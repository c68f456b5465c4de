"""Copies of a row, which must stay in one fold, or each would be predicted from its twin."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kinlearn.backends import backend_for
from kinlearn.data.arrays import Data, Flags, Indices, Labels
from kinlearn.data.rows import as_dense
from kinlearn.search.groups import Groups

# Equal rows are copies if chance would give a row fewer twins than this.
_HARDLY_CHANCE = 0.05

# So they are if chance would give their features less than one twin, and this share of those found.
_CHANCE_SHARE = 0.5

# A column with no more values than this repeats them by its nature, as a category does.
_FEW_VALUES = 30

# Wider rows are taken as one value each, as strings are.
_MOST_COLUMNS = 1_000


def copy_groups(X: Data, y: Labels, categories: Sequence[int] = ()) -> Indices:
    """Return a number for each row, which only copies share.

    Copies are equal in the features and the target, where that can hardly be chance. Where a few
    coarse columns make repeats natural, new rows will be repeats too, so each row stands alone.
    `categories` are the columns that hold codes.
    """
    alike = Groups.identical(X, backend_for(None)).of_row
    if alike.max() + 1 == len(y):
        return alike
    targets = _numbered(y)
    equal = _numbered(alike * len(y) + targets)
    is_whole = X.ndim == 1 or X.shape[1] > _MOST_COLUMNS
    columns = alike[:, None] if is_whole else X
    are_copies = _hardly_chance(columns, () if is_whole else categories, alike, targets, equal)
    return _numbered(np.where(are_copies, equal, len(y) + np.arange(len(y))))


def joined_groups(one: Indices, other: Indices) -> Indices:
    """Return the smallest groups that split no group of either kind."""
    offset, size = one.max() + 1, one.max() + other.max() + 2
    links = sparse.coo_array((np.ones(len(one)), (one, offset + other)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][one], return_inverse=True)[1]


def _hardly_chance(
    X: Data, categories: Sequence[int], alike: Indices, targets: Indices, equal: Indices
) -> Flags:
    """Multiply up the chance that another row shares each value, as if columns were independent."""
    firsts = np.unique(equal, return_index=True)[1]
    found = np.bincount(equal)[equal] - 1
    twins = np.full(len(equal), float(len(equal)))

    def column(place: int) -> Indices:
        return _numbered(as_dense(X[:, [place]])[:, 0])

    def narrow(codes: Indices, is_category: bool, given: Indices | None) -> None:
        if given is not None and _follows(codes, given):
            return
        if is_category or codes.max() < _FEW_VALUES:
            twins[:] *= np.bincount(codes)[codes] / len(codes)
        else:
            twins[:] *= (np.bincount(codes[firsts])[codes] - 1) / len(firsts)

    # A town adds nothing to its postcode, nor does a target that the features decide.
    finest = max(categories, key=lambda place: column(place).max(), default=None)
    given = None if finest is None else column(finest)
    for place in range(X.shape[1]):
        if not (twins[found > 0] >= _HARDLY_CHANCE).any():
            break
        is_category = place in categories
        narrow(column(place), is_category, given if is_category and place != finest else None)
    are_too_many = twins < np.minimum(_CHANCE_SHARE * found, 1)
    narrow(targets, False, alike)
    return np.asarray(are_too_many | (twins < _HARDLY_CHANCE))


def _follows(codes: Indices, given: Indices) -> bool:
    """Tell whether rows that are equal in `given` are always equal in `codes`."""
    return bool(len(np.unique(given * len(codes) + codes)) == given.max() + 1)


def _numbered(values: Labels) -> Indices:
    return np.unique(values, return_inverse=True)[1]
