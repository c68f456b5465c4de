"""Measures reasons and guards: `python -m benchmarks.production [TABLES]`.

Without TABLES, it times the reasons for 1,000 rows of 20 columns, by a ridge model of 10,000 rows.

With the folder of `benchmarks.boosting`, it fits a linear model to each table. It counts the alarms
that the held-out rows raise, all together and in batches of 100. Then it spoils the most important
column of numbers in three ways, and says what the guards make of each.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import kinlearn
from benchmarks.boosting import automatic, table_names, table_split
from kinlearn.auto.model import ScaledModel
from kinlearn.profile.watched import Alarm

FAULTS = {"x 100": 100, "/ 12": 1 / 12, "zeros": 0}


def time_reasons() -> str:
    X, y = make_friedman1(11_000, 20, noise=1, random_state=0)
    model = kinlearn.AutoRegressor(families=["ridge"]).fit(X[1000:], y[1000:])
    start, cpu_start = time.perf_counter(), time.process_time()
    model.explain(X[:1000])
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return f"Reasons for 1,000 rows: {seconds:.1f} s, and {cpu_seconds:.1f} s of CPU time."


def alarms(model: ScaledModel, X: pd.DataFrame) -> list[Alarm]:
    guard = model.guard()
    guard.add(model.encoded(X))
    return guard.alarms()


def try_guards(folder: Path, name: str) -> dict[str, object]:
    split = table_split(folder, name, 0)
    auto = automatic(split.X, name.startswith("cls")).set_params(families=["linear"], C=1)
    model, X = auto.fit(split.X, split.y).best_estimator_, split.X_test
    batches = [X, *(X[start : start + 100] for start in range(0, len(X) - 99, 100))]
    row = {"table": name, "batches": len(batches)}
    row["false alarms"] = sum(len(alarms(model, batch)) for batch in batches)
    is_number = [auto.kinds_.get(column) == "number" for column in X]
    column = X.columns[np.argmax(auto.feature_importances_ * is_number)]
    for fault, factor in FAULTS.items():
        spoilt = X.assign(**{column: factor * pd.to_numeric(X[column], errors="coerce")})
        found = alarms(model, spoilt)
        row[fault] = "refused" if any(a.is_far for a in found) else "named" if found else "missed"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", metavar="TABLES")
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore", kinlearn.DataWarning)
    if folder is None:
        print(time_reasons())
    else:
        rows = [try_guards(folder, name) for name in table_names(folder)]
        print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
