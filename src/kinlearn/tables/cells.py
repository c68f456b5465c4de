"""The cells of one column, each held as what its source says it is: text, a number or a date."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kinlearn.data.arrays import Flags, Floats, Indices
from kinlearn.tables.notes import quoted

# An Arrow array of strings, perhaps in chunks, in which a gap is null.
Texts: TypeAlias = Any

TEXT = pa.large_string()
MOST_LIST_ENTRIES = 20_000

# The unit of dates and of times of day, which are held as days since the start of 1970.
DATE = "date"
SECONDS_PER_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

# Larger whole numbers are codes, which float64 could not tell apart.
_LARGEST_EXACT = 2**53


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell is in `texts`, or in `values` with their `unit`. In neither, it is a gap.

    Either array is None if no cell needs it. `categorical` says that the source called these
    categories, even if they are numbers. `part_of` names the list or struct that they come from.
    `as_written` has the texts with words such as "NA" left in, if there were any.
    """

    texts: Texts | None
    values: NDArray[np.floating[Any]] | None = None
    unit: str = ""
    categorical: bool = False
    part_of: str | None = None
    as_written: Texts | None = None

    def __len__(self) -> int:
        return len(self.texts) if self.values is None else len(self.values)  # type: ignore[arg-type]

    @cached_property
    def filled(self) -> Flags:
        """Which cells are not gaps."""
        if self.texts is not None and not self.texts.null_count:
            return np.ones(len(self), bool)
        stored = np.zeros(len(self), bool) if self.values is None else ~np.isnan(self.values)
        return stored if self.texts is None else stored | as_flags(self.texts.is_valid())

    @cached_property
    def distinct(self) -> tuple[list[str], Indices]:
        """The different cells as texts, with "" for a gap, and for each cell its place in those."""
        if self.values is None:
            return distinct_texts(self.texts)
        values, codes = np.unique(self.values, return_inverse=True)
        texts = [_spelt(value, self.unit) for value in values]
        if self.texts is None:
            return texts, codes
        return distinct_texts(pc.coalesce(self.texts, pa.array(texts, TEXT).take(codes)))

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The texts as numbers, if every one is written as Python would write it."""
        try:
            # Arrow is slow to fail on many words, so a few go first.
            return [as_floats(texts) for texts in (self.texts[:20], self.texts)][1]  # type: ignore[index]
        except pa.ArrowInvalid:
            return None

    def text_at(self, row: int) -> str:
        written = None if self.texts is None else self.texts[row].as_py()
        return written or ("" if self.values is None else _spelt(self.values[row], self.unit))

    def take(self, rows: Indices) -> "Cells":
        texts, values, written = (
            None if part is None else part.take(rows)
            for part in (self.texts, self.values, self.as_written)
        )
        return replace(self, texts=texts, values=values, as_written=written)

    def respelt(self, spellings: dict[str, str]) -> "Cells":
        """Return the cells as texts, with some of them replaced."""
        texts, codes = self.distinct
        spelt = pa.array([spellings.get(text, text) or None for text in texts], TEXT).take(codes)
        return replace(self, texts=spelt, values=None, unit="", as_written=None)


def as_flags(array: Any) -> Flags:
    """Return Arrow's booleans as NumPy's, with False for null."""
    whole = array.fill_null(False) if array.null_count else array
    flags: Flags = whole.to_numpy(zero_copy_only=False)
    return flags


def as_floats(texts: Texts) -> Floats:
    """Parse plain numbers, with NaN for a gap."""
    return np.asarray(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))


def distinct_texts(texts: Texts) -> tuple[list[str], Indices]:
    """Return each text once, with "" for a gap, and for each cell its place among them."""
    encoded = _whole(texts).dictionary_encode("encode")
    return [text or "" for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def gaps(n_rows: int) -> Cells:
    return Cells(None, np.full(n_rows, np.nan))


def joined(parts: Sequence[Cells]) -> Cells:
    """Return cells end to end. Any in another unit than most become text."""
    if len(parts) == 1:
        return parts[0]
    stored: Counter[str] = Counter()
    for part in parts:
        if part.values is not None:
            stored[part.unit] += int(np.count_nonzero(~np.isnan(part.values)))
    unit = max(stored, key=stored.__getitem__, default="")
    parts = [
        part if part.values is None or part.unit == unit else part.respelt({}) for part in parts
    ]
    texts = values = None
    if any(part.texts is not None for part in parts):
        texts = pa.chunked_array([part.texts or pa.nulls(len(part), TEXT) for part in parts])
    if stored:
        values = np.concatenate(
            [np.full(len(part), np.nan) if part.values is None else part.values for part in parts]
        )
    return replace(parts[0], texts=texts, values=values, unit=unit, as_written=None)


def from_texts(texts: Texts, missing: Collection[str]) -> Cells:
    """Return texts without their padding, and with every sign of a gap as a gap."""
    texts = pc.utf8_trim_whitespace(texts.cast(TEXT))
    is_gap = pc.is_in(texts, pa.array(["", *missing], TEXT))
    if not pc.any(is_gap).as_py():
        return Cells(texts)
    return Cells(
        pc.if_else(is_gap, None, texts), as_written=pc.if_else(pc.equal(texts, ""), None, texts)
    )


def from_objects(name: str, objects: Sequence[object], missing: Collection[str]) -> Cells:
    """Return Python's values, which may be of several types, as in a workbook."""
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
    texts = [v if own is None else None if own == unit else _spelt(v, own) for v, own in found]
    written = pa.array(texts, TEXT) if any(texts) else None
    if unit is None and written is not None:
        return Cells(written)
    values = np.array([value if own == unit else None for value, own in found], np.float64)
    return Cells(written, values, unit or "")


def from_arrow(name: str, array: Any, missing: Collection[str]) -> Iterator[tuple[str, Cells]]:
    """Yield a column, or for lists of numbers and for structs a column for each entry."""
    for part, cells in _spread(name, array, missing):
        yield part, cells if part == name else replace(cells, part_of=name)


def _spread(name: str, array: Any, missing: Collection[str]) -> Iterator[tuple[str, Cells]]:
    array = _whole(array)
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


def _whole(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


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
        if not (np.abs(values := values.astype(np.float64)) >= _LARGEST_EXACT).any():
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


def _typed(name: str, item: Any) -> tuple[Any, str | None]:
    """Return a value and its unit, or else a text (None for a gap) and None."""
    if isinstance(item, str):
        return item.strip() or None, None
    if isinstance(item, bool | np.bool_):
        return str(item).upper(), None
    if isinstance(item, np.datetime64 | np.timedelta64):
        return _typed(name, item.astype(f"{item.dtype.kind}8[us]").item())
    if isinstance(item, float | Real | Decimal):
        is_code = isinstance(item, Integral) and abs(int(item)) >= _LARGEST_EXACT
        return (str(item), None) if is_code else (float(item), "") if item == item else (None, None)
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return None, None
    if type(item).__name__ == "Interval":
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


def _spelt(value: Any, unit: str) -> str:
    """Write a value as a label, or for a message."""
    if value != value:
        return ""
    if unit == DATE and abs(value) < 1e9:
        moment = np.datetime64(round(value * SECONDS_PER_DAY), "s")
        return str(moment).replace("T", " ").removesuffix(" 00:00:00")
    if unit == "%":
        return f"{100 * value:.12g}%"
    return f"{str(value).removesuffix('.0')} {unit}".rstrip()
