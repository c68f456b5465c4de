"""Watching the important columns of a batch, which may come in chunks."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.gaps import Filler
from kinlearn.data.rows import as_dense
from kinlearn.profile.quantiles import Profile
from kinlearn.profile.watched import Alarm, WatchedCategory, WatchedNumber
from kinlearn.tables.cells import DATE
from kinlearn.tables.columns.encoders import DateEncoder, NumberEncoder
from kinlearn.tables.columns.features import Columns
from kinlearn.tables.quantities import Scale
from kinlearn.tables.schema import Schema

Watch: TypeAlias = WatchedNumber | WatchedCategory

# A smaller batch may be one customer's rows, or one hour's. A larger one is judged by a sample.
FEWEST_ROWS, _MOST_ROWS = 100, 5_000

# A column is important if it has this share of the importance, or as much as the average column.
_IMPORTANT, _MOST_WATCHED = 0.01, 30


class Guard:
    """Takes a batch's features chunk by chunk, and keeps an even sample of those it watches."""

    def __init__(self, watched: Sequence[Watch]) -> None:
        self._watched = watched
        self._features = np.array([at for one in watched for at in one.features], np.int64)
        self._sample, self._keys = np.empty((0, len(self._features))), np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, features: Data) -> None:
        if not self._watched:
            return
        keys = self._random.random(features.shape[0])
        rows = _least(keys)
        sample = np.vstack([self._sample, as_dense(features[np.ix_(rows, self._features)])])
        keys = np.append(self._keys, keys[rows])
        self._sample, self._keys = sample[kept := _least(keys)], keys[kept]

    def alarms(self) -> list[Alarm]:
        """Return one for each column that has plainly moved, the most important first."""
        if len(self._sample) < FEWEST_ROWS:
            return []
        parts = np.hsplit(self._sample, np.cumsum([len(one.features) for one in self._watched]))
        found = (one.alarm(part) for one, part in zip(self._watched, parts, strict=False))
        return [alarm for alarm in found if alarm is not None]


def _least(keys: Floats) -> Data:
    return np.argpartition(keys, min(len(keys), _MOST_ROWS) - 1)[:_MOST_ROWS]


def watched_in_table(
    profile: Profile, schema: Schema, importances: Floats, time: str | None
) -> list[Watch]:
    """Return the important columns of a table. The entries of a list share its importance.

    `time` moves on by its nature, and takes any other dates with it.
    """
    quantiles, columns = profile.quantiles, schema.features
    if quantiles is None or not isinstance(columns, Columns):
        return []
    sources = dict(zip(schema.names, schema.sources, strict=True))
    given, n_parts = dict(zip(schema.inputs, importances, strict=True)), Counter(schema.sources)
    names = list(columns.kinds)
    shares = np.array([given[sources[name]] / n_parts[sources[name]] for name in names])
    origins, labels = np.array(columns.origins, object), columns.feature_names
    encoders = {encoder.name: encoder for encoder in columns.encoders}
    watched: list[Watch] = []
    for name in (names[at] for at in _important(shares)):
        if time is not None and (name == time or columns.kinds[name] == "date"):
            continue
        own, encoder = np.flatnonzero(origins == name), encoders.get(name)
        if isinstance(encoder, NumberEncoder | DateEncoder):
            unit = encoder.unit if isinstance(encoder, NumberEncoder) else DATE
            scale = Scale(unit, encoder.low, encoder.high)
            watched.append(_number(profile, name, own[0], scale, encoder.median))
        elif columns.kinds[name] == "category":
            flags = own[np.isin(quantiles[:, own], (0, 1)).all(axis=0)]
            values = [labels[at].removeprefix(f"{name}_") for at in flags]
            if len(flags):
                watched.append(
                    WatchedCategory(name, flags, quantiles[:, flags], profile.n_rows, values)
                )
    return watched


def watched_in_matrix(
    profile: Profile, filler: Filler, importances: Floats, names: list[str]
) -> list[Watch]:
    """Return the important columns of a matrix of numbers."""
    return [
        _number(
            profile, names[at], at, Scale("", filler.low[at], filler.high[at]), filler.median[at]
        )
        for at in _important(importances)
    ]


def _number(profile: Profile, name: str, feature: int, scale: Scale, fill: float) -> WatchedNumber:
    """An encoder's range leaves out far values, but those that are common are no surprise."""
    assert profile.quantiles is not None
    own = profile.quantiles[:, [feature]]
    scale = Scale(scale.unit, min(scale.low, own.min()), max(scale.high, own.max()))
    return WatchedNumber(name, np.array([feature]), own, profile.n_rows, scale, fill)


def _important(shares: Floats) -> list[int]:
    leading = np.argsort(-shares, kind="stable")[:_MOST_WATCHED]
    return [at for at in leading.tolist() if shares[at] >= min(_IMPORTANT, shares.mean())]
