"""Gaussian SVMs on wide, real-valued rows: float32 embeddings, and standardised pixels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def two_classes(folder: Path) -> Split:
    """Classes 0, 2, 3 and 7 against the rest."""
    data = datasets.embeddings(folder)
    y, y_test = (1 * np.isin(labels, [0, 2, 3, 7]) for labels in (data.y, data.y_test))
    return replace(data, y=y, y_test=y_test)


def class_numbers(folder: Path) -> Split:
    """The number of the class stands in for a quantity."""
    data = datasets.embeddings(folder).head(10_000)
    return replace(data, y=(data.y - 4.5) / 2.87, y_test=(data.y_test - 4.5) / 2.87)


def off_levels(folder: Path) -> Split:
    """Rows that are not whole numbers of any one step, so bytes cannot stand for them."""
    return datasets.fashion(folder, classes=[0, 6]).standardised()


CASES = [
    Machine(C=10).case("embeddings-2", two_classes),
    Machine(C=10).case("embeddings-10", datasets.embeddings),
    Machine(C=1, estimator="SVR").case("embeddings-svr", class_numbers),
    Machine(C=10).case("fashion-2-standardised", off_levels),
]
