"""Reading tables into typed columns, and serving one row of a table."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.case import OURS, Case, Contender, Scores, Stopwatch


def mixed(n_rows: int, folder: Path) -> pd.DataFrame:
    """Twenty columns: fourteen of measurements, two of counts, three of words, and a date."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(n_rows, 14)).round(4)).add_prefix("x")
    for name in ("count", "size"):
        frame[name] = random.integers(5000, size=n_rows)
    for name in ("colour", "town", "grade"):
        frame[name] = random.choice(["north", "south", "east", "west"], n_rows)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(999, size=n_rows), "D"
    )
    return frame


def embeddings(folder: Path) -> pd.DataFrame:
    rows = np.random.default_rng(0).normal(size=(25_000, 384)).astype(np.float32)
    return pd.DataFrame({"embedding": list(rows), "x0": rows[:, 0]})


def settle(path: Path) -> object:
    """Do all that `kinlearn train` does to a file before it learns."""
    from kinlearn.tables.columns.kinds import choose_kinds, settled
    from kinlearn.tables.notes import Notes
    from kinlearn.tables.readers.options import Expectation, ReadingOptions
    from kinlearn.tables.readers.reading import read_table

    table = read_table(path, ReadingOptions(), Expectation(("x0",)), Notes())
    return settled(table, choose_kinds(table, table.names, {}, Notes()), Notes())


def read(
    kind: str, reader: Callable[[Path], object], frame: pd.DataFrame, clock: Stopwatch
) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        getattr(frame, f"to_{kind}")(path := Path(folder, f"table.{kind}"), index=False)
        clock("read", lambda: reader(path))
    return {}


def serve(frame: pd.DataFrame, clock: Stopwatch) -> Scores:
    from kinlearn import AutoRegressor

    model = AutoRegressor().fit(frame, np.sin(frame.x0) + frame.x1 * (frame.town == "east"))
    row = frame.iloc[0].to_dict() | {"day": "2021-03-04"}
    clock("predict a dict", lambda: model.predict(row))
    return {}


def readers(kind: str) -> list[Contender]:
    return [
        Contender(OURS, partial(read, kind, settle)),
        Contender("pandas", partial(read, kind, getattr(pd, f"read_{kind}"))),
    ]


CASES = [
    Case("csv-1000000x20", partial(mixed, 1_000_000), readers("csv")),
    Case("parquet-25000x384", embeddings, readers("parquet")),
    Case("one-row", partial(mixed, 5_000), [Contender(OURS, serve)]),
]
