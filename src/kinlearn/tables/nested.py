"""Arrow's lists, structs, maps and sparse vectors, as a flat column for each entry."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinlearn.tables.cells import TEXT, in_one_chunk
from kinlearn.tables.notes import quoted

MOST_LIST_ENTRIES = 20_000


def flat_columns(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    """Yield columns such as "size.width" and "embedding[1]". A list of texts stays one column."""
    array = in_one_chunk(array)
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        yield from flat_columns(name, array.storage)
    elif pa.types.is_map(kind):
        rows = [{str(key): value for key, value in row or ()} or None for row in array.to_pylist()]
        yield from flat_columns(name, pa.array(rows))
    elif pa.types.is_struct(kind) and {"indices", "values"} <= {field.name for field in kind}:
        yield from flat_columns(f"{name}.values", _dense_vectors(name, array.to_pylist()))
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, array.flatten(), strict=True):
            yield from flat_columns(f"{name}.{field.name}", child)
    elif pa.types.is_nested(kind) and hasattr(kind, "value_type") and not is_text(kind.value_type):
        for place, entry in enumerate(_entries(name, array), start=1):
            yield from flat_columns(f"{name}[{place}]", entry)
    else:
        yield name, array


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view())


def _entries(name: str, lists: Any) -> Iterator[Any]:
    """Yield the first entry of each list, then the second, with null where a list is too short."""
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
    if sizes.max(initial=0) > MOST_LIST_ENTRIES:
        raise ValueError(f"Column {quoted(name)} has lists of over {MOST_LIST_ENTRIES:,} entries.")
    flat, starts = lists.flatten(), np.cumsum(sizes) - sizes
    for place in range(sizes.max(initial=1)):
        yield flat.take(pa.array(starts + place, mask=sizes <= place))


def _dense_vectors(name: str, vectors: list[Any]) -> Any:
    """Return Spark's vectors as lists. A sparse one has a size, and its values' indices."""
    lists = [vector and vector["values"] for vector in vectors]
    for row, vector in enumerate(vectors):
        if vector and vector["indices"] is not None:
            if (
                not max(vector["indices"], default=0)
                < (vector.get("size") or 0)
                <= MOST_LIST_ENTRIES
            ):
                raise ValueError(
                    f"Column {quoted(name)} holds sparse vectors, which need a size that covers "
                    f"their indices and is at most {MOST_LIST_ENTRIES:,}."
                )
            lists[row] = np.zeros(vector["size"])
            lists[row][vector["indices"]] = vector["values"]
    return pa.array(lists, pa.list_(pa.float64()))
