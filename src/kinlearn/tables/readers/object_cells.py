"""Cells from Python's own values, as workbooks, dicts and columns of objects give them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from kinlearn.tables.cells import (
    DATE,
    LARGEST_EXACT,
    SECONDS_PER_DAY,
    TEXT,
    Cells,
    from_texts,
    spelt,
)
from kinlearn.tables.clocks import zones_of
from kinlearn.tables.notes import quoted

_EPOCH = datetime(1970, 1, 1)
_WORTH_ARROW = 50


def from_objects(name: str, objects: Sequence[object], missing: Collection[str]) -> Cells:
    """Return Python's values, which may be of several types, as in a workbook."""
    if len(objects) > _WORTH_ARROW and set(map(type, objects)) == {str}:
        return from_texts(pa.array(objects, TEXT), missing)
    if any(isinstance(item, str) and item.strip() in missing for item in objects):
        as_written = from_objects(name, objects, ()).texts
        blanked = [None if isinstance(i, str) and i.strip() in missing else i for i in objects]
        cells = from_objects(name, blanked, ())
        is_words = cells.values is None or not cells.filled.any()
        return replace(cells, as_written=as_written) if is_words else cells
    found = [_typed(name, item) for item in objects]
    units = [unit for _, unit in found if unit is not None]
    unit = max(dict.fromkeys(units), key=units.count, default=None)
    if "s" in units and DATE in units:
        # A spreadsheet may give the durations under a day as times of day.
        unit, found = "s", [
            (value * SECONDS_PER_DAY, "s") if isinstance(item, time) else (value, own)
            for item, (value, own) in zip(objects, found, strict=True)
        ]  # fmt: skip
    texts = [v if own is None else None if own == unit else spelt(v, own) for v, own in found]
    written = pa.array(texts, TEXT) if any(texts) else None
    if unit is None and written is not None:
        return Cells(written)
    values = np.array([value if own == unit else None for value, own in found], np.float64)
    offsets, zone = zones_of(objects) if unit == DATE else (None, "")
    return Cells(written, values, unit or "", offsets=offsets, zone=zone)


def _typed(name: str, item: Any) -> tuple[Any, str | None]:
    """Return a value and its unit, or else a text (None for a gap) and None."""
    if isinstance(item, str):
        return item.strip() or None, None
    if isinstance(item, bool | np.bool_):
        return str(item).upper(), None
    if isinstance(item, np.datetime64 | np.timedelta64):
        return _typed(name, item.astype(f"{item.dtype.kind}8[us]").item())
    if isinstance(item, float | Real | Decimal):
        is_code = isinstance(item, Integral) and abs(int(item)) >= LARGEST_EXACT
        return (str(item), None) if is_code else (float(item), "") if item == item else (None, None)
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return None, None
    if isinstance(item, UUID | Enum | PurePath) or type(item).__name__ == "Interval":
        return str(item), None
    if type(item).__name__ == "Period":
        item = item.to_timestamp()
    if isinstance(item, timedelta):
        return item.total_seconds(), "s"
    if isinstance(item, time):
        item = datetime.combine(_EPOCH, item)
    if isinstance(item, datetime):
        return item.replace(tzinfo=item.tzinfo or UTC).timestamp() / SECONDS_PER_DAY, DATE
    if isinstance(item, date):
        return float((item - _EPOCH.date()).days), DATE
    raise ValueError(
        f"Column {quoted(name)} holds a {type(item).__name__}, {quoted(repr(item))}. A column "
        "must hold numbers, dates or text, or else lists of numbers throughout."
    )
