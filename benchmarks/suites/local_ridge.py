"""`LocalKernelRidge` after `LearnedMetric`: against exact `KernelRidge`, and as the rows grow."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import kinlearn
from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch
from benchmarks.datasets import Split

CHUNK = 600_000


@dataclass(frozen=True)
class Problem:
    """Mapped rows, and the alpha and the kernel that suit them."""

    split: Split
    settings: dict[str, Any]


def table(name: str, n_rows: int, folder: Path) -> Problem:
    """Read a table from the subfolder `tables` or `large`. Classes become 0/1 columns."""
    path = folder / name
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    frame = frame.drop_duplicates(list(frame.columns[:-1])).sample(frac=1, random_state=0)
    n_test = 20_000 if len(frame) > 50_000 else min(5_000, len(frame) // 4)
    train, test = slice(n_test, n_test + n_rows), slice(n_test)
    target = frame.pop("target").to_numpy()
    if path.name.startswith("cls"):
        classes = np.unique(target)
        y = (target[:, None] == classes[int(len(classes) == 2) :]).astype(float)
    else:
        y = target[:, None].astype(float)
    encoder = kinlearn.TableEncoder().fit(frame[train])
    X, X_test = encoder.transform(frame[train]), encoder.transform(frame[test])
    metric = kinlearn.LearnedMetric().fit(X, y[train])
    split = Split(metric.transform(X), y[train], metric.transform(X_test), y[test])
    return Problem(split, {"alpha": metric.alpha_, "kernel": metric.kernel_})


def ripples(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return 20 columns, of which six matter and are the widest. The noise is 0.3."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 20))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3] * X[:, 4]) + np.abs(X[:, 5]) / 2
    X[:, 6:] /= 10
    return X, y + 0.3 * random.normal(size=n_rows)


def synthetic(n_rows: int, folder: Path) -> Problem:
    settings = {"alpha": 0.05, "kernel": kinlearn.kernels.Exponential(0.1, 1.5)}
    return Problem(Split(*ripples(n_rows, seed=1), *ripples(20_000, seed=0)), settings)


def scored(fit: Callable[[], Any], data: Split, clock: Stopwatch) -> Scores:
    started = time.process_time()
    model = clock("fit", fit)
    busy = (time.process_time() - started) / len(clock.seconds["fit"])
    predictions = clock("predict", lambda: model.predict(data.X_test))
    clock("predict one row", lambda: model.predict(data.X_test[:1]))
    squares = np.sum((predictions - data.y_test) ** 2) / len(predictions)
    return {"RMSE": np.sqrt(squares), "CPU seconds of a fit": busy}


def local(problem: Problem, clock: Stopwatch) -> Scores:
    data, model = problem.split, kinlearn.LocalKernelRidge(**problem.settings)
    return scored(lambda: model.fit(data.X, data.y), data, clock)


def exact(problem: Problem, clock: Stopwatch) -> Scores:
    """The default `tol` would take longer, for the same error."""
    model = kinlearn.KernelRidge(**problem.settings, fit_intercept=True, tol=1e-3)
    return scored(lambda: model.fit(problem.split.X, problem.split.y), problem.split, clock)


def streamed(n_rows: int, problem: Problem, clock: Stopwatch) -> Scores:
    """The problem's own rows are the sample, and the first chunk. The others are drawn in turn."""
    from kinlearn.ridge.local.stream import Stream

    def fit() -> Any:
        model = kinlearn.LocalKernelRidge(**problem.settings, max_centers=200_000)
        stream = Stream.planned(model, problem.split.X, problem.split.y)
        sums = stream.sums(problem.split.X, problem.split.y)
        for chunk in range(1, n_rows // CHUNK):
            stream.add(sums, *ripples(CHUNK, seed=1 + chunk))
        return stream.solved(sums)

    return scored(fit, problem.split, clock)


LOCAL = [Contender(OURS, local)]
BOTH = [*LOCAL, Contender("exact KernelRidge", exact)]
CASES = [
    Case("local-protein-15000", partial(table, "tables/reg-protein.csv.gz", 15_000), BOTH),
    Case("local-diamonds-15000", partial(table, "tables/reg-diamonds.csv.gz", 15_000), BOTH),
    Case("local-sgemm-15000", partial(table, "large/reg-sgemm.parquet", 15_000), BOTH),
    Case("local-house-17000", partial(table, "tables/reg-house_8L.csv.gz", 17_000), BOTH),
    Case("local-adult-27000", partial(table, "tables/cls-adult.csv.gz", 27_000), BOTH),
    Case("local-sgemm-40000", partial(table, "large/reg-sgemm.parquet", 40_000), BOTH),
    Case("local-electricity-40000", partial(table, "tables/cls-electricity.csv.gz", 40_000), BOTH),
    Case("local-sgemm-120000", partial(table, "large/reg-sgemm.parquet", 120_000), LOCAL),
    Case("local-beijing-120000", partial(table, "large/reg-beijing_pm25.parquet", 120_000), LOCAL),
    *(Case(f"local-ripples-{n}", partial(synthetic, n), LOCAL) for n in (100_000, 1_000_000)),
    *(
        Case(
            f"streamed-ripples-{n}",
            partial(synthetic, CHUNK),
            [Contender(OURS, partial(streamed, n))],
        )
        for n in (3_000_000, 30_000_000)
    ),
]
