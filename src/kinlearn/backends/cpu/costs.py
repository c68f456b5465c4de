"""The CPU's cost model: the constants that were fitted to timings. None can change an answer.

`python -m benchmarks.refit_costs` fits them again. Work is counted in multiply-adds.
"""

from functools import cache

import numpy as np

from kinlearn import _core

# Which way to hold rows.
TOLERANCE = 1e-4  # the relative error of a codec that still steers and screens well
COARSE_TOLERANCE = 0.05  # the same for one that only suggests a start
COARSE_FROM_COST = 96  # cheaper values gain too little from it
APPROXIMATE_GRAM_FROM = 1e7  # the work of a matrix that repays a second copy of its rows
APPROXIMATE_SUMS_FROM = 2e7  # the same for a prediction
APPROXIMATE_FROM_QUERIES = 32
INTEGERS_FROM_WIDTH = 32
EXPAND_FROM_WIDTH = 64  # from here, |a|² + |b|² - 2 a·b is quicker than differences
# Winograd's pairs pay where the adders are apart from the multipliers, and registers are many.
PAIRS_PAY = _core.is_amd and _core.instruction_set == "avx512"
SKIP_FROM_WIDTH = 32  # a dot product skips the zeros of rows this wide
SKIP_UP_TO_FILL = 0.25  # and at most this full
FUNCTION_COST = 1000.0  # nothing is known of a Python function, so its values are cached

# The cache and the working sets.
WORTH_CACHING = 256  # a cheaper value is computed again sooner than it is looked up
HELD_COST = 24  # of writing and reading a value that is held in memory
HELD_ROWS_PER_COST = 30  # the more work a held value saves, the larger a matrix it repays
STORE_FROM_PASSES, STORE_FROM_COST = 5, 48  # from both, a whole matrix that fits is computed once
LEAST_STORED_COST = 16_000  # storing passes over a whole group, so rows wait for this much work
BLOCK_SHARE = 0.125  # of `cache_size`, for the pair loop's own matrices
WORKING_SIZE = 1024
LEAST_CACHED_WORKING_SIZE, CACHED_WORKING_SIZE = 256, 768
SMALLEST_BLOCK, LARGEST_BLOCK = 512, 2048  # the most variables that the pair loop takes whole
LARGEST_COSTLY_BLOCK = 4096  # larger, since the matrix of a block then serves as a cache

# The pair loop. Overshooting damps the zigzag of a long run, and a short one may end exactly.
OVERRELAXATION, EXACT_STEPS = 1.5, 256
STEP_OVERHEAD = 256  # a pair update costs as much as this many more variables would
NEWTON_WAIT = 0.5  # the share of a Newton step's cost that pair updates must spend first
FIRST_STOPPED_SHARE = 0.15  # of the free variables, which a Newton step is expected to stop

# The search.
FEW_ROWS = 512  # up to here, no search is worth tuning
TREE_UP_TO_WIDTH = 32
SCANNED_PER_LEAF, SCAN_START = 80, 4_000  # rows scanned in the time of a leaf, and of a start
SCREENED_PER_LEAF, SCREEN_START = 200, 15_000  # the same for a screened scan
SCREEN_OVERHEAD = 1500  # values scanned in the time that screening adds for each neighbour
SCREEN_START_K = 30  # and it adds as much for each query as for this many more neighbours
SIFT_COST = 4  # what a screen adds to the work of each of its values
PROJECT_FROM_QUERIES = 1000  # the queries that repay projecting the rows for a coarse screen
PROJECT_FROM_WORK = 1e9  # and the further work that repays a trial of it
AXES_COST, AXES_UP_TO_SHARE = 250, 0.05  # times columns x directions²; the most of a search's work
COARSE_SCREEN_FROM = 1e7  # the work of one search that repays projecting its queries
COARSE_UP_TO_SHARE = 0.85  # of the fine screen's work alone, for both screens together
BAND_EXPONENT = 0.4  # where a share p of the pairs pass, a band of queries meets this power of p
PASSED_SHARE, BAND_COST = 0.03, 5  # of pairs past a coarse screen; the pairs each more brings along
PROJECT_WAIT, ORDER_COST = 50, 15_000  # axes in the time of reading a row; the work of placing it
TYPICAL_K = 16  # a codec is chosen for lists at least this long, as those within a radius are
NARROW_FROM_WIDTH = 192  # from here, narrow levels save more than their coarseness costs in checks
COUNTS_UP_TO_WIDTH = 512
CHECK_COST = 48  # features screened in the time that one is checked in float64
CHECK_WAIT = 200  # features checked in the time that a check waits for its row


@cache
def pair_rules() -> _core.PairRules:
    """Return the pair loop's settings, with the effort after which a Newton step is due.

    Effort is counted in one variable's share of a pair update. Waiting for some of the step's cost
    bounds what it can lose where it does not help.
    """
    free = np.arange(LARGEST_COSTLY_BLOCK + 1.0)
    to_factorise = free * free * (free + 900) / 150 + 4e4
    to_stop_all = free * free * (free + 2700) / 15
    return _core.PairRules(
        OVERRELAXATION, EXACT_STEPS, STEP_OVERHEAD, FIRST_STOPPED_SHARE,
        NEWTON_WAIT * to_factorise, NEWTON_WAIT * to_stop_all,
    )  # fmt: skip
