"""Learning the encoding of a table, with or without its target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.data.scaling import Scaler
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.days import Days
from kinlearn.tables.columns.effects import Effect, Lesson, Part, learn_effects
from kinlearn.tables.columns.encoders import (
    MOST_CATEGORIES,
    CategoryEncoder,
    DateEncoder,
    NumberEncoder,
)
from kinlearn.tables.columns.features import (
    STRINGS,
    TERMS,
    Columns,
    Encoder,
    Features,
    LoneText,
    SparseColumns,
    TermColumn,
)
from kinlearn.tables.columns.strings import FLAGS, Strings, TextEncoder
from kinlearn.tables.columns.texts import can_fold
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table

_ENCODERS: dict[str, type[Encoder]] = {
    "number": NumberEncoder,
    "date": DateEncoder,
    "category": CategoryEncoder,
}


@dataclass(frozen=True, eq=False)
class Seen:
    """The features of the training rows with these rising `ids`, none of which saw its target."""

    ids: Indices
    rows: Floats

    def encode(self, features: Features, table: Table) -> Data:
        """Return the kept features of these rows, and the usual ones of any others."""
        if table.relations is None:
            return features.encode(table, Notes())
        places = self.ids.searchsorted(table.relations.ids).clip(max=len(self.ids) - 1)
        rows = self.rows[places]
        if (others := self.ids[places] != table.relations.ids).any():
            rows[others] = features.encode(table[others], Notes())
        return rows


@dataclass(frozen=True)
class Encoding:
    """`seen` is there if the features were learned from the target."""

    features: Features
    seen: Seen | None = None


def learn_encoding(
    table: Table,
    kinds: Mapping[str, str],
    targets: Floats | None = None,
    weights: Floats | None = None,
    deadline: Deadline | None = None,
) -> Encoding:
    """Learn the encoding of the columns in `kinds`. With `targets`, the table needs relations."""
    if table.sparse is not None:
        return Encoding(SparseColumns.learn(table))
    first = next(iter(kinds))
    if kinds[first] == STRINGS:
        return Encoding(LoneText(first, can_fold(table.columns[first].distinct[0])))
    if kinds[first] == TERMS:
        return Encoding(TermColumn.learn(table.column(first)))

    plain, strings = _sorted_out(table, kinds, targets)
    lesson, effects = None, [dict[str, Effect]() for _ in strings]
    if strings and targets is not None:
        assert table.relations is not None
        lesson = Lesson.of(targets, weights, table.relations, deadline or Deadline())
        effects = _effects(strings, plain, table, lesson)
    learned = [one.encoder(own, lesson) for one, own in zip(strings, effects, strict=True)]
    encoders = {encoder.name: encoder for encoder in [*plain, *(pair[0] for pair in learned)]}
    in_order = [encoders[name] for name in kinds]
    columns = Columns(
        [encoder for encoder in in_order if not isinstance(encoder, TextEncoder)],
        [encoder for encoder in in_order if isinstance(encoder, TextEncoder)],
    )
    if lesson is None or table.relations is None:
        return Encoding(columns)

    # The texts are slow to read again, and all their features are at hand.
    origins, rows = np.array(columns.origins), np.empty((len(table), len(columns.origins)))
    if columns.encoders:
        others = replace(columns, texts=[]).encode(table, Notes())
        rows[:, : others.shape[1]] = others
    for encoder, own in learned:
        rows[:, np.flatnonzero(origins == encoder.name)[-own.shape[1] :]] = own
    order = table.relations.ids.argsort()
    return Encoding(columns, Seen(table.relations.ids[order], rows[order]))


def _sorted_out(
    table: Table, kinds: Mapping[str, str], targets: Floats | None
) -> tuple[list[Encoder], list[Strings | Days]]:
    """Return the encoders that need no target, and the columns that do. A date may be in both.

    A category has a 0/1 column for every value, unless the other encoding would be narrower. Rows
    in order of time are asked about later days, of which no effect can be known.
    """
    most = MOST_CATEGORIES if targets is None else FLAGS + 2 * min(targets.shape[1], FLAGS) + 1
    meets_same_days = table.relations is not None and table.relations.times is None
    plain: list[Encoder] = []
    strings: list[Strings | Days] = []
    for name, kind in kinds.items():
        column = table.column(name)
        if kind == "text":
            strings.append(Strings.of_text(column))
            continue
        encoder = _ENCODERS[kind].learn(column)
        if isinstance(encoder, CategoryEncoder) and len(encoder.values) > most:
            strings.append(Strings.of_category(column, encoder))
        else:
            plain.append(encoder)
        if isinstance(encoder, DateEncoder) and targets is not None and meets_same_days:
            strings += filter(None, [Days.if_recurring(column, encoder)])
    return plain, strings


def _effects(
    strings: list[Strings | Days], plain: list[Encoder], table: Table, lesson: Lesson
) -> list[dict[str, Effect]]:
    """Fit each column of strings alone, and then all of them with the other columns."""
    parts = [one.part for one in strings]
    means = [learn_effects([part], lesson)[0] for part in parts]
    if plain:
        parts.append(_covariates(Columns(plain, []).encode(table, Notes())))
    if len(parts) == 1:
        return [{"mean": means[0]}]
    together = learn_effects(parts, lesson)
    return [{"effect": own, "mean": mean} for own, mean in zip(together, means, strict=False)]


def _covariates(rows: Floats) -> Part:
    """Return scaled features and a constant, as one block."""
    scaled = Scaler.learn(rows, "standard", as_given=False, unbounded=False).transform(rows)
    matrix = np.column_stack([scaled - scaled.mean(axis=0), np.ones(len(rows))]).astype(np.float32)
    return Part(np.arange(len(rows)), matrix, np.zeros(matrix.shape[1], np.int64))
