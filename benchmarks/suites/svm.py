"""Gaussian SVMs on eight public problems.

Prediction is timed and scored on at most 5,000 test rows, which keeps the slowest peers bearable.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks import datasets
from benchmarks.case import Case
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def letter(folder: Path) -> Split:
    return datasets.published_split(folder, "letter").standardised()


def letter_halves(folder: Path) -> Split:
    """A to M against N to Z."""
    data = letter(folder)
    return replace(data, y=data.y // 13, y_test=data.y_test // 13)


def _case(name: str, machine: Machine, load: Callable[[Path], Split]) -> Case:
    case = machine.case(name, lambda folder: load(folder).head(test=5000))
    ours, *peers = case.contenders
    return replace(case, contenders=[ours, ours.under("OMP_NUM_THREADS=1"), *peers])


CASES = [
    _case(
        "a9a",
        Machine(C=1, sparse_suits_scikit_learn=True),
        lambda folder: datasets.published_split(folder, "a9a"),
    ),
    _case("ijcnn1", Machine(C=10), lambda folder: datasets.published_split(folder, "ijcnn1")),
    _case("magic", Machine(C=10), lambda folder: datasets.magic(folder).standardised()),
    _case("letter-2", Machine(C=10), letter_halves),
    _case("fashion-2", Machine(C=10), lambda folder: datasets.fashion(folder, classes=[0, 6])),
    _case("letter-26", Machine(C=10), letter),
    _case("fashion-10", Machine(C=10), lambda folder: datasets.fashion(folder, 10_000)),
    _case("california-svr", Machine(C=10, estimator="SVR"), datasets.california),
]
