"""The rows that are held out: chosen in the sample, and then recognised among all the rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.view import View
from kinlearn.data.arrays import Flags, Floats, Indices, Labels
from kinlearn.streaming.parts import Part
from kinlearn.streaming.survey import FIRST_ROWS, Keys, Sample, scrambled
from kinlearn.tables.dates import read_dates
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.numbers import read_amounts
from kinlearn.tables.order import find_time, read_times
from kinlearn.tables.spelling import canonical
from kinlearn.tuning.folds import Fold, make_folds, splits_in_time

# One part in this many is held out.
_FOLDS = 10

# Calibration and the score each need two rows.
_FEWEST_HELD = 4

# Equal rows are copies if chance would give a row fewer twins than this.
_HARDLY_CHANCE = 0.05


def with_time(dataset: Dataset, sample: Sample, notes: Notes) -> Dataset:
    """Look further for dates that order the rows: in a frame's index, and among the first rows.

    Short series end to end are in order there, though a thin sample of them is not.
    """
    if dataset.time is not None:
        return dataset
    rows = sample.rows[sample.places(dataset.lines)]
    for some in (np.ones(len(rows), bool), rows.positions < FIRST_ROWS):
        dates = None if rows.dates is None else rows.dates[some]
        if some.any() and (found := find_time(dataset.X[some], None, notes, dates)):
            is_column = (name := found[0]) in dataset.X.columns
            times = read_times(dataset.X.column(name)) if is_column else rows.dates
            return replace(dataset, time=name, times=times)
    return dataset


def split_sample(dataset: Dataset, drawn: Flags, rng: np.random.RandomState) -> Fold:
    """Hold out the latest rows, or else random groups. Witnesses are no fair test, so never those.

    The rows to learn from begin with one of each class, or with the least and the largest target.
    """
    splits: object = _FOLDS
    if dataset.times is not None:
        splits = splits_in_time(dataset.times, dataset.groups, [1 - 1 / _FOLDS])
    folds = make_folds(splits, None, dataset.y, dataset.strata, dataset.groups, rng)
    if not folds or drawn[folds[0].test].sum() < _FEWEST_HELD:
        if dataset.time is None:
            raise ValueError("There are too few different rows, or groups, to hold some out.")
        option = "--split random" if dataset.X.notation.is_file else "time=None"
        raise ValueError(
            f"Too few rows come before the latest by {quoted(dataset.time)}, and in other groups, "
            f"to learn from. Give {option}."
        )
    train, test = folds[0].train, folds[0].test
    if dataset.classifying:
        order = np.concatenate([train, np.arange(len(dataset))])
        needed = order[np.unique(dataset.strata[order], return_index=True)[1]]
    else:
        needed = np.unique([dataset.y.argmin(), dataset.y.argmax()])
    train, test = (rows[drawn[rows] & ~np.isin(rows, needed)] for rows in (train, test))
    return Fold(np.concatenate([needed, train]), test)


def mixed_in(fold: Fold, rng: np.random.RandomState) -> Indices:
    """Return the rows to learn from, with the held-out ones put among them at random."""
    return np.insert(fold.train, rng.randint(len(fold.train), size=len(fold.test)), fold.test)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that would give away those of the sample that are held out.

    They are their copies, which have the same `digests`, the other rows of their `groups`, and the
    rows whose `time` is not before `start`. `group` names a column, unless parts have `groups`.
    """

    digests: Keys
    group: str | None = None
    groups: frozenset[str] = frozenset()
    time: str | None = None
    time_is_date: bool = False
    start: float = np.inf

    @classmethod
    def of(
        cls, rows: Part, dataset: Dataset, places: Indices, view: View, group: str | None, n: int
    ) -> Self:
        """`rows` are held out, of `n` in all. The intake has put them at `places` in `dataset`."""
        y = dataset.strata if dataset.classifying else dataset.y
        contents = _contents(view.encoded(dataset.X[places]), y[places])
        are_rare = n * _chances(contents) < _HARDLY_CHANCE
        held = cls(np.unique(_digests(contents[are_rare])), group)
        if group is not None or rows.groups is not None:
            labels = rows.group_column(group).cells.distinct[0]
            held = replace(held, groups=frozenset(canonical(text) for text in labels if text))
        if dataset.times is None:
            return held
        times = dataset.times[places]
        held = replace(held, time=dataset.time, time_is_date=True, start=times.min())
        return replace(held, time_is_date=np.allclose(held._times(rows), times))

    def among(self, part: Part, features: Floats, y: Labels) -> Flags:
        """Flag the rows that the model which is scored must not see."""
        flags = are_in(_digests(_contents(features, y)), self.digests)
        if self.groups:
            labels, codes = part.group_column(self.group).cells.distinct
            flags |= np.array([canonical(text) in self.groups for text in labels])[codes]
        if self.time is not None:
            flags |= self._times(part) >= self.start
        return flags

    def _times(self, part: Part) -> Floats:
        if self.time not in part.table.columns:
            return np.asarray(part.dates)
        column = part.table.column(str(self.time))
        return read_dates(column, Notes()) if self.time_is_date else read_amounts(column).values


def _contents(features: Floats, y: Labels) -> Floats:
    return np.asarray(np.column_stack([features, y]) + 0.0)  # Adding turns -0 into 0.


def _digests(contents: Floats) -> Keys:
    """Return a key for each row, which only equal rows share."""
    salts = scrambled(np.arange(contents.shape[1]))
    digests: Keys = scrambled(contents.view(np.uint64) ^ salts).sum(axis=1, dtype=np.uint64)
    return digests


def _chances(contents: Floats) -> Floats:
    """Return the chance that another row equals each one, as if columns were independent."""
    chances = np.ones(len(contents))
    for column in contents.T:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        chances *= (counts[codes] - 1) / len(contents)
    return chances


def are_in(values: Indices | Keys, rising: Indices | Keys) -> Flags:
    """Flag the values that are among sorted ones, which `np.isin` would sort every time."""
    return np.asarray(np.searchsorted(rising, values) < np.searchsorted(rising, values, "right"))
