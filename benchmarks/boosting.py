"""Scores `Auto*` against gradient boosting on tables: `python -m benchmarks.boosting TABLES CACHE`.

TABLES holds regressions as `reg-NAME.csv.gz` and classifications as `cls-NAME.csv.gz`, each with
a header and a column `target`. Rows with repeated features are removed and the rest shuffled. A
quarter (at most 5,000) is held out, and at most 10,000 train. The error is RMSE, or the Brier
score for classes. Every contender runs at its defaults.

Each result is kept in the folder CACHE, and is not computed again while its file is there.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.datasets import Split


@dataclass(frozen=True)
class Outcome:
    """What one contender did on one split of one table."""

    error: float
    wall_seconds: float
    cpu_seconds: float
    threads: int


def table_names(folder: Path) -> list[str]:
    return sorted(path.name.removesuffix(".csv.gz") for path in folder.glob("*.csv.gz"))


def table_split(folder: Path, name: str, seed: int) -> Split:
    """Return data frames whose words are categories, and targets whose classes are numbered."""
    frame = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False)
    frame = frame.drop_duplicates(subset=frame.columns.drop("target"))
    frame = frame.iloc[np.random.default_rng(seed).permutation(len(frame))]
    target = frame.pop("target").to_numpy()
    y = (
        np.unique(target, return_inverse=True)[1]
        if name.startswith("cls")
        else target.astype(float)
    )
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    held_out = min(len(frame) // 4, 5_000)
    return Split(frame[held_out:], y[held_out:], frame[:held_out], y[:held_out]).head(10_000)


def catboost(X: pd.DataFrame, classes: bool, threads: int) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostClassifier if classes else CatBoostRegressor)(
        cat_features=list(X.select_dtypes("category")),
        thread_count=threads,
        verbose=False,
        allow_writing_files=False,
    )


def histogram(X: pd.DataFrame, classes: bool, threads: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    model = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return model(random_state=0)


def automatic(X: pd.DataFrame, classes: bool, threads: int) -> Any:
    from kinlearn import AutoClassifier, AutoRegressor

    return AutoClassifier() if classes else AutoRegressor()


CONTENDERS: dict[str, Callable[[pd.DataFrame, bool, int], Any]] = {
    "kinlearn": automatic,
    "catboost": catboost,
    "histogram": histogram,
}


def error(model: Any, split: Split, classes: bool) -> float:
    if not classes:
        return float(np.sqrt(np.mean((model.predict(split.X_test) - split.y_test) ** 2)))
    truth = split.y_test[:, None] == np.unique(split.y)
    return float(np.mean(np.sum((model.predict_proba(split.X_test) - truth) ** 2, axis=1)))


def measure(folder: Path, name: str, seed: int, contender: str, threads: int) -> Outcome:
    split, classes = table_split(folder, name, seed), name.startswith("cls")
    model = CONTENDERS[contender](split.X, classes, threads)
    with threadpool_limits(threads):
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(split.X, split.y)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return Outcome(error(model, split, classes), wall, cpu, threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--contenders", nargs="*", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--splits", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    names = table_names(options.tables)
    for seed in options.splits:
        for name in names[::2] + names[1::2]:
            for contender in options.contenders:
                path = options.cache / f"{name}.{seed}.{contender}.json"
                if not path.exists():
                    outcome = measure(options.tables, name, seed, contender, options.threads)
                    path.write_text(json.dumps(asdict(outcome)))


if __name__ == "__main__":
    main()
