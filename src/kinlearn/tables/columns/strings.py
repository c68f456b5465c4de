"""How a column of text, or a category of many values, becomes a few features.

With a target, the features are the column's `effect` on it when all the columns are fitted
together, and its `mean` when the column is fitted alone. The others are the `frequency` of a value,
and the main directions in which the spellings differ. All are linear in the TF-IDF of a string.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Floats, Indices
from kinlearn.tables.columns.directions import Directions
from kinlearn.tables.columns.effects import Effect, Lesson, Matrix, Part, as_taught, labels_of
from kinlearn.tables.columns.encoders import MOST_CATEGORIES, CategoryEncoder
from kinlearn.tables.columns.terms import WHOLE, Terms, is_prose
from kinlearn.tables.columns.texts import can_fold, plain_text
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Column

# With a target, only so many of a category's commonest values have a 0/1 column.
FLAGS = 16

# With no target, the directions must carry all that a text says, and so there are more of them.
_DIRECTIONS, _DIRECTIONS_WITHOUT_TARGET = 8, 128

# A whole text is a term of its own if this share of the rows repeat another's text.
_SHARE_OF_REPEATS = 0.05


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """A text's TF-IDF times `loadings`, and then its place along some `directions`.

    If it is `folded`, letter case and spacing do not count.
    """

    name: str
    labels: list[str]
    folded: bool
    terms: Terms
    loadings: NDArray[np.float32 | np.float16]
    directions: Directions

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}_{label}" for label in self.labels]

    def encode(self, column: Column) -> Floats:
        texts, codes = column.cells.distinct
        return self.of_texts(texts)[codes]

    def of_texts(self, texts: list[str]) -> Floats:
        matrix = self.terms.matrix([plain_text(text, folded=self.folded) for text in texts])
        return np.hstack([matrix @ self.loadings, self.directions.of(matrix)], dtype=np.float64)


@dataclass(frozen=True, eq=False)
class ManyValues(CategoryEncoder):
    """0/1 columns for the `n_flags` commonest values, and then each value's row of `table`.

    An unseen value has its row from `spelling`. A row of zeros stands for an average value.
    """

    n_flags: int
    table: Matrix
    spelling: TextEncoder

    @property
    def feature_names(self) -> list[str]:
        flags = CategoryEncoder(self.name, self.values[: self.n_flags])
        return flags.feature_names + self.spelling.feature_names

    def encode(self, column: Column, notes: Notes) -> list[Floats]:
        places = self.places(column, notes)
        rows = self.table[places]
        if (unseen := places < 0).any():
            texts, codes = column.cells.distinct
            wanted, order = np.unique(codes[unseen], return_inverse=True)
            rows[unseen] = self.spelling.of_texts([texts[code] for code in wanted])[order]
        return [*(places == np.arange(self.n_flags)[:, None]), *rows.T]


@dataclass(frozen=True, eq=False)
class Strings:
    """A training column of text, or a category with its `values`, on its way to an encoder.

    In `part`, a category's own values come before the terms of their spelling.
    """

    name: str
    values: list[str] | None
    folded: bool
    has_words: bool
    terms: Terms
    part: Part

    @classmethod
    def of_text(cls, column: Column) -> Self:
        written, codes = column.cells.distinct
        folded, numbers = can_fold(written), dict[str, int]()
        plain = (plain_text(text, folded=folded) for text in written)
        codes = np.array([numbers.setdefault(text, len(numbers)) for text in plain])[codes]
        recurs = len(numbers) <= (1 - _SHARE_OF_REPEATS) * len(codes)
        terms, matrix = Terms.learn(list(numbers), whole=recurs)
        return cls(column.name, None, folded, True, terms, Part(codes, matrix, terms.kind_of_each))

    @classmethod
    def of_category(cls, column: Column, category: CategoryEncoder) -> Self:
        values, folded = category.values, can_fold(category.values)
        terms, spelt = Terms.learn([plain_text(value, folded=folded) for value in values])
        own = sparse.eye_array(len(values), dtype=np.float32, format="csr")
        blocks = np.append(np.full(len(values), WHOLE), terms.kind_of_each)
        part = Part(category.places(column, Notes()), sparse.hstack([own, spelt], "csr"), blocks)
        return cls(column.name, values, folded, is_prose(values), terms, part)

    def encoder(
        self, effects: Mapping[str, Effect], lesson: Lesson | None
    ) -> tuple[TextEncoder | ManyValues, Floats]:
        """Return the encoder, and the features of the training rows less any 0/1 columns."""
        part, first_term = self.part, len(self.values or ())
        if (part.blocks == WHOLE).any():
            effects = {**effects, "frequency": _frequency(part, lesson)}
            if lesson is not None:
                effects = {label: as_taught(own, part, lesson) for label, own in effects.items()}
        labels = labels_of(effects)
        nothing = np.zeros((len(part.blocks), 0), np.float32)
        loadings = np.hstack([nothing, *(effect.coef for effect in effects.values())])
        spelt = part.matrix[:, first_term:] if first_term else part.matrix
        is_text = self.values is None
        count = _DIRECTIONS_WITHOUT_TARGET if is_text and lesson is None else _DIRECTIONS
        directions = Directions.learn(spelt, part.codes, count * self.has_words)
        along = directions.of(spelt)
        labels += map(str, range(along.shape[1]))
        own = loadings[first_term:]
        text = TextEncoder(self.name, labels, self.folded, self.terms, own, directions)
        rows = np.hstack([*(effect.out_of_fold for effect in effects.values()), along[part.codes]])
        if self.values is None:
            return text, rows
        n_flags = MOST_CATEGORIES if lesson is None else FLAGS
        table = np.hstack([part.matrix @ loadings, along])
        return ManyValues(self.name, self.values, n_flags, table, text), rows


def _frequency(part: Part, lesson: Lesson | None) -> Effect:
    """Return the logarithm of each value's count, as a share of the largest that it could be.

    Out of fold, it also tells a model how much evidence a row's effects rest on.
    """
    n_rows, n_values = len(part.codes), part.matrix.shape[0]

    def among(rows: Indices) -> Matrix:
        counts = np.bincount(part.codes[rows], minlength=n_values) * n_rows / len(rows)
        return np.asarray(np.log1p(counts[:, None]) / np.log1p(n_rows), np.float32)

    out_of_fold = np.zeros((n_rows, 1), np.float32)
    for fold in lesson.folds if lesson else ():
        out_of_fold[fold.test] = among(fold.train)[part.codes[fold.test]]
    coef = part.transposed @ among(np.arange(n_rows)) * (part.blocks == WHOLE)[:, None]
    return Effect(coef, out_of_fold)
