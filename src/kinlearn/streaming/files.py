"""A file, or a folder of files, as parts of one table."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from kinlearn.resources import spare_memory
from kinlearn.streaming.agreement import Agreement
from kinlearn.streaming.parts import Part, Remarks, Total, naming
from kinlearn.tables.cells import TEXT, from_texts
from kinlearn.tables.notes import Notes, counted, listed
from kinlearn.tables.readers.extra_rows import without_extra_rows
from kinlearn.tables.readers.formats import find_format
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.readers.reading import read_chunks, read_table
from kinlearn.tables.table import Table

# The whole ending counts, since rows.csv.bak would repeat the rows of rows.csv.
_TABLE_NAME = re.compile(r"(?i)\.(csv|tsv|parquet|parq|pq)(\.(gz|gzip|bz2|xz|snappy|zstd))?$")
_HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"

# A fit in memory holds each row mapped, three times over, and several copies of its cells.
_BYTES_PER_ROW, _COPIES = 2_400, 5
# It must leave room for the race.
_MEMORY_SHARE = 0.8


@dataclass
class Files:
    """The rows at `path`. `progress` is told how many have been read, in each pass."""

    path: Path
    options: ReadingOptions
    expected: Expectation
    progress: Callable[[int], object] = lambda n_rows: None
    remarks: Remarks = field(default_factory=Remarks)

    def __post_init__(self) -> None:
        self._skipped: list[str] = []
        self.files = self._data_files() if self.path.is_dir() else [self.path]

    @property
    def name(self) -> str:
        """What a message calls them."""
        if not self.path.is_dir():
            return self.path.name
        files = f"{counted(len(self.files), 'file')} in {self.path.resolve().name}"
        return files + ", whose lines are counted end to end" * (len(self.files) > 1)

    def total(self, job: Callable[[Iterable[Part]], Total]) -> Total:
        return job(self.parts(self.data_chunks))

    def chunks(self) -> Iterator[Part]:
        """Yield every row, even one that is not data."""
        return self.parts(lambda path, notes: read_chunks(path, self.options, self.expected, notes))

    def table(self, notes: Notes) -> Table:
        """Return all the rows at once."""
        if not self.path.is_dir():
            return read_table(self.path, self.options, self.expected, notes)
        parts = list(
            self.parts(lambda path, notes: [read_table(path, self.options, self.expected, notes)])
        )
        self.remarks.tell(notes)
        return reduce(add, map(Agreement.of, parts)).applied(Part.joined(parts)).table

    def fit_in_memory(self) -> bool:
        """Tell whether a fit has room for all the rows. Workbooks and sparse rows never stream."""
        # Even in a packed file, a row takes a byte.
        most = _BYTES_PER_ROW * sum(path.stat().st_size for path in self.files)
        room, needed = _MEMORY_SHARE * spare_memory(), 0
        if most < room or find_format(self.files[0], self.options.format) == "xlsx":
            return True
        for part in self.chunks():
            if part.table.sparse is not None:
                return True
            needed += _BYTES_PER_ROW * len(part) + _COPIES * part.n_bytes
            if needed > room:
                return False
        return True

    def parts(self, read: Callable[[Path, Notes], Iterable[Table]]) -> Iterator[Part]:
        """Go over the files once. `remarks` are then those of this pass."""
        self.remarks, n_rows, n_lines = Remarks(), 0, 0
        if self._skipped:
            self.remarks.say(f"Files left out, by their name or as empty: {listed(self._skipped)}.")
        for path in self.files:
            name, last = self._name(path) if self.path.is_dir() else "", 0
            with naming(name):
                for table in filter(len, read(path, self.remarks.about(name))):
                    positions = np.arange(n_rows, n_rows := n_rows + len(table))
                    yield Part(name, _with_folder_columns(table, name), positions, n_lines)
                    self.progress(n_rows)
                    last = table.lines[-1]
            n_lines += last

    def data_chunks(self, path: Path, notes: Notes) -> Iterator[Table]:
        for table in read_chunks(path, self.options, self.expected, notes):
            if table.sparse is not None:
                raise ValueError("A LIBSVM file cannot be streamed.")
            yield table if self.options.all_rows else without_extra_rows(table, notes)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def _data_files(self) -> list[Path]:
        """Spark and Dask keep their own records under names that start with . or _."""
        files = []
        for path in sorted(self.path.rglob("*"), key=_natural_order):
            steps = path.relative_to(self.path).parts
            if path.is_dir() or any(step[0] in "._" and "=" not in step for step in steps):
                continue
            with naming(self._name(path)):
                if _TABLE_NAME.search(path.name) and _has_rows(path):
                    files.append(path)
                else:
                    self._skipped.append(self._name(path))
        if not files:
            raise ValueError(
                f"The folder {self.path} has no .csv, .tsv or .parquet file with rows."
            )
        return files


def _natural_order(path: Path) -> list[str | int]:
    """Put part.2 before part.10, as they were written."""
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _has_rows(path: Path) -> bool:
    import pyarrow.parquet  # Slow to import.

    if not path.stat().st_size:
        return False
    return find_format(path, None) != "parquet" or pyarrow.parquet.read_metadata(path).num_rows > 0


def _with_folder_columns(table: Table, name: str) -> Table:
    """A folder such as year=2024 stands for a column that its files leave out."""
    pairs = (step.split("=", 1) for step in name.split("/")[:-1] if "=" in step)
    values = {unquote(column): unquote(value) for column, value in pairs}
    return table.with_columns(
        {
            column: from_texts(pa.repeat(pa.scalar(value, TEXT), len(table)), [_HIVE_GAP])
            for column, value in values.items()
            if column not in table.columns
        }
    )
