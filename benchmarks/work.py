"""How much work an SVM fit does. Unlike its time, its passes are the same on every run."""

import time
import timeit
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np

from benchmarks.case import Scores

PRECISIONS = ("int8", "int16", "float32", "float64")
PRODUCT_ROWS = 2048


@dataclass
class WorkMeter:
    """Reads the native core's totals before and after each fit that it is given."""

    values: dict[str, int] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    serial_shares: list[float] = field(default_factory=list)

    def fit(self, model: Any, X: np.ndarray, y: np.ndarray) -> Any:
        from kinlearn._core import work_done

        before, start = work_done(), time.perf_counter()
        model.fit(X, y)
        self.seconds.append(time.perf_counter() - start)
        done = {name: total - before[name] for name, total in work_done().items()}
        self.serial_shares.append(1 - 1e-9 * done["shared_nanoseconds"] / self.seconds[-1])
        self.values = {name: done[name] for name in PRECISIONS if done[name]}
        return model

    def scores(self, X: np.ndarray, support: np.ndarray) -> Scores:
        """A pass, and a product, is of every row against every support vector."""
        one_pass = X.shape[0] * len(support)
        scores = {f"Passes, {name}": count / one_pass for name, count in self.values.items()}
        if isinstance(X, np.ndarray):
            scores["Time over one product"] = median(self.seconds) / product_seconds(X, X[support])
        return scores | {"Share on one thread": median(self.serial_shares)}


def product_seconds(A: np.ndarray, B: np.ndarray) -> float:
    """Return the time of NumPy's A Bᵀ in float32, from the best of a few blocks of its rows."""
    rows, columns = A[:PRODUCT_ROWS].astype(np.float32), B.astype(np.float32)
    out = np.empty((len(rows), len(columns)), np.float32)
    times = timeit.repeat(lambda: np.matmul(rows, columns.T, out=out), number=1, repeat=5)
    return min(times) * len(A) / len(rows)
