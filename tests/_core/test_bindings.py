"""Every binding refuses arrays that do not fit together, and indices out of range.

Each has one good call here. An argument that must agree with the others comes with its bad values.
"""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pytest

from kinlearn import _core
from kinlearn.backends.cpu import costs, loops

DOT, MANHATTAN = _core.Measure.dot, _core.Measure.manhattan
REFUSAL = "wrong|out of range|must|need|cannot|differ|too small"


@dataclass
class Checked:
    good: object
    bad: list


def sized(*shape, dtype=np.float64):
    """An array that may be neither shorter nor longer along any axis."""
    others = [shape + step for axis in np.eye(len(shape), dtype=int) for step in (axis, -axis)]
    return Checked(np.ones(shape, dtype), [np.ones(other, dtype) for other in others])


def whole(*shape):
    return sized(*shape, dtype=np.int64)


def ids():
    return Checked(np.arange(3), [np.array([-1, 1, 2]), np.array([0, 1, 3])])


def offsets():
    bad = [[], [-1, 1, 3], [1, 1, 3], [0, 4, 3], [0, 1, 2], [0, 1, 4]]
    return Checked(np.array([0, 1, 3]), [np.array(each, np.int64) for each in bad])


def dense(height=3, width=2, measure=DOT):
    return _core.dense_rows(_core.Source(np.ones((height, width))), measure)


def like_dense():
    return Checked(dense(), [dense(width=3), dense(measure=MANHATTAN)])


def square():
    """Rows that are compared with themselves."""
    return Checked(dense(), [_core.matrix_rows(np.ones((3, 2)), False)])


def request():
    def asking(k=1, limit=2, n_rows=3, power=1, n_radii=3):
        return _core.Request(k, limit, np.ones(n_rows, np.int64), power, 1, 0, np.ones(n_radii))

    bad = [asking(k=0), asking(k=3), asking(limit=2**60), asking(n_rows=2), asking(power=0)]
    return Checked(asking(), [*bad, asking(n_radii=2)])


def screens(make_rows, dtype):
    def sketch(height=3, width=2, n_offsets=3, n_spans=3):
        return make_rows(height, width), np.ones(n_offsets, dtype), np.ones(n_spans, dtype), 1, 1

    bad = [sketch(height=2), sketch(width=3), sketch(n_offsets=2), sketch(n_spans=4)]
    either_side = [(one, sketch(), 1) for one in bad] + [(sketch(), one, 1) for one in bad]
    return Checked((sketch(), sketch(), 1), either_side)


def means(width=3):
    return _core.Means(np.arange(4), np.zeros(3, np.int64), np.ones(3), width)


def good_calls():
    three, out, places = np.ones(3), sized(3), whole(3)
    codes, tree = np.zeros(3, np.uint32), _core.KdTree(np.ones((3, 2)), MANHATTAN, 1, 1)
    points = Checked(np.ones((3, 2)), [np.ones((3, 1)), np.ones((3, 3))])
    variables = [offsets(), three, sized(3), sized(3), sized(3), 0.0]
    fine = screens(dense, np.float64)
    coarse = screens(lambda *shape: _core.dense_rows(np.ones(shape, np.float32), DOT), np.float32)
    axes = Checked(np.ones((4, 2), np.float32), [np.ones(n, np.float32) for n in [(0, 2), (4, 3)]])
    starts = Checked(np.zeros((3, 3), int), [np.zeros(shape, int) for shape in [(2, 3), (3, 2)]])
    source = _core.Source(np.ones((3, 2)))
    roundable = Checked(source, [_core.Source(np.ones((3, n))) for n in (0, 2**15)])
    leveled = [roundable, sized(2), 1, Checked(MANHATTAN, [DOT]), 1, out, 1]
    features = Checked(
        np.arange(3, dtype=np.int32), [np.array(f, np.int32) for f in ([-1, 0, 1], [0, 1, 3])]
    )
    matrix = _core.SparseMatrix(np.arange(4), features.good, three, 3)
    sums = Checked(
        np.zeros((2, 2), int), [np.full((2, 2), 2), np.zeros((1, 2), int), np.zeros((2, 3), int)]
    )
    weights = Checked(np.ones((3, 2)), [np.ones((2, 2)), np.ones((3, 1))])
    return {
        "Source": [np.ones((3, 2)), sized(3)],
        "SparseMatrix": [offsets(), features, sized(3), 3],
        "descend_coordinates": [matrix, ids(), *[sized(3)] * 5, 0.0, 1.0, out, sized(4)],
        "symmetric_sums": [square(), offsets(), ids(), sized(3), out, 1],
        "tally_duels": [sized(3, 2), *[sized(3, 2)] * 3, 1],
        "to_float32": [source, sized(2), 1.0, DOT, sized(3, 2, dtype=np.float32), out, out, 1],
        "sparse_rows": [offsets(), np.arange(3), sized(3), DOT],
        "function_rows": [np.dot, three, Checked(3, [-1]), Checked(1.0, [-1.0])],
        "distance_rows": [dense(), sized(3)],
        "combined_rows": [dense(), Checked(dense(), [dense(height=2)]), _core.Combination.sum],
        "cached_rows": [square(), three, starts, ids(), ids()],
        "int16_rows": [roundable, sized(2), 1.0, out, 1],
        "narrow_rows": [roundable, sized(2), 1, 1, out, 1],
        "quantized_rows32": leveled,
        "quantized_rows64": leveled,
        "subsequence_rows": [offsets(), codes, sized(2), Checked(2, [0, 2**60]), 0.5],
        "weighted_degree_rows": [offsets(), codes, sized(2), 2],
        "store_block": [dense(), ids(), like_dense(), ids(), sized(3, 3), 1],
        "store_square": [square(), sized(3, 3), 1],
        "stored_squares": [square(), offsets(), ids(), Checked(np.ones(200), [three]), 1],
        "store_diagonal": [square(), out, 1],
        "shared_sums": [dense(), offsets(), weights, sums, sized(2), like_dense(), sized(2, 3), 1],
        "separate_sums": [square(), offsets(), ids(), sized(3), offsets(), ids(), out, 1],
        "find_slopes": [*variables, out, out, sized(2), sized(2)],
        "mark_extremes": [offsets(), three, 1.0, sized(2), whole(2), sized(3, dtype=bool)],
        "update_pairs": [
            square(),
            sized(3),
            ids(),
            *variables,
            Checked(1, [0, 3]),
            sized(2),
            whole(2),
            costs.pair_rules(),
            False,
            1,
        ],
        "KdTree": [
            Checked(np.ones((3, 2)), [np.ones((0, 2)), np.ones((3, 0)), np.full((3, 2), np.nan)]),
            Checked(MANHATTAN, [DOT]),
            1,
            1,
        ],
        "KdTree.locate": [tree, points, places, 1],
        "KdTree.search": [tree, points, ids(), request(), 1],
        "KdTree.count_leaves": [tree, points, ids(), request()],
        "scan": [dense(), ids(), like_dense(), ids(), request(), 1],
        "scan_candidates": [
            dense(),
            Checked(np.zeros((3, 2), int), [np.full((3, 2), 3), np.zeros((2, 2), int)]),
            like_dense(),
            ids(),
            request(),
            1,
        ],
        "screened_scan": [dense(), ids(), like_dense(), ids(), fine, coarse, request(), 1],
        "project": [source, sized(2), 1.0, axes, sized(3, 4, dtype=np.float32), out, 1],
        "order_by_halves": [np.ones((3, 8), np.float32), Checked(1, [0, 2**60]), places, 1],
        "number_distinct": [offsets(), three, whole(2), 1],
        "PairRules": [1.5, 256, 256.0, 0.15, sized(3), sized(3)],
        "Means": [offsets(), ids(), sized(3), Checked(3, [0, 2])],
        "rank_in_lists": [offsets(), three, whole(3), places],
        "rank_in_table": [np.arange(3), sized(3), np.ones((3, 2)), Checked(0, [-1]), places, 1],
        "add_errors": [
            *(offsets(), ids(), whole(3), sized(3), means(), Checked(means(), [means(width=2)])),
            Checked(np.arange(2), [np.array([0, 3]), np.array([-1, 0]), np.arange(3)]),
            *(whole(3), sized(3), whole(2), np.zeros(2), 1),
        ],
    }


# These take any array, and what is wrong with a request shows when it is used.
NOTHING_TO_CHECK = {
    "dense_rows",
    "skipping_rows32",
    "skipping_rows64",
    "matrix_rows",
    "profiled_rows",
    "Request",
    "work_done",
}
TYPES = {"Rows32", "Rows64", "Measure", "Profile", "Combination"}


def test_no_binding_is_left_out():
    build = getattr(_core, _core.instruction_set)
    bindings = {name for name, item in vars(build).items() if callable(item)}
    assert bindings - TYPES - NOTHING_TO_CHECK <= set(good_calls())


@pytest.mark.parametrize("name", good_calls())
def test_a_bad_shape_or_index_is_refused(name):
    binding, arguments = attrgetter(name)(_core), good_calls()[name]
    good = [each.good if isinstance(each, Checked) else each for each in arguments]
    binding(*good)
    for place, argument in enumerate(arguments):
        for bad in getattr(argument, "bad", []):
            with pytest.raises(ValueError, match=REFUSAL):
                binding(*good[:place], bad, *good[place + 1 :])


def test_a_block_of_the_wrong_shape_from_a_function_is_refused():
    rows = _core.function_rows(lambda a, b: np.ones((len(a), len(b) + 1)), np.ones(3), 3, 1.0)
    with pytest.raises(ValueError, match="wrong shape"):
        _core.store_square(rows, np.ones((3, 3)), 1)


def test_a_tree_says_what_is_wrong():
    X, ones, first = np.eye(3), np.ones(3, dtype=np.int64), np.array([0])
    tree = _core.KdTree(X, _core.Measure.manhattan, 1, 1)
    for queries, ids, k, counts, message in [
        (X[:, :2], first, 1, ones, "wrong shape"),
        (X, np.array([3]), 1, ones, "out of range"),
        (X, first, 0, ones, "k must"),
        (X, first, 1, ones[:2], "wrong length"),
    ]:
        with pytest.raises(ValueError, match=message):
            tree.search(queries, ids, _core.Request(k, 2, counts, 1, 1, 0, np.empty(0)), 1)


def test_string_rows_say_what_is_wrong():
    codes = np.zeros(3, np.uint32)
    with pytest.raises(ValueError, match="offsets"):
        _core.weighted_degree_rows(np.array([0, 4]), codes, np.ones(1), 2)
    with pytest.raises(ValueError, match="length"):
        _core.subsequence_rows(np.array([0, 3]), codes, np.ones(2), 2, 0.5)
    with pytest.raises(ValueError, match="length"):
        _core.subsequence_rows(np.array([0, 3]), codes, np.ones(1), 2**60, 0.5)
    one, other = (
        _core.weighted_degree_rows(np.array([0, 3]), codes, np.ones(1), d) for d in (1, 2)
    )
    with pytest.raises(ValueError, match="cannot be compared"):
        loops.block(one, other, 1)
