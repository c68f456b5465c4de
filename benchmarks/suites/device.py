"""The PyTorch back end on the device that `--device` names, against the native core.

Times include the transfers. The rounds, synchronisations and bytes are those of a whole fit.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

from benchmarks import datasets
from benchmarks.case import DEVICE_VARIABLE, OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split

DEVICE = os.environ.get(DEVICE_VARIABLE)


def noisy(n_rows: int, folder: Path) -> Split:
    """One label in twenty is wrong, since half of those that are drawn anew change."""
    X, y = make_classification(n_rows + 5000, 20, n_informative=10, flip_y=0.1, random_state=0)
    return datasets.shuffled_split(X, y, n_rows)


def ten_classes(folder: Path) -> Split:
    X, y = make_classification(
        25_000, 20, n_informative=12, n_classes=10, n_clusters_per_class=1, random_state=0
    )
    return datasets.shuffled_split(X, y, 20_000)


def machine(device: str, data: Split, clock: Stopwatch) -> Scores:
    from kinlearn import SVC

    fit = partial(SVC(device=device).fit, data.X, data.y)
    model = clock("fit", fit)
    scores = {
        "Test score": model.score(data.X_test, data.y_test),
        "kkt_violation_": model.kkt_violation_,
    }
    if device != "cpu":
        from benchmarks.traffic import traffic_of

        scores |= traffic_of(fit)
    return scores


def vectors(n_rows: int, n_queries: int, folder: Path) -> list[np.ndarray]:
    rows = np.random.default_rng(0).standard_normal((n_rows + n_queries, 384), np.float32)
    return np.split(rows, [n_rows])


def search(device: str, rows: list[np.ndarray], clock: Stopwatch) -> Scores:
    from kinlearn import NearestNeighbors

    model = NearestNeighbors(10, device=device)
    return {
        "Mean distance": clock("search", lambda: model.fit(rows[0]).kneighbors(rows[1]))[0].mean()
    }


def plain_torch(rows: list[np.ndarray], clock: Stopwatch) -> Scores:
    import torch

    def run() -> np.ndarray:
        X, queries = (torch.tensor(part, device=DEVICE.removeprefix("torch:")) for part in rows)
        batches = queries.split(2**29 // len(X))
        return (
            torch.cat([torch.cdist(b, X).topk(10, largest=False).values for b in batches])
            .cpu()
            .numpy()
        )

    return {"Mean distance": clock("search", run).mean()}


def both(run: object) -> list[Contender]:
    return [
        Contender(OURS, partial(run, DEVICE), "torch"),
        Contender("native core", partial(run, "cpu")),
    ]


SEARCHES = [*both(search), Contender("torch.cdist, not exact", plain_torch, "torch")]
ALL = [
    *(Case(f"noisy-{n}", partial(noisy, n), both(machine)) for n in (10_000, 40_000, 1_000_000)),
    Case("ten-classes", ten_classes, both(machine)),
    Case(
        "fashion-standardised",
        lambda folder: datasets.fashion(folder).standardised(),
        both(machine),
    ),
    Case("search-30000", partial(vectors, 30_000, 3000), SEARCHES),
    Case("search-1000000", partial(vectors, 1_000_000, 100_000), SEARCHES),
]
CASES = ALL if DEVICE else []
