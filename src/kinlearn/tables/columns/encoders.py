"""How one column becomes numbers. Each encoder is learnt from training rows, then never changes."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.data.arrays import Floats, Labels
from kinlearn.kernels import Spectrum, WeightedDegree
from kinlearn.landmarks import Landmarks
from kinlearn.tables.dates import read_dates
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.numbers import read_numbers
from kinlearn.tables.spelling import Spellings, commonest_spellings
from kinlearn.tables.table import Column

MOST_CATEGORIES = 200
TEXT_LANDMARKS = 300

# A text counts in a distance for as much as this many standardised numbers.
TEXT_WEIGHT = 4


@dataclass(frozen=True)
class NumberEncoder:
    """The value, with the median in a gap; and if training had gaps, a column that marks them."""

    name: str
    unit: str
    decimal: str | None
    median: float
    marks_gaps: bool

    @classmethod
    def learn(cls, column: Column) -> Self:
        values, unit = read_numbers(column)
        return cls(column.name, unit, column.notation.decimal, *_learn_gaps(values))

    def encode(self, column: Column, notes: Notes) -> Floats:
        if column.notation.decimal is None and self.decimal:
            # A file that shows no decimal mark of its own may use the training file's, not another.
            other = "," if self.decimal == "." else "."
            if not (np.strings.find(column.cells, other) >= 0).any():
                column = replace(column, notation=replace(column.notation, decimal=self.decimal))
        values, _ = read_numbers(column, self.unit)
        _report_strays(column, values, f"number{f' in {self.unit}' if self.unit else ''}", notes)
        return _fill_gaps(values, self.median, self.marks_gaps)


@dataclass(frozen=True)
class DateEncoder:
    """Days since 1970, with gaps treated as in `NumberEncoder`."""

    name: str
    day_first: bool | None
    median: float
    marks_gaps: bool

    @classmethod
    def learn(cls, column: Column) -> Self:
        return cls(column.name, column.notation.day_first, *_learn_gaps(read_dates(column)))

    def encode(self, column: Column, notes: Notes) -> Floats:
        if column.notation.day_first is None:
            column = replace(column, notation=replace(column.notation, day_first=self.day_first))
        values = read_dates(column)
        _report_strays(column, values, "date", notes)
        return _fill_gaps(values, self.median, self.marks_gaps)


@dataclass(frozen=True)
class CategoryEncoder:
    """A 0/1 column for each of the commonest values, a gap being one. Any other is all zeros."""

    name: str
    values: list[str]

    @classmethod
    def learn(cls, column: Column) -> Self:
        texts, codes = column.distinct
        return cls(
            column.name, list(commonest_spellings(texts, np.bincount(codes)))[:MOST_CATEGORIES]
        )

    def encode(self, column: Column, notes: Notes) -> Floats:
        texts, codes = column.distinct
        places = Spellings(self.values).places(texts)[codes]
        what = "Unseen" if len(self.values) < MOST_CATEGORIES else "Rare or unseen"
        column.count(places < 0, f"{what} categories in {quoted(self.name)}", notes)
        return np.asarray(places[:, None] == np.arange(len(self.values)), dtype=np.float64)


@dataclass(frozen=True)
class TextEncoder:
    """A text's similarity to some training texts, under a string kernel."""

    name: str
    landmarks: Landmarks
    factor: float

    @classmethod
    def learn(cls, column: Column, *, non_negative: bool, seed: int) -> Self:
        texts = read_texts(column)
        lengths = {len(text) for text in texts if text}
        kernel = WeightedDegree() if len(lengths) == 1 else Spectrum()
        count = min(TEXT_LANDMARKS, len(texts))
        landmarks = Landmarks(kernel, count, whiten=not non_negative, random_state=seed).fit(texts)
        sample = np.random.default_rng(seed).permutation(texts)[:2_000]
        variance = landmarks.transform(sample).var(axis=0).sum()
        return cls(column.name, landmarks, float(np.sqrt(TEXT_WEIGHT / max(variance, 1e-6))))

    def encode(self, column: Column) -> Floats:
        return np.asarray(self.factor * self.landmarks.transform(read_texts(column)), np.float64)


def read_texts(column: Column) -> Labels:
    """Return the cells as string kernels take them, with accents and spaces in one form."""
    texts = (unicodedata.normalize("NFC", cell).replace("\xa0", " ") for cell in column.cells.flat)
    return np.fromiter(texts, dtype=object, count=len(column.cells))


def _learn_gaps(values: Floats) -> tuple[float, bool]:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0, len(known) < len(values)


def _fill_gaps(values: Floats, median: float, marks_gaps: bool) -> Floats:
    gaps = np.isnan(values)
    return np.column_stack([np.where(gaps, median, values), gaps][: 1 + marks_gaps])


def _report_strays(column: Column, values: Floats, what: str, notes: Notes) -> None:
    """Count the cells that became gaps, or refuse a column that mostly holds something else."""
    strays = column.filled & np.isnan(values)
    if strays.sum() > column.filled.sum() / 2 and len(set(column.cells[strays].tolist())) > 2:
        first = column.point_at(int(strays.argmax()))
        raise ValueError(f"{first} is not a {what}, and nor is most of that column.")
    column.count(strays, f"Cells of {quoted(column.name)} that are no {what}, read as gaps", notes)
    column.count(~column.filled, f"Gaps in {quoted(column.name)}, filled in", notes)
