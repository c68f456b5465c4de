"""Fit the constants of `kinlearn.backends.cpu.costs` to this machine.

Each constant is tried at half and at twice its value, on jobs that straddle the choice that it
makes. The script prints the times as ratios to the present value's, and the value to adopt where
one is more than 5% faster. Run it again after a change, until nothing moves.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np

from kinlearn import SVC, SVCCV, NearestNeighbors
from kinlearn.backends.cpu import costs

Job = Callable[[], object]


def rows(n: int, width: int, fill: float = 1.0, rank: int = 6) -> tuple[np.ndarray, np.ndarray]:
    """Draw noisy rows near a subspace, with two classes that overlap."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(n, rank))
    X = hidden @ rng.normal(size=(rank, width)) + 0.3 * rng.normal(size=(n, width))
    y = hidden[:, 0] * hidden[:, 1] + 0.3 * rng.normal(size=n) > 0
    return X * (rng.random(X.shape) < fill), y


def fits(sizes=(3000,), widths=(10,), fills=(1.0,), Cs=(1,)) -> Iterator[Job]:
    for shape in ((n, width, fill) for n in sizes for width in widths for fill in fills):
        yield from (partial(SVC(C=C).fit, *rows(*shape)) for C in Cs)


def predictions() -> Iterator[Job]:
    for width in (10, 100, 400):
        X, y = rows(2000, width)
        model = SVC().fit(X, y)
        yield from (partial(model.predict, X[:count]) for count in (20, 50, 150, 500, 2000))


def search(X: np.ndarray, k: int, p: int) -> object:
    return NearestNeighbors(n_neighbors=k, p=p).fit(X).kneighbors(X[:2000])


def searches(sizes=(20_000,), widths=(24,), ranks=(6,), ks=(10,), p=2) -> Iterator[Job]:
    for X in (rows(n, width, 1, rank)[0] for n in sizes for width in widths for rank in ranks):
        yield from (partial(search, X, k, p) for k in ks)


def one_hot_searches() -> Iterator[Job]:
    for levels in (30, 60, 120):
        words = np.random.default_rng(0).integers(levels, size=(20_000, 8))
        yield partial(search, np.eye(levels)[words].reshape(20_000, -1), 10, 2)


def grid_searches() -> Iterator[Job]:
    for width, folds in product((20, 40, 80), (2, 4)):
        yield partial(SVCCV(Cs=[1, 10], gammas=[0.1 / width], cv=folds).fit, *rows(3000, width))


# Constants, and the jobs that feel them.
PROBES: dict[str, Callable[[], Iterator[Job]]] = {
    "TOLERANCE": partial(fits, widths=(40, 100, 400)),
    "COARSE_TOLERANCE COARSE_FROM_COST": partial(fits, (9000,), (70, 130, 400), Cs=(10,)),
    "HELD_COST HELD_ROWS_PER_COST": partial(fits, (9000,), (20, 50, 130), Cs=(100,)),
    "STORE_FROM_PASSES STORE_FROM_COST": grid_searches,
    "PROJECT_FROM_QUERIES PROJECT_FROM_WORK AXES_COST AXES_UP_TO_SHARE COARSE_SCREEN_FROM "
    "COARSE_UP_TO_SHARE BAND_EXPONENT BAND_COST PASSED_SHARE "
    "SIFT_COST PROJECT_WAIT ORDER_COST": partial(
        searches, (10_000, 50_000), (40, 600), (8, 30, 100)
    ),
    "NARROW_FROM_WIDTH": partial(searches, widths=(130, 300), ranks=(120,)),
    "COUNTS_UP_TO_WIDTH": one_hot_searches,
    "APPROXIMATE_GRAM_FROM": partial(fits, sizes=(300, 500, 700), widths=(10, 50)),
    "APPROXIMATE_SUMS_FROM APPROXIMATE_FROM_QUERIES": predictions,
    "EXPAND_FROM_WIDTH": partial(fits, widths=(40, 56, 80, 110)),
    "PAIRS_PAY": partial(fits, widths=(100, 400)),
    "INTEGERS_FROM_WIDTH": partial(searches, widths=(20, 28, 40, 56), ranks=(20,)),
    "SKIP_FROM_WIDTH SKIP_UP_TO_FILL": partial(fits, widths=(20, 50, 200), fills=(0.15, 0.4)),
    "WORTH_CACHING": partial(fits, sizes=(6000,), widths=(150, 220, 300, 450)),
    "LEAST_STORED_COST BLOCK_SHARE LEAST_CACHED_WORKING_SIZE CACHED_WORKING_SIZE "
    "LARGEST_COSTLY_BLOCK": partial(fits, sizes=(3000, 14_000), widths=(400,), Cs=(10,)),
    "WORKING_SIZE LARGEST_BLOCK": partial(fits, sizes=(1500, 3000, 20_000), Cs=(1, 30)),
    "EXACT_STEPS STEP_OVERHEAD NEWTON_WAIT FIRST_STOPPED_SHARE OVERRELAXATION": partial(
        fits, sizes=(500, 4000), Cs=(10, 1000)
    ),
    "FEW_ROWS TREE_UP_TO_WIDTH": partial(searches, (400, 800, 20_000), (20, 50), (2, 12)),
    "SCANNED_PER_LEAF SCAN_START": partial(searches, (3000, 20_000), ranks=(4, 6, 9, 14), p=1),
    "SCREENED_PER_LEAF SCREEN_START": partial(searches, (3000, 20_000), ranks=(4, 6, 9, 14)),
    "SCREEN_OVERHEAD SCREEN_START_K": partial(searches, (1000, 2500), (64,), (30,), (5, 30, 100)),
    "CHECK_COST CHECK_WAIT TYPICAL_K": partial(searches, widths=(300,), ranks=(10, 40, 100)),
}


def neighbours_of(name: str) -> list[float]:
    """Return a lower value, the present one and a higher one."""
    value = getattr(costs, name)
    if isinstance(value, bool):
        return [False, value, True]
    if name == "OVERRELAXATION":  # SMO converges only between 1 and 2.
        return [(1 + value) / 2, value, (2 + value) / 2]
    return [type(value)(value * factor) for factor in (0.5, 1, 2)]


def refit(name: str, jobs: list[Job], repeats: int) -> str:
    values = neighbours_of(name)
    seconds = np.full((len(values), len(jobs)), np.inf)
    for _, j, v in np.ndindex(repeats, len(jobs), len(values)):
        setattr(costs, name, values[v])
        costs.pair_rules.cache_clear()
        start = time.perf_counter()
        jobs[j]()
        seconds[v, j] = min(seconds[v, j], time.perf_counter() - start)
    setattr(costs, name, values[1])
    costs.pair_rules.cache_clear()
    ratios = [geometric_mean(own / seconds[1]) for own in seconds]
    tried = ", ".join(f"{v:g}: {ratio:.2f}" for v, ratio in zip(values, ratios, strict=True))
    return f"{name} = {values[np.argmin(ratios) if min(ratios) < 0.95 else 1]:g}  # {tried}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.refit_costs", description=__doc__)
    parser.add_argument("names", nargs="*", help="the constants to fit (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for group, make_jobs in PROBES.items():
        if names := [name for name in group.split() if name in (options.names or [name])]:
            jobs = list(make_jobs())
            for name in names:
                print(refit(name, jobs, options.repeats), flush=True)


if __name__ == "__main__":
    main()
