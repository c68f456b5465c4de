"""Cells from a typed Arrow array, as Parquet files and data frames give them."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from kinlearn.tables.cells import (
    DATE,
    LARGEST_EXACT,
    SECONDS_PER_DAY,
    TEXT,
    Cells,
    from_texts,
    gaps,
)
from kinlearn.tables.clocks import offsets_of, period_starts
from kinlearn.tables.nested import flat_columns, is_text

_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def from_arrow(
    name: str, array: Any, missing: Collection[str], metadata: Mapping[bytes, bytes] | None = None
) -> Iterator[tuple[str, Cells]]:
    """Yield a column, or for lists of numbers and for structs a column for each entry.

    A field's `metadata` names the types that Arrow knows only once pandas has registered them.
    """
    frequency = getattr(array.type, "freq", None)
    if metadata and metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    for part, entries in flat_columns(name, array):
        cells = _flat(entries, missing)
        if frequency:
            cells = Cells(None, period_starts(np.asarray(cells.values), frequency), DATE)
        yield part, cells if part == name else replace(cells, part_of=name)


def _flat(array: Any, missing: Collection[str]) -> Cells:
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        values = array.dictionary.cast(TEXT) if is_text(kind.value_type) else array.dictionary
        return replace(_flat(values.take(array.indices), missing), categorical=True)
    if types.is_null(kind):
        return gaps(len(array))
    if types.is_temporal(kind) and not types.is_interval(kind):
        whole = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
        ticks = whole.to_numpy(zero_copy_only=False).astype(np.float64)
        if types.is_date32(kind):
            return Cells(None, ticks, DATE)
        seconds = ticks / _TICKS_PER_SECOND[getattr(kind, "unit", "ms")]
        if types.is_duration(kind):
            return Cells(None, seconds, "s")
        zone = getattr(kind, "tz", None) or ""
        offsets = offsets_of(array) if zone else None
        return Cells(None, seconds / SECONDS_PER_DAY, DATE, offsets=offsets, zone=zone)
    if types.is_floating(kind) or types.is_integer(kind):
        values = array.to_numpy(zero_copy_only=False)
        if types.is_floating(kind):
            return Cells(None, values)
        if not (np.abs(values := values.astype(np.float64)) >= LARGEST_EXACT).any():
            return Cells(None, values)
    elif types.is_decimal(kind):
        return Cells(None, np.array(array.to_pylist(), np.float64))
    elif not (is_text(kind) or types.is_boolean(kind)):
        array = pa.array(map(_described, array.to_pylist()), TEXT)
    return from_texts(array, missing)


def _described(item: Any) -> str | None:
    if isinstance(item, list):
        return f"[{', '.join(map(str, item))}]"
    if isinstance(item, bytes):
        # Bytes that are not text, such as a UUID or a hash, are a code.
        text = item.decode(errors="replace")
        return text if "\ufffd" not in text and "\0" not in text.rstrip("\0") else item.hex()
    return None if item is None else str(item)
