"""`kinlearn train` on more rows than memory holds: `python -m benchmarks.streaming FOLDER`.

It writes Parquet files of 20 columns into FOLDER, and trains on them under a cap on memory, as
`ulimit -v` sets. With --in-memory, `AutoRegressor` fits the first million rows instead, with no
cap. The model is scored on new rows. It needs Linux, and 85 bytes of disk for each row.
"""

import argparse
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import kinlearn

ROWS_PER_FILE, TEST_ROWS = 1_000_000, 100_000
NOISE = 1.0


def friedman(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return rows of Friedman's first function, which reads 5 of the columns, and its values."""
    random = np.random.default_rng(seed)
    X = random.random((n_rows, 20), np.float32)
    a, b, c, d, e = X[:, :5].T.astype(float)
    values = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    frame = pd.DataFrame(X, columns=[f"x{place}" for place in range(20)])
    return frame.assign(target=(values + NOISE * random.normal(size=n_rows)).astype("f")), values


def write(folder: Path, n_rows: int) -> None:
    folder.mkdir(parents=True)
    for number, start in enumerate(range(0, n_rows, ROWS_PER_FILE)):
        frame = friedman(min(ROWS_PER_FILE, n_rows - start), seed=1 + number)[0]
        frame.to_parquet(folder / f"part.{number}.parquet", compression=None, use_dictionary=False)


def streamed(data: Path, model: Path, cap: int) -> None:
    command = [sys.executable, "-m", "kinlearn", "train", data, "--target=target", "-o", model]
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (cap, cap))
    start = time.perf_counter()
    subprocess.run(command, preexec_fn=limit, check=True)
    report(data.name, model, time.perf_counter() - start, resource.RUSAGE_CHILDREN)


def in_memory(data: Path, model: Path) -> None:
    frame, start = pd.read_parquet(data), time.perf_counter()
    kinlearn.save(kinlearn.AutoRegressor().fit(frame, frame.pop("target")), model)
    report(data.name, model, time.perf_counter() - start, resource.RUSAGE_SELF)


def report(name: str, model: Path, seconds: float, whose_usage: int) -> None:
    usage, (frame, values) = resource.getrusage(whose_usage), friedman(TEST_ROWS, seed=0)
    predicted = kinlearn.load(model).predict(frame.drop(columns="target"))
    print(
        f"{name}: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB, a file of {model.stat().st_size / 1e6:.0f} MB, "
        f"RMSE {np.sqrt(np.mean((predicted - frame['target']) ** 2)):.4f}, "
        f"or against the values without noise {np.sqrt(np.mean((predicted - values) ** 2)):.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--cap", type=float, default=4, help="in GB")
    parser.add_argument("--in-memory", action="store_true", help="fit only the first million")
    arguments = parser.parse_args()
    data = arguments.folder / f"rows-{arguments.rows}"
    if not data.exists():
        write(data, arguments.rows)
    if arguments.in_memory:
        in_memory(data / "part.0.parquet", arguments.folder / "in-memory.kin")
    else:
        streamed(data, arguments.folder / "streamed.kin", int(1e9 * arguments.cap))


if __name__ == "__main__":
    main()
