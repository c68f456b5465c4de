"""Fitting and predicting with Dask frames, on whatever scheduler the user has set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from operator import add
from typing import Any
from uuid import uuid4

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from sklearn.base import clone, is_classifier
from sklearn.utils import gen_batches

from kinlearn.auto.arguments import read_arguments
from kinlearn.auto.base import AutoModel, Progress
from kinlearn.auto.dataset import Dataset
from kinlearn.data.arrays import Input, Labels
from kinlearn.data.checks import check_weights
from kinlearn.streaming.fitting import fit_streamed, unmet_option
from kinlearn.streaming.holding import with_time
from kinlearn.streaming.parts import Part, Total, naming
from kinlearn.streaming.survey import Sample, Survey, sample_size
from kinlearn.tables.given_target import read_target
from kinlearn.tables.notes import Notes, listed
from kinlearn.tables.readers.frames import as_table, date_index
from kinlearn.tables.table import CHUNK_ROWS
from kinlearn.teams import at_most

# A task's result is large however few its rows are, so it takes up to this many cells.
_CELLS_PER_TASK = 40_000_000
# So that no thread waits long for the last, each gets at least this many tasks.
_TASKS_PER_THREAD = 2

# The plan or the model travels in the graph, from which a lost worker's copy can be made again.
_LARGE_GRAPH = {"distributed.admin.large-graph-warning-threshold": "1 GB"}


def fit_frame(
    auto: AutoModel,
    X: Any,
    y: Any,
    groups: Any,
    progress: Progress,
    weights: Any,
    time: Input,
    notes: Notes,
) -> None:
    """Fit `auto`, which is left as it was unless all goes well."""
    if unmet := unmet_option(auto):
        raise ValueError(f"With a Dask DataFrame, leave out {unmet[0]}: {unmet[1]}.")
    if not (time is None or isinstance(time, str)):
        raise ValueError('With a Dask DataFrame, time is the name of a column, "auto" or None.')
    source = _Partitions(X, y, groups, weights, classifying=is_classifier(auto))
    sample = source.total(Survey.among(source.n_rows, sample_size(len(X.columns)))).sample()
    reader = clone(auto)
    dataset = _dataset(reader, sample, y, time, notes)
    fitted = fit_streamed(auto, source, sample, dataset, None, notes, progress).model
    learned = chain(vars(reader).items(), vars(fitted).items())
    auto.__dict__.update((name, value) for name, value in learned if name.endswith("_"))


def _dataset(auto: AutoModel, sample: Sample, given: Any, time: Input, notes: Notes) -> Dataset:
    rows = sample.rows
    y = pd.Series(rows.y, name=given.name, dtype="category" if given.dtype == "category" else None)
    dataset = read_arguments(auto, rows.table, y, rows.groups, rows.weights, time, notes)[0]
    return with_time(dataset, sample, notes) if time == "auto" else dataset


class _Partitions:
    """The partitions of `X`, each with those of the series that go beside it."""

    def __init__(self, X: Any, y: Any, groups: Any, weights: Any, *, classifying: bool) -> None:
        given = {"y": y, "groups": groups, "sample_weight": weights}
        beside = {name: own for name, own in given.items() if own is not None or name == "y"}
        for name, series in beside.items():
            if not (isinstance(series, dd.Series) and series.npartitions == X.npartitions):
                raise ValueError(
                    f"With a Dask DataFrame, {name} must be one Dask Series with the partitions of "
                    "X, such as another column of the frame that X was taken from."
                )
        # Optimising each alone could merge its partitions, and would read a shared frame twice.
        pieces = [own.to_delayed(optimize_graph=False) for own in (X, *beside.values())]
        self._pieces = list(zip(*pieces, strict=True))
        self._lengths = np.array(dask.compute(*map(dask.delayed(len), pieces[0])))
        self._reader = _Reader(tuple(beside), tuple(X.columns), classifying)
        self.n_rows = int(self._lengths.sum())

    def total(self, job: Callable[[Iterable[Part]], Total]) -> Total:
        shared, starts = _in_graph(job), (self._lengths.cumsum() - self._lengths).tolist()
        run = dask.delayed(self._reader.run, name=f"kinlearn-{uuid4().hex}")
        totals = [
            run(shared, [(number, starts[number], *self._pieces[number]) for number in numbers])
            for numbers in self._runs()
        ]
        while len(totals) > 1:
            pairs = zip(totals[::2], totals[1::2], strict=False)
            totals = [dask.delayed(add)(*pair) for pair in pairs] + totals[len(totals) // 2 * 2 :]
        with dask.config.set(_LARGE_GRAPH):
            result: Total = totals[0].compute()
        return result

    def _runs(self) -> list[list[int]]:
        """Return the numbers of the partitions that each task takes."""
        most = _CELLS_PER_TASK // max(1, len(self._reader.columns))
        size = max(1, min(most, self.n_rows // (_TASKS_PER_THREAD * _thread_count())))
        tasks = (self._lengths.cumsum() - self._lengths // 2) // size
        return [np.flatnonzero(tasks == task).tolist() for task in np.unique(tasks)]


@dataclass(frozen=True)
class _Reader:
    """Turns partitions into parts, on a worker. `beside` names the series that follow `X`."""

    beside: tuple[str, ...]
    columns: tuple[Any, ...]
    classifying: bool

    def run(self, job: Callable[[Iterable[Part]], Total], partitions: Sequence[Any]) -> Total:
        with at_most(1):  # Dask runs a task on each of a worker's threads.
            return job(chain.from_iterable(self._parts(*own) for own in partitions))

    def _parts(self, number: int, start: int, X: Any, *series: Any) -> Iterator[Part]:
        name = f"partition {number}"
        with naming(name):
            for label, own in zip(self.beside, series, strict=True):
                if len(own) != len(X):
                    raise ValueError(f"X has {len(X):,} rows, but {label} has {len(own):,}.")
            if not len(X):
                return
            whole = self._part(name, start, X, dict(zip(self.beside, series, strict=True)))
        rows = np.arange(len(X)) if whole.weights is None else np.flatnonzero(whole.weights)
        for run in gen_batches(len(rows), CHUNK_ROWS) if len(rows) else ():
            yield whole[rows[run]]

    def _part(self, name: str, start: int, X: Any, series: dict[str, Any]) -> Part:
        if absent := [str(column) for column in self.columns if column not in X.columns]:
            raise ValueError(f"X lacks {listed(absent)}.")
        positions, weights = start + np.arange(len(X)), series.get("sample_weight")
        table = replace(as_table(X[list(self.columns)]), lines=positions)
        # Labels are taken as spelt, since only the whole sample can say which spelling is usual.
        y = series["y"].astype("category") if self.classifying else series["y"]
        y = read_target(X, y, len(X), classifying=self.classifying)
        groups = series["groups"].to_numpy() if "groups" in series else None
        if weights is not None:
            weights = check_weights(weights, len(X)) if weights.any() else np.zeros(len(X))
        return Part(name, table, positions, 0, y, groups, weights, date_index(X))


def lazily(answer: Callable[[Any], Labels], X: Any, empty: Labels, names: Sequence[Any]) -> Any:
    """Return the answers for each partition as a Dask Series, or with several names a DataFrame.

    `empty` has their type, and no rows.
    """
    answer = deepcopy(answer)  # The model may be fitted again before these are computed.
    task = partial(_answered, empty=empty, names=list(names))
    meta = _labelled(empty, X._meta.index, list(names))
    return X.map_partitions(task, _in_graph(answer), meta=meta)


def _answered(
    X: Any,
    answer: Callable[[Any], Labels],
    empty: Labels,
    names: list[Any],
    partition_info: dict[str, Any] | None = None,
) -> Any:
    with naming(f"partition {partition_info['number']}" if partition_info else ""), at_most(1):
        return _labelled(answer(X) if len(X) else empty, X.index, names)


def _labelled(values: Labels, index: Any, names: list[Any]) -> Any:
    if values.ndim == 1:
        return pd.Series(values, index, str if values.dtype.kind in "OU" else None, names[0])
    return pd.DataFrame(values.reshape(len(index), len(names)), index, names)


def _in_graph(value: object) -> Any:
    """Make one node of something large, which each worker then fetches once."""
    return dask.delayed(value, name=f"kinlearn-{uuid4().hex}", traverse=False)


def _thread_count() -> int:
    """Return the threads of the user's cluster, or else of this machine."""
    client = getattr(get_scheduler(), "__self__", None)
    return max(1, sum(client.nthreads().values())) if client else int(CPU_COUNT)
