"""Matrices that are stored once give the values of the rows that they were computed from."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kinlearn import _core


def stored(dtype, sizes):
    """Return whole-numbered products, the rows of some lists, and those lists' matrices."""
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 9, (700, 5)).astype(dtype)
    rows = _core.dense_rows(X if dtype == "f4" else _core.Source(X), _core.Measure.dot)
    offsets, ids = np.cumsum([0, *sizes]), rng.integers(700, size=sum(sizes))
    room = sum(size * (size + _core.SQUARE_PADDING) for size in sizes) + _core.SQUARE_PADDING
    squares = _core.stored_squares(rows, offsets, ids, np.full(room + 1, np.nan, dtype)[1:], 2)
    return X[ids] @ X[ids].T, offsets, squares


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("share", [0.05, 0.8, 1])
def test_any_columns_can_be_read_and_summed(dtype, share):
    K, offsets, squares = stored(dtype, [1, 0, 17, 48, 611])
    rng = np.random.default_rng(1)
    for first, end in pairwise(offsets):
        ids = np.arange(first, end)
        for columns in (ids[rng.random(len(ids)) < share], rng.permutation(ids)):
            block, sums = np.empty((len(ids), len(columns)), dtype), np.empty(len(columns))
            _core.store_block(squares, ids, squares, columns, block, 2)
            assert_array_equal(block, K[np.ix_(ids, columns)])
            weights, ends = rng.normal(size=len(ids)), np.array([[0, len(ids)], [0, len(columns)]])
            _core.separate_sums(squares, ends[0], ids, weights, ends[1], columns, sums, 2)
            assert_allclose(sums, weights @ block, atol=1e-9)


def test_rows_of_different_lists_are_refused():
    _, _, squares = stored("f8", [3, 3])
    one, other, ends = np.array([0]), np.array([4]), np.array([0, 1])
    with pytest.raises(ValueError, match="not stored together"):
        _core.store_block(squares, one, squares, other, np.empty((1, 1)), 1)
    with pytest.raises(ValueError, match="not stored together"):
        _core.separate_sums(squares, ends, one, np.ones(1), ends, other, np.empty(1), 1)


def test_the_tally_counts_each_value_in_its_own_precision():
    rows = _core.dense_rows(np.ones((50, 3), "f4"), _core.Measure.dot)
    before = _core.work_done()
    _core.store_block(rows, np.arange(50), rows, np.arange(7), np.empty((50, 7), "f4"), 1)
    done = {name: total - before[name] for name, total in _core.work_done().items()}
    assert done == {"int8": 0, "int16": 0, "float32": 350, "float64": 0, "shared_nanoseconds": 0}
