"""Gaussian SVMs on hundreds of classes, one machine for each pair."""

from functools import partial
from pathlib import Path

from sklearn.datasets import make_blobs

from benchmarks import datasets
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def blobs(n_rows: int, width: int, n_classes: int, spread: float, folder: Path) -> Split:
    """Overlapping clouds, with 1,000 more rows to test on."""
    X, y = make_blobs(n_rows + 1000, width, centers=n_classes, cluster_std=spread, random_state=0)
    return datasets.shuffled_split(X, y, n_rows)


CLASSES_200 = partial(blobs, 6000, 64, 200, 10)

CASES = [
    Machine(C=1).case("classes-200", CLASSES_200),
    Machine(C=1).case("classes-500", partial(blobs, 5000, 10, 500, 2)),
]
