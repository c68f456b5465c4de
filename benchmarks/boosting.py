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
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kinlearn
from benchmarks.datasets import Split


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


def automatic(X: pd.DataFrame, classes: bool) -> Any:
    return kinlearn.AutoClassifier() if classes else kinlearn.AutoRegressor()


def catboost(X: pd.DataFrame, classes: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind, words = CatBoostClassifier if classes else CatBoostRegressor, X.select_dtypes("category")
    return kind(cat_features=list(words), verbose=False, allow_writing_files=False)


def histogram(X: pd.DataFrame, classes: bool) -> Any:
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return kind(random_state=0)


def mutual(step: type, X: pd.DataFrame, classes: bool) -> Any:
    rule = kinlearn.MutualNeighborsClassifier if classes else kinlearn.MutualNeighborsRegressor
    return make_pipeline(kinlearn.TableEncoder(), step(), rule())


CONTENDERS: dict[str, Callable[[pd.DataFrame, bool], Any]] = {
    "catboost": catboost,
    "kinlearn": automatic,
    "histogram": histogram,
    "mutual-standardised": partial(mutual, StandardScaler),
    "mutual-learned": partial(mutual, kinlearn.LearnedMetric),
}


def error(model: Any, split: Split, classes: bool) -> float:
    if not classes:
        return float(np.sqrt(np.mean((model.predict(split.X_test) - split.y_test) ** 2)))
    truth = split.y_test[:, None] == np.unique(split.y)
    return float(np.mean(np.sum((model.predict_proba(split.X_test) - truth) ** 2, axis=1)))


def measure(folder: Path, name: str, seed: int, contender: str) -> dict[str, float]:
    split, classes = table_split(folder, name, seed), name.startswith("cls")
    model, start = CONTENDERS[contender](split.X, classes), time.perf_counter()
    model.fit(split.X, split.y)
    return {"seconds": time.perf_counter() - start, "error": error(model, split, classes)}


def report(results: pd.DataFrame) -> str:
    """Return a Markdown table of errors over CatBoost's, each the mean of the splits."""
    means = results.groupby(["table", "contender"]).mean()
    errors, seconds = means.error.unstack(), means.seconds.unstack()
    ratios = errors[["kinlearn", "histogram"]].div(errors.catboost, axis=0)
    rule = errors["mutual-learned"] / errors["mutual-standardised"]
    rows = [
        ["Table", "kinlearn", "Histogram boosting", "Seconds, kinlearn and CatBoost", "Mutual rule"]
    ]
    rows.append(["---"] * 5)
    for name, (ours, theirs) in ratios.sort_values("kinlearn").iterrows():
        times = f"{seconds.kinlearn[name]:.1f}, {seconds.catboost[name]:.1f}"
        shown = f"{ours:.3f}" if ours < 1 else f"**{ours:.3f}**"
        rows.append([name, shown, f"{theirs:.3f}", times, f"{rule[name]:.2f}"])
    total = f"in all {seconds.kinlearn.sum():.0f}, {seconds.catboost.sum():.0f}"
    rows.append(["Median", *map("{:.3f}".format, ratios.median()), total, f"{rule.median():.2f}"])
    rows.append(["Tables won", *map(str, (ratios < 1).sum()), "", str((rule < 1).sum())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    options, results = parser.parse_args(), []
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", kinlearn.DataWarning)
    for seed, name, contender in product(
        range(options.splits), table_names(options.tables), CONTENDERS
    ):
        path = options.cache / f"{name}.{seed}.{contender}.json"
        if not path.exists():
            path.write_text(json.dumps(measure(options.tables, name, seed, contender)))
        results.append({"table": name, "contender": contender} | json.loads(path.read_text()))
    print(report(pd.DataFrame(results)))


if __name__ == "__main__":
    main()
