"""Scores `Auto*` against gradient boosting on tables: `python -m benchmarks.boosting TABLES CACHE`.

TABLES holds regressions as `reg-NAME` and classifications as `cls-NAME`, each with a column
`target`. Rows with repeated features are removed, the rest are shuffled, and a quarter is held out.

- A `.csv.gz` file is a small table: at most 5,000 rows are held out, and at most 10,000 train.
- A `.parquet` file is a large one: at most 5,000 are held out (20,000 of over 50,000), and at most
  120,000 train.

The error is RMSE, or the Brier score for classes. A lone column of text is scored by the share of
wrong classes, and its one peer is TF-IDF with `LinearSVC`.

Each result is kept in the folder CACHE, and is not computed again while its file is there.
"""

import argparse
import json
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import kinlearn
from benchmarks.datasets import Split

SMALL, LARGE = ".csv.gz", ".parquet"


def table_names(folder: Path) -> list[str]:
    return sorted(
        path.name.removesuffix(suffix)
        for suffix in (SMALL, LARGE)
        for path in folder.glob(f"*{suffix}")
    )


def table_split(folder: Path, name: str, seed: int) -> Split:
    """Return data frames whose words are strings, and targets whose classes are numbered."""
    large = (folder / f"{name}{LARGE}").exists()
    if large:
        frame = pd.read_parquet(folder / f"{name}{LARGE}")
    else:
        frame = pd.read_csv(folder / f"{name}{SMALL}", keep_default_na=False)
    frame = frame.drop_duplicates(subset=frame.columns.drop("target"))
    frame = frame.iloc[np.random.default_rng(seed).permutation(len(frame))]
    target = frame.pop("target").to_numpy()
    y = (
        np.unique(target, return_inverse=True)[1]
        if name.startswith("cls")
        else target.astype(float)
    )
    held_out = min(len(frame) // 4, 20_000 if large and len(frame) > 50_000 else 5_000)
    split = Split(frame[held_out:], y[held_out:], frame[:held_out], y[:held_out])
    return split.head(120_000 if large else 10_000)


def words(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes(exclude="number"))


def is_lone_text(X: pd.DataFrame) -> bool:
    return X.shape[1] == 1 and bool(words(X))


def with_categories(split: Split) -> Split:
    """Return the split with words as categories, in which a gap is one more value."""
    both = pd.concat([split.X, split.X_test])
    names = words(both)
    both = both.fillna(dict.fromkeys(names, "")).astype(dict.fromkeys(names, "category"))
    return Split(both[: len(split.y)], split.y, both[len(split.y) :], split.y_test)


def automatic(X: pd.DataFrame, classes: bool) -> Any:
    return kinlearn.AutoClassifier() if classes else kinlearn.AutoRegressor()


def compact(X: pd.DataFrame, classes: bool) -> Any:
    return automatic(X, classes).set_params(compact=True)


def catboost(X: pd.DataFrame, classes: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if classes else CatBoostRegressor
    return kind(cat_features=words(X), verbose=False, allow_writing_files=False)


class StoppedLightGBM:
    """LightGBM, stopped after 50 rounds without gain on a tenth of the rows."""

    def __init__(self, X: pd.DataFrame, classes: bool) -> None:
        from lightgbm import LGBMClassifier, LGBMRegressor

        kind = LGBMClassifier if classes else LGBMRegressor
        self.model = kind(
            num_leaves=127, learning_rate=0.05, colsample_bytree=0.8, n_estimators=3_000, verbose=-1
        )

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        from lightgbm import early_stopping

        tenth, stop = len(y) // 10, early_stopping(50, verbose=False)
        self.model.fit(X[tenth:], y[tenth:], eval_X=X[:tenth], eval_y=y[:tenth], callbacks=[stop])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(X)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(X)


def skrub(X: pd.DataFrame, classes: bool) -> Any:
    from skrub import tabular_pipeline

    return tabular_pipeline("classifier" if classes else "regressor")


def tfidf(X: pd.DataFrame, classes: bool) -> Any:
    terms = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(make_column_transformer((terms, X.columns[0])), LinearSVC())


def histogram(X: pd.DataFrame, classes: bool) -> Any:
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return kind(random_state=0)


def mutual(step: type, X: pd.DataFrame, classes: bool) -> Any:
    rule = kinlearn.MutualNeighborsClassifier if classes else kinlearn.MutualNeighborsRegressor
    return make_pipeline(kinlearn.TableEncoder(), step(), rule())


CONTENDERS: dict[str, Callable[[pd.DataFrame, bool], Any]] = {
    "kinlearn": automatic,
    "compact": compact,
    "catboost": catboost,
    "lightgbm": StoppedLightGBM,
    "skrub": skrub,
    "tfidf": tfidf,
    "histogram": histogram,
    "mutual-standardised": partial(mutual, StandardScaler),
    "mutual-learned": partial(mutual, kinlearn.LearnedMetric),
}
PEERS = ["catboost", "lightgbm", "skrub", "tfidf"]
TAKE_CATEGORIES = {"catboost", "lightgbm", "histogram"}


def suits(contender: str, X: pd.DataFrame) -> bool:
    """Say whether a contender is made for such a table."""
    if is_lone_text(X):
        return contender in ("kinlearn", "tfidf")
    return bool(words(X)) if contender == "skrub" else contender != "tfidf"


def error(model: Any, split: Split, classes: bool) -> float:
    if not classes:
        return float(np.sqrt(np.mean((model.predict(split.X_test) - split.y_test) ** 2)))
    if is_lone_text(split.X):
        return float(np.mean(model.predict(split.X_test) != split.y_test))
    truth = split.y_test[:, None] == np.unique(split.y)
    return float(np.mean(np.sum((model.predict_proba(split.X_test) - truth) ** 2, axis=1)))


def measure(split: Split, classes: bool, contender: str) -> dict[str, float]:
    if contender in TAKE_CATEGORIES:
        split = with_categories(split)
    model = CONTENDERS[contender](split.X, classes)
    start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(split.X, split.y)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    found = {"seconds": seconds, "cpu_seconds": cpu_seconds, "error": error(model, split, classes)}
    return found | {"bytes": file_size(model)} if contender == "compact" else found


def file_size(model: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        kinlearn.save(model, path := Path(folder, "model.kin"))
        return path.stat().st_size


def report(results: pd.DataFrame) -> str:
    """Return a Markdown table of errors and times, each the mean of the splits.

    Where kinlearn and a peer both ran, the last column is kinlearn's error over the best peer's.
    """
    means = results.groupby(["table", "contender"]).mean()
    errors, seconds = means.error.unstack(), means.seconds.unstack()
    names = [name for name in CONTENDERS if name in errors]
    ratios = errors.get("kinlearn", np.nan) / errors.reindex(columns=PEERS).min(axis=1)

    def cell(table: str, name: str) -> str:
        value = errors[name][table]
        return "" if np.isnan(value) else f"{value:.4g} ({seconds[name][table]:.1f} s)"

    rows = [["Table", *names, "Over the best peer"], ["---"] * (len(names) + 2)]
    for table, ratio in ratios.sort_values().items():
        shown = "" if np.isnan(ratio) else f"{ratio:.3f}" if ratio < 1 else f"**{ratio:.3f}**"
        rows.append([table, *(cell(table, name) for name in names), shown])
    totals = [f"{seconds[name].sum():.0f} s" for name in names]
    wins = f"median {ratios.median():.3f}, {(ratios < 1).sum()} of {ratios.count()} won"
    rows.append(["In all", *totals, wins if ratios.count() else ""])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if {"kinlearn", "compact"} <= set(names):
        median, largest = (errors.compact / errors.kinlearn).median(), results["bytes"].max()
        lines += ["", f"Compact over default: median {median:.3f}. Largest file: {largest:,.0f} B."]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="TABLES")
    parser.add_argument("cache", type=Path, metavar="CACHE")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--tables", nargs="+", help="only those whose names hold one of these")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=["kinlearn", *PEERS])
    options, results = parser.parse_args(), []
    parts = options.tables or [""]
    names = [name for name in table_names(options.folder) if any(part in name for part in parts)]
    if not names:
        parser.error(f"there is no such table in {options.folder}")
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", kinlearn.DataWarning)
    for seed, name in product(range(options.splits), names):
        split = table_split(options.folder, name, seed)
        for contender in options.contenders:
            if not suits(contender, split.X):
                continue
            path = options.cache / f"{name}.{seed}.{contender}.json"
            if not path.exists():
                path.write_text(json.dumps(measure(split, name.startswith("cls"), contender)))
            results.append({"table": name, "contender": contender} | json.loads(path.read_text()))
    print(report(pd.DataFrame(results)))


if __name__ == "__main__":
    main()
