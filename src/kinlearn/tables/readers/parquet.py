"""Reading a Parquet file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from kinlearn.tables.readers.arrow_cells import from_arrow
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import CHUNK_CELLS, CHUNK_ROWS, Notation, Table, distinct_names


def read_chunks(path: Path, options: ReadingOptions) -> Iterator[Table]:
    """Yield the rows in chunks. Their "lines" count from 1."""
    try:
        with path.open("rb") as raw, pyarrow.parquet.ParquetFile(raw) as file:
            line, schema = 1, file.schema_arrow
            # Parquet keeps only text as categories, so pandas notes the others.
            described = (schema.pandas_metadata or {}).get("columns", ())
            categories = {
                c.get("field_name") for c in described if c["pandas_type"] == "categorical"
            }
            for batch in file.iter_batches(_rows_in_a_chunk(file.metadata)):
                parts = [
                    (name, replace(cells, categorical=True) if name in categories else cells)
                    for field, array in zip(schema, batch.columns, strict=True)
                    for name, cells in from_arrow(
                        field.name, array, options.missing, field.metadata
                    )
                ]
                names = distinct_names([name for name, _ in parts])
                columns = dict(zip(names, (cells for _, cells in parts), strict=True))
                lines = np.arange(line, line := line + len(batch))
                yield Table(columns, lines, True, Notation(usual_decimal="."), options.missing)
    except (pa.ArrowException, OSError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(f"{path} cannot be read as Parquet: {reason}") from None


def _rows_in_a_chunk(metadata: pyarrow.parquet.FileMetaData) -> int:
    """Count the entries of lists too. A stored number takes a fraction of the room of its text."""
    if not metadata.num_row_groups:
        return CHUNK_ROWS
    group = metadata.row_group(0)
    n_cells = sum(group.column(place).num_values for place in range(group.num_columns))
    return int(min(CHUNK_ROWS, 4 * CHUNK_CELLS * group.num_rows // max(n_cells, 1) + 1))
