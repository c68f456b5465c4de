"""A day that many rows share is a category too: they had the same weather, or the same news."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from kinlearn.data.arrays import Floats, Indices
from kinlearn.tables.columns.effects import Effect, Lesson, Matrix, Part, as_taught, labels_of
from kinlearn.tables.columns.encoders import DateEncoder
from kinlearn.tables.columns.terms import WHOLE
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Column

# With fewer rows to a day than this, a day's mean is mostly noise.
_ROWS_PER_DAY = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class RecurringDate(DateEncoder):
    """A date's features, and then its row of `table`. That is all zeros unless it is in `days`."""

    labels: list[str]
    days: Indices
    table: Matrix

    @property
    def feature_names(self) -> list[str]:
        return super().feature_names + [f"{self.name}_{label}" for label in self.labels]

    def encode(self, column: Column, notes: Notes) -> list[Floats]:
        features = super().encode(column, notes)
        days = np.floor(features[0])
        places = self.days.searchsorted(days).clip(max=len(self.days) - 1)
        return [*features, *self.table[places].T * (self.days[places] == days)]


@dataclass(frozen=True, eq=False)
class Days:
    """A training column of dates, on its way to an encoder."""

    date: DateEncoder
    days: Indices
    part: Part

    @classmethod
    def if_recurring(cls, column: Column, date: DateEncoder) -> Self | None:
        days, codes = np.unique(np.floor(date.encode(column, Notes())[0]), return_inverse=True)
        if not 1 < len(days) <= len(codes) / _ROWS_PER_DAY:
            return None
        own = sparse.eye_array(len(days), dtype=np.float32, format="csr")
        return cls(date, days.astype(np.int64), Part(codes, own, np.full(len(days), WHOLE)))

    def encoder(
        self, effects: dict[str, Effect], lesson: Lesson | None
    ) -> tuple[RecurringDate, Matrix]:
        """Return the encoder, and the effects of the training rows.

        The day's plain mean is left out. A model would lean on it for the weekday and the season,
        and then know neither on a new day.
        """
        assert lesson is not None
        effect = as_taught(effects["effect"], self.part, lesson)
        labels = labels_of({"effect": effect})
        date = RecurringDate(**vars(self.date), labels=labels, days=self.days, table=effect.coef)
        return date, effect.out_of_fold
