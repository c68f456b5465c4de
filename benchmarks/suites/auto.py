"""`AutoClassifier` with no arguments, on unscaled data."""

from pathlib import Path

from sklearn.datasets import load_svmlight_files

from benchmarks import datasets
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.suites.linear import tested


def svmguide1(folder: Path) -> Split:
    """Read `svmguide1` and `svmguide1.t`, which are in LIBSVM's format."""
    X, y, X_test, y_test = load_svmlight_files([folder / "svmguide1", folder / "svmguide1.t"])
    return Split(X.toarray(), y, X_test.toarray(), y_test)


def automatic(data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import AutoClassifier

    return tested(AutoClassifier(), data, clock)


CASES = [
    Case("auto-svmguide1", svmguide1, [Contender(OURS, automatic)]),
    Case(
        "auto-letter",
        lambda folder: datasets.published_split(folder, "letter"),
        [Contender(OURS, automatic)],
    ),
]
