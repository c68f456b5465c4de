"""`kinlearn train` on more rows than memory holds: `python -m benchmarks.streaming FOLDER`.

It writes Parquet files of 20 columns into FOLDER, and trains on them under a cap on memory, as
`ulimit -v` sets. For comparison it trains on the first file alone, in memory and with no cap. Both
models are scored on new rows. It needs Linux, and 85 bytes of disk for each row.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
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


def train(data: Path, model: Path, options: list[str], cap: int | None) -> None:
    """Run the command, and print what it took and how good its model is."""

    def limit() -> None:
        if cap is not None:
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    command = [sys.executable, "-m", "kinlearn", "train", data, "--target=target", "-o", model]
    start = time.perf_counter()
    process = subprocess.Popen([*command, *options], preexec_fn=limit)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Training on {data} failed.")
    seconds = time.perf_counter() - start
    frame, values = friedman(TEST_ROWS, seed=0)
    predicted = kinlearn.load(model).predict(frame.drop(columns="target"))
    print(
        f"{data.name}: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB, a file of {model.stat().st_size / 1e6:.0f} MB, "
        f"RMSE {np.sqrt(np.mean((predicted - frame['target']) ** 2)):.4f}, "
        f"or against the values without noise {np.sqrt(np.mean((predicted - values) ** 2)):.4f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--cap", type=float, default=4, help="in GB")
    parser.add_argument("--only", choices=["streamed", "in-memory"])
    arguments = parser.parse_args()
    data = arguments.folder / f"rows-{arguments.rows}"
    if not data.exists():
        write(data, arguments.rows)
    if arguments.only != "in-memory":
        train(data, arguments.folder / "streamed.kin", [], int(1e9 * arguments.cap))
    if arguments.only != "streamed":
        train(data / "part.0.parquet", arguments.folder / "in-memory.kin", ["--no-stream"], None)


if __name__ == "__main__":
    main()
