"""Checks the convergence that Guyader and Hengartner prove for the mutual rule, and draws it.

Run `python -m benchmarks.mutual_rates OUT.png`, which takes a few minutes.

The target is the distance to the middle of the unit cube, which is Lipschitz, plus Gaussian noise.
An error is the mean squared difference from the noiseless target on fresh rows. As in the paper, a
query without mutual neighbours gets 0.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from kinlearn import DataSplit, MutualNeighborsRegressor

SIZES = 1000 * 2 ** np.arange(9)
DIMENSIONS = (2, 3, 5)
NOISE = 0.3
TEST_ROWS = 8000
SPLIT_ROWS = 2 * TEST_ROWS

Draw = Callable[[int, np.random.Generator], np.ndarray]
papers_rule = partial(MutualNeighborsRegressor, on_empty="zero")
first_half = DataSplit(shuffle=False, refit=False)


def cube(d: int, n: int, random: np.random.Generator) -> np.ndarray:
    return random.random((n, d))


def cantor_set(n: int, random: np.random.Generator) -> np.ndarray:
    """Numbers whose digits in base 3 are all 0 or 2. They have no density."""
    return 2 * random.integers(0, 2, (n, 30)) @ 3.0 ** -np.arange(1, 31)[:, None]


def target(X: np.ndarray) -> np.ndarray:
    return np.linalg.norm(X - 0.5, axis=1)


def sample(draw: Draw, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return training rows, their noisy targets, and test rows."""
    random = np.random.default_rng(n)
    X = draw(n, random)
    return X, target(X) + random.normal(scale=NOISE, size=n), draw(TEST_ROWS, random)


def error(draw: Draw, n: int, growth: float) -> float:
    """Return the error with k = n^growth."""
    X, y, X_test = sample(draw, n)
    predicted = papers_rule(round(n**growth)).fit(X, y).predict(X_test)
    return float(np.mean((predicted - target(X_test)) ** 2))


def split_against_best(draw: Draw) -> tuple[int, int, float]:
    """Return the k that the paper's split picks, the best k, and the ratio of their errors."""
    X, y, X_test = sample(draw, SPLIT_ROWS)
    half = SPLIT_ROWS // 2
    chosen = papers_rule(first_half, max_neighbors=half).fit(X, y).n_neighbors_
    # With noiseless test rows as its second half, a split reports the true error of every k.
    oracle = papers_rule(first_half, max_neighbors=max(half // 4, chosen))
    oracle.fit(np.vstack([X[:half], X_test]), np.append(y[:half], target(X_test)))
    errors = oracle.selection_errors_
    return chosen, oracle.n_neighbors_, errors[chosen - 1] / errors.min()


def main(output: Path) -> None:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()

    def trace(label: str, draw: Draw, growth: float) -> tuple[float, np.ndarray, str]:
        errors = np.array([error(draw, n, growth) for n in SIZES])
        slope = np.polyfit(np.log(SIZES), np.log(errors), 1)[0]
        (line,) = axes.loglog(SIZES, errors, "o-", markersize=4, label=label)
        return slope, errors, line.get_color()

    print("| Rows from | Slope | Optimal slope | `DataSplit`'s k | Best k | Ratio of errors |")
    print("| --- " * 6 + "|")
    for d in DIMENSIONS:
        rate, draw = 2 / (d + 2), partial(cube, d)
        slope, errors, colour = trace(f"cube, d = {d}", draw, rate)
        axes.loglog(SIZES, errors[0] * (SIZES / SIZES[0]) ** -rate, ":", color=colour)
        chosen, best, ratio = split_against_best(draw)
        print(f"| cube, d = {d} | {slope:.2f} | {-rate:.2f} | {chosen} | {best} | {ratio:.2f} |")
    print(f"| Cantor set | {trace('Cantor set', cantor_set, 0.5)[0]:.2f} | | | | |")

    axes.plot([], ":", color="grey", label="optimal slope, -2 / (d + 2)")
    axes.set(xlabel="Training rows", ylabel="Mean squared error")
    axes.set_xticks(SIZES[::2], [f"{n:,}" for n in SIZES[::2]])
    axes.set_xticks([], minor=True)
    axes.legend(frameon=False)
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    main(parser.parse_args().output)
