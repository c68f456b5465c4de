"""Scores the mutual rule against the plain one: `python -m benchmarks.mutual_accuracy DATA`.

DATA is the folder that benchmarks/datasets.py describes, with abalone, dna and kin8nm in the same
form. Scores are means over 5 shuffled folds, and each model chooses k within its training rows.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets as bundled
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kinlearn
from benchmarks import datasets

Problem = tuple[str, str, np.ndarray, np.ndarray]


def problems(folder: Path) -> Iterator[Problem]:
    for name in ("dna", "letter", "magic"):
        yield name, "Classifier", *datasets.table(folder, name)
    for name in ("digits", "breast_cancer", "wine"):
        yield name, "Classifier", *getattr(bundled, f"load_{name}")(return_X_y=True)
    for name in ("kin8nm", "california", "abalone"):
        yield name, "Regressor", *datasets.table(folder, name)
    yield "diabetes", "Regressor", *bundled.load_diabetes(return_X_y=True)


def fold_scores(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the score on each fold, and the median k."""
    folds = KFold(5, shuffle=True, random_state=0)
    pipeline = make_pipeline(StandardScaler(), model)
    results = cross_validate(pipeline, X, y, cv=folds, return_estimator=True)
    chosen = [fitted[-1].n_neighbors_ for fitted in results["estimator"]]
    return results["test_score"], int(np.median(chosen))


def row(name: str, kind: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    plain, plain_k = fold_scores(getattr(kinlearn, f"KNeighbors{kind}")("auto"), X, y)
    mutual, mutual_k = fold_scores(getattr(kinlearn, f"MutualNeighbors{kind}")(), X, y)
    standardised = StandardScaler().fit_transform(X)
    alone = kinlearn.mutual_neighbors_graph(standardised, 5).getnnz(axis=1) == 0
    gains = mutual - plain
    return [
        name.replace("_", " "),
        f"{X.shape[0]:,} x {X.shape[1]}",
        f"{kinlearn.hubness(standardised, 10).plain.skewness:.1f}",
        f"{alone.mean():.0%}",
        "R²" if kind == "Regressor" else "accuracy",
        f"{plain.mean():.3f} ({plain_k})",
        f"{mutual.mean():.3f} ({mutual_k})",
        f"{gains.mean():+.3f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.3f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    print("| Data | Size | Skewness | Alone | Score | Plain (k) | Mutual (k) | Gain |")
    print("| --- " * 8 + "|")
    for problem in problems(folder):
        print(f"| {' | '.join(row(*problem))} |")
