"""Large SVM problems: all of Fashion-MNIST, and the memory that 200,000 rows take."""

from pathlib import Path

from sklearn.datasets import make_classification

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender
from benchmarks.datasets import Split
from benchmarks.machines import Machine


def many_rows(folder: Path) -> Split:
    """The training rows take 32 MB."""
    X, y = make_classification(205_000, 20, n_informative=10, class_sep=2, random_state=0)
    return datasets.shuffled_split(X, y, 200_000)


MACHINE = Machine(C=10)

CASES = [
    Case(
        "fashion-full",
        datasets.fashion,
        [Contender(OURS, MACHINE.kinlearn), *MACHINE.intel_peers()],
    ),
    Case("rows-200000", many_rows, [Contender(OURS, Machine(C=1).kinlearn)]),
]
