"""Linear SVMs on the TF-IDF of 40,000 generated texts: 100,000 words and 8 classes."""

from importlib import import_module
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split
from benchmarks.suites.linear import LOSSES


def topics(folder: Path, n_rows: int = 42_000, n_words: int = 100_000) -> Split:
    """Words follow Zipf's law, and one in twelve comes from the ranking of the text's class."""
    random = np.random.default_rng(0)
    y = random.integers(8, size=n_rows)
    texts = np.arange(n_rows).repeat(random.integers(30, 170, n_rows))
    ranks = (n_words ** random.random(len(texts))).astype(int) - 1
    rankings = np.array([random.permutation(n_words) for _ in range(8)])
    topical = (random.random(len(texts)) < 1 / 12) & (ranks > 20)
    words = np.where(topical, rankings[y[texts], ranks], ranks)
    counts = sparse.csr_matrix((np.ones(len(texts)), (texts, words)), (n_rows, n_words))
    X = TfidfTransformer().fit_transform(counts)
    return Split(X[:-2000], y[:-2000], X[-2000:], y[-2000:])


def machine(name: str, module: str, loss: str) -> Contender:
    def run(data: Split, clock: Stopwatch) -> Scores:
        model = import_module(module).LinearSVC(loss=loss)
        clock("fit", lambda: model.fit(data.X, data.y))
        signs = np.where(data.y[:, None] == model.classes_, 1, -1)
        losses = LOSSES[loss](signs * model.decision_function(data.X))
        objective = losses.sum() + np.sum(model.coef_**2) / 2
        return {"Objective": objective, "Test score": model.score(data.X_test, data.y_test)}

    return Contender(name, run)


CASES = [
    Case(
        f"tfidf-{loss}",
        topics,
        [machine(OURS, "kinlearn", loss), machine("scikit-learn", "sklearn.svm", loss)],
    )
    for loss in ("hinge", "squared_hinge")
]
