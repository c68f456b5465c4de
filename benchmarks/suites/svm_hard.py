"""Awkward SVM problems, with each library's optimality recomputed in float64."""

from dataclasses import replace
from pathlib import Path

from sklearn.datasets import make_classification

from benchmarks import datasets
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def imbalanced(folder: Path) -> Split:
    """About one row in seventy is positive."""
    X, y = make_classification(45_000, 20, n_informative=10, weights=[0.99], random_state=0)
    return datasets.shuffled_split(X, y, 40_000)


def unscaled(folder: Path) -> Split:
    """California's raw columns, whose spreads run from 2 to 2,000: is a house dear?"""
    data = datasets.shuffled_split(*datasets.table(folder, "california"), 12_000)
    return replace(data, y=1 * (data.y > 200_000), y_test=1 * (data.y_test > 200_000))


CASES = [
    Machine(C=1000, audited=True).case(
        "magic-C1000", lambda folder: datasets.magic(folder).standardised()
    ),
    Machine(C=100_000, audited=True).case(
        "magic-3000-C100000", lambda folder: datasets.magic(folder, 3000).standardised()
    ),
    Machine(C=10, audited=True).case("imbalanced", imbalanced),
    Machine(C=10, audited=True).case("unscaled", unscaled),
]
