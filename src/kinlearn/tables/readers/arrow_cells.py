"""Cells from a typed Arrow array, as Parquet files and data frames give them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinlearn.tables.cells import (
    DATE,
    LARGEST_EXACT,
    SECONDS_PER_DAY,
    TEXT,
    Cells,
    from_texts,
    gaps,
    in_one_chunk,
)
from kinlearn.tables.notes import quoted

MOST_LIST_ENTRIES = 20_000
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def from_arrow(name: str, array: Any, missing: Collection[str]) -> Iterator[tuple[str, Cells]]:
    """Yield a column, or for lists of numbers and for structs a column for each entry."""
    for part, cells in _spread(name, array, missing):
        yield part, cells if part == name else replace(cells, part_of=name)


def _spread(name: str, array: Any, missing: Collection[str]) -> Iterator[tuple[str, Cells]]:
    array = in_one_chunk(array)
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        yield from _spread(name, array.storage, missing)
    elif pa.types.is_dictionary(kind):
        for part, cells in _spread(name, array.dictionary.take(array.indices), missing):
            yield part, replace(cells, categorical=True)
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, array.flatten(), strict=True):
            yield from _spread(f"{name}.{field.name}", child, missing)
    elif hasattr(kind, "value_type") and not _is_text(kind.value_type):
        for place, entry in enumerate(_entries(name, array), start=1):
            yield from _spread(f"{name}[{place}]", entry, missing)
    else:
        yield name, _flat(array, missing)


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view())


def _entries(name: str, lists: Any) -> Iterator[Any]:
    """Yield the first entry of each list, then the second, with null where a list is too short."""
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
    if sizes.max(initial=0) > MOST_LIST_ENTRIES:
        raise ValueError(f"Column {quoted(name)} has lists of over {MOST_LIST_ENTRIES:,} entries.")
    flat, starts = lists.flatten(), np.cumsum(sizes) - sizes
    for place in range(sizes.max(initial=1)):
        yield flat.take(pa.array(starts + place, mask=sizes <= place))


def _flat(array: Any, missing: Collection[str]) -> Cells:
    kind, types = array.type, pa.types
    if types.is_null(kind):
        return gaps(len(array))
    if types.is_temporal(kind) and not types.is_interval(kind):
        whole = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
        ticks = whole.to_numpy(zero_copy_only=False).astype(np.float64)
        if types.is_duration(kind):
            return Cells(None, ticks, kind.unit)
        if not types.is_date32(kind):
            ticks = ticks / _TICKS_PER_SECOND[getattr(kind, "unit", "ms")] / SECONDS_PER_DAY
        return Cells(None, ticks, DATE)
    if types.is_floating(kind) or types.is_integer(kind):
        values = array.to_numpy(zero_copy_only=False)
        if types.is_floating(kind):
            return Cells(None, values)
        if not (np.abs(values := values.astype(np.float64)) >= LARGEST_EXACT).any():
            return Cells(None, values)
    elif types.is_decimal(kind):
        return Cells(None, np.array(array.to_pylist(), np.float64))
    elif not (_is_text(kind) or types.is_boolean(kind)):
        array = pa.array(map(_described, array.to_pylist()), TEXT)
    return from_texts(array, missing)


def _described(item: Any) -> str | None:
    if isinstance(item, list):
        return f"[{', '.join(map(str, item))}]"
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    return None if item is None else str(item)
