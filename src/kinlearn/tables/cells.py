"""The cells of one column, each held as what its source says it is: text, a number or a date."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kinlearn.data.arrays import Flags, Floats, Indices

# An Arrow array of strings, perhaps in chunks, in which a gap is null.
Texts: TypeAlias = Any

TEXT = pa.large_string()

# The unit of dates and of times of day, which are held as days since the start of 1970.
DATE = "date"
SECONDS_PER_DAY = 86_400

# Larger whole numbers are codes, which float64 could not tell apart.
LARGEST_EXACT = 2**53


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell is in `texts`, or in `values` with their `unit`. In neither, it is a gap.

    Either array is None if no cell needs it. `categorical` says that the source called these
    categories, even if they are numbers. `part_of` names the list or struct that they come from.
    `as_written` has the texts with words such as "NA" left in, if there were any. Dates with a
    zone are held in UTC, with the `offsets` of their own clocks in days, and its name in `zone`.
    """

    texts: Texts | None
    values: NDArray[np.floating[Any]] | None = None
    unit: str = ""
    categorical: bool = False
    part_of: str | None = None
    as_written: Texts | None = None
    offsets: Floats | None = None
    zone: str = ""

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
        texts = [spelt(value, self.unit) for value in values]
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
        return written or ("" if self.values is None else spelt(self.values[row], self.unit))

    def take(self, rows: Indices) -> "Cells":
        parts = {name: getattr(self, name) for name in ("texts", "values", "as_written", "offsets")}
        return replace(
            self, **{n: part.take(rows) for n, part in parts.items() if part is not None}
        )

    def respelt(self, spellings: dict[str, str]) -> "Cells":
        """Return the cells as texts, with some of them replaced."""
        texts, codes = self.distinct
        changed = pa.array([spellings.get(text, text) or None for text in texts], TEXT).take(codes)
        return replace(self, texts=changed, values=None, unit="", as_written=None)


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
    encoded = in_one_chunk(texts).dictionary_encode("encode")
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
    texts = values = offsets = None
    if any(part.texts is not None for part in parts):
        arrays = [part.texts or pa.nulls(len(part), TEXT) for part in parts]
        texts = pa.chunked_array(
            [one for array in arrays for one in getattr(array, "chunks", [array])]
        )
    if stored:
        values = _end_to_end(parts, [part.values for part in parts])
    if any(part.offsets is not None for part in parts):
        offsets = _end_to_end(parts, [part.offsets for part in parts])
    whole = replace(parts[0], texts=texts, values=values, offsets=offsets)
    return replace(whole, unit=unit, as_written=None)


def _end_to_end(parts: Sequence[Cells], arrays: Sequence[Any]) -> Floats:
    pairs = zip(parts, arrays, strict=True)
    return np.concatenate([np.full(len(p), np.nan) if own is None else own for p, own in pairs])


def from_texts(texts: Texts, missing: Collection[str]) -> Cells:
    """Return texts without their padding, and with every sign of a gap as a gap."""
    texts = pc.utf8_trim_whitespace(texts.cast(TEXT))
    is_gap = pc.is_in(texts, pa.array(["", *missing], TEXT))
    if not pc.any(is_gap).as_py():
        return Cells(texts)
    return Cells(
        pc.if_else(is_gap, None, texts), as_written=pc.if_else(pc.equal(texts, ""), None, texts)
    )


def in_one_chunk(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def spelt(value: Any, unit: str) -> str:
    """Write a value as a label, or for a message."""
    if value != value:
        return ""
    if unit == DATE and abs(value) < 1e9:
        moment = np.datetime64(round(value * SECONDS_PER_DAY), "s")
        return str(moment).replace("T", " ").removesuffix(" 00:00:00")
    if unit == "%":
        return f"{100 * value:.12g}%"
    return f"{str(value).removesuffix('.0')} {unit}".rstrip()
