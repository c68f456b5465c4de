"""Reading a Parquet file."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from kinlearn.tables.table import CHUNK_CELLS, Record

MOST_LIST_ENTRIES = 20_000

# Without its cache of the file, DuckDB holds one group of rows at a time.
_SETTINGS: dict[str, Any] = {"threads": 1, "enable_external_file_cache": False}
_SOURCE = "read_parquet(?, hive_partitioning=false)"


def read_records(path: Path) -> Iterator[Record]:
    """Yield the names as line 0, then the rows as text. A list gives a column for each entry."""
    file = [glob.escape(str(path.resolve()))]
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("SET enable_progress_bar=false")
            names, fields = _columns(database, file)
            yield 0, names
            texts = ", ".join(f"coalesce({field}::VARCHAR, '')" for field in fields)
            result = database.execute(f"SELECT {texts} FROM {_SOURCE}", file)
            line = 1
            while rows := result.fetchmany(CHUNK_CELLS // len(names) + 1):
                yield from enumerate(map(list, rows), start=line)
                line += len(rows)
    except duckdb.Error as error:
        raise ValueError(
            f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}"
        ) from None


def _columns(database: duckdb.DuckDBPyConnection, file: list[str]) -> tuple[list[str], list[str]]:
    """Return the name of each column, and the expression that selects it by position."""
    names, fields = [], []
    described = database.execute(f"DESCRIBE SELECT * FROM {_SOURCE}", file).fetchall()
    for position, (name, kind, *_) in enumerate(described, start=1):
        if kind not in ("FLOAT[]", "DOUBLE[]", "INTEGER[]", "BIGINT[]"):
            names.append(name)
            fields.append(f"#{position}")
            continue
        longest = f"SELECT coalesce(max(len(#{position})), 1) FROM {_SOURCE}"
        entries = range(1, database.execute(longest, file).fetchall()[0][0] + 1)
        if len(entries) > MOST_LIST_ENTRIES:
            raise ValueError(f"Column {name!r} has lists of over {MOST_LIST_ENTRIES:,} numbers.")
        names += [f"{name}[{entry}]" for entry in entries]
        fields += [f"#{position}[{entry}]" for entry in entries]
    return names, fields
