"""Checks exported graphs against their models: `python -m benchmarks.export TABLES`.

TABLES is the folder of `benchmarks.boosting`. A model is fitted on the first rows of each table,
with a few gaps. It is then asked about held-out rows that have more gaps, placeholders, far values
and unseen categories. ONNX Runtime answers in a process that never imports kinlearn.

The difference is the largest of any probability, or of any estimate in the target's own unit.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from onnx import ModelProto, TensorProto

import kinlearn.onnx
from benchmarks.boosting import automatic, table_names, table_split
from kinlearn.tables.columns.encoders import CategoryEncoder

TOLERANCE = 1e-5

_QUERIES, _DAMAGED_SHARE = 1_000, 0.02

_RUNTIME = """
import sys, time
import numpy as np, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("model.onnx", options)
stored = np.load("inputs.npz")
inputs = {name: stored[name] for name in stored}
start = time.process_time()
outputs = session.run(None, inputs)
print(time.process_time() - start)
np.savez("outputs.npz", *outputs)
assert "kinlearn" not in sys.modules
"""


def inputs_for(graph: ModelProto, rows: Any) -> dict[str, np.ndarray]:
    """Return an array, or the columns of a frame, as the graph takes them."""
    if not isinstance(rows, pd.DataFrame):
        return {"X": np.asarray(rows, np.float64)}
    inputs = {}
    for declared in graph.graph.input:
        column = rows[declared.name]
        if declared.type.tensor_type.elem_type == TensorProto.STRING:
            inputs[declared.name] = column.astype(object).fillna("").to_numpy(str)
        elif declared.doc_string.startswith("Days"):
            days = (pd.to_datetime(column) - pd.Timestamp(0)) / pd.Timedelta(days=1)
            inputs[declared.name] = days.to_numpy(np.float64)
        else:
            inputs[declared.name] = pd.to_numeric(column, errors="coerce").to_numpy(np.float64)
    return inputs


def run_apart(graph: ModelProto, rows: Any) -> tuple[list[np.ndarray], float]:
    """Return the outputs, and the seconds that they took on one thread."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(graph.SerializeToString())
        np.savez(Path(folder, "inputs.npz"), **inputs_for(graph, rows))
        printed = subprocess.check_output([sys.executable, "-c", _RUNTIME], cwd=folder)
        with np.load(Path(folder, "outputs.npz")) as outputs:
            return list(outputs.values()), json.loads(printed)


def _with_gaps(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return frame.mask(random.random(frame.shape) < _DAMAGED_SHARE)


def _damaged(frame: pd.DataFrame, model: Any, random: np.random.Generator) -> pd.DataFrame:
    frame = _with_gaps(frame, random)
    for encoder in model.best_estimator_.schema.features.encoders:
        column, draws = frame[encoder.name], random.random((2, len(frame))) < _DAMAGED_SHARE / 2
        if model.kinds_[encoder.name] == "number" and column.dtype.kind == "f":
            frame[encoder.name] = column.mask(draws[0], -9999.0).mask(draws[1], 50 * column)
        elif type(encoder) is CategoryEncoder:
            frame[encoder.name] = column.astype(object).mask(draws[0], "never seen")
        elif model.kinds_[encoder.name] == "category":
            # With many values the spelling is a feature, which a graph has only for known ones.
            frame[encoder.name] = column.where(column.isin(encoder.values))
    return frame


def check(folder: Path, name: str, n_rows: int, families: list[str]) -> bool:
    """Print how one table's graph compares with its model, and tell whether they agree."""
    split, random = table_split(folder, name, 0).head(n_rows), np.random.default_rng(0)
    model = automatic(split.X, is_classifier := name.startswith("cls"))
    half = split.X.columns[::2]
    rows = split.X.assign(**_with_gaps(split.X[half], random))
    model.set_params(families=families, cv=2).fit(rows, split.y)
    queries = _damaged(
        pd.concat([rows[:50], split.X_test[:_QUERIES]], ignore_index=True), model, random
    )
    graph = kinlearn.onnx.export(model)
    (*labels, values), seconds = run_apart(graph, queries)
    predicted = model.predict(queries)
    expected = model.predict_proba(queries) if is_classifier else predicted[:, None]
    difference = np.abs(values - expected).max()
    wrong = sum(np.sum(own != predicted) for own in labels)
    kind = type(model.best_estimator_.estimator_).__name__
    print(
        f"{name:22}{kind:28}difference {difference:.0e}  "
        f"{wrong} other labels  {graph.ByteSize() / 1e6:5.1f} MB  "
        f"{1e6 * seconds / len(queries):4.0f} µs a row",
        flush=True,
    )
    return bool(difference <= TOLERANCE and not wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=[""], help="parts of their names")
    parser.add_argument("--rows", type=int, default=1_500, help="past 6,000, ridge is local")
    parser.add_argument("--families", nargs="+", default=["ridge"])
    given = parser.parse_args()
    names = [name for name in table_names(given.folder) if any(p in name for p in given.tables)]
    with warnings.catch_warnings(action="ignore"):
        agreed = [check(given.folder, name, given.rows, given.families) for name in names]
    print(f"{sum(agreed)} of {len(agreed)} agree to {TOLERANCE:g}.")
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
