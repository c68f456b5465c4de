"""The second pass: every row's share of the normal equations."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kinlearn.auto.dataset import Dataset
from kinlearn.auto.view import View
from kinlearn.data.arrays import Flags, Floats, Indices, Labels
from kinlearn.data.gaps import placeholders
from kinlearn.ridge.local.stream import Stream
from kinlearn.ridge.local.sums import Sums
from kinlearn.streaming.agreement import Agreement
from kinlearn.streaming.holding import HeldOut, are_in
from kinlearn.streaming.parts import Part, Remarks, naming
from kinlearn.tables.columns.target import NO_TARGET, Classes, Quantity
from kinlearn.tables.notes import Notes
from kinlearn.tables.quantities import Scale
from kinlearn.tables.table import Column


@dataclass(frozen=True, eq=False)
class Targets:
    """Reads every row's target as the intake read those of the sample.

    `column` names it, unless parts have a `y`. The targets that the intake kept lie within `scale`.
    The sample has the extreme targets, so the intake saw all that are `mistyped`.
    """

    column: str | None
    target: Classes | Quantity
    classes: Labels | None = None
    scale: Scale = field(default_factory=Scale)
    mistyped: tuple[float, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        if dataset.classifying:
            return cls(dataset.X.target, dataset.target, np.unique(dataset.y))
        scale = Scale("", float(dataset.y.min()), float(dataset.y.max()))
        return cls(dataset.X.target, dataset.target, scale=scale, mistyped=dataset.mistyped)

    def read(self, part: Part, notes: Notes) -> tuple[Labels, Flags]:
        """Return each row's number, or its place among the classes, and whether to learn it."""
        column = part.target_column(self.column)
        y = self._encoded(column, part.y)
        known = self.target.is_known(y)
        if self.classes is not None and (new := ~known & column.cells.filled).any():
            raise ValueError(f"{column.point_at(new)} is a class that was not there before.")
        column.count(~known, NO_TARGET, notes)
        if self.classes is not None:
            return y, known
        stand_ins = placeholders(y, self.scale.low, self.scale.high)
        column.count(stand_ins, "Targets that are placeholders, left out", notes)
        lone = np.isin(y, self.mistyped)
        column.count(lone, "Targets taken for typing mistakes, left out", notes)
        return y, known & ~stand_ins & ~lone

    def _encoded(self, column: Column, given: Labels | None) -> Labels:
        """A label from Python may be spelt like a gap, so it is first sought as it was given."""
        read: Labels = self.target.encode(column, Notes())
        if given is None or self.classes is None:
            return read if given is None else given
        places = {label: place for place, label in enumerate(self.classes.tolist())}
        exact = np.array([places.get(label, -1) for label in given.tolist()])
        return np.where(exact >= 0, exact, read)


@dataclass(frozen=True, eq=False)
class Totals:
    """The sums of the rows that are held out, and of the rest, from `n_read` rows.

    `excess` is the weighted sum of what the targets lose to a cap.
    """

    rest: Sums
    held: Sums
    n_read: int
    weight: float
    excess: float
    remarks: Remarks

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    def __sizeof__(self) -> int:
        cells = [*self.rest.cells.values(), *self.held.cells.values()]
        return sum(cell.triangle.nbytes + cell.moments.nbytes for cell in cells)


@dataclass(frozen=True, eq=False)
class Summing:
    """The job of the second pass. The stream takes `batch` rows at a time.

    The rows at the positions `skipped` are read and counted, but left for the caller to sum.
    """

    view: View
    stream: Stream
    batch: int
    targets: Targets
    held_out: HeldOut
    skipped: Indices
    agreement: Agreement

    def __call__(self, parts: Iterable[Part]) -> Totals:
        rest, held = _Batches(self.stream, self.batch), _Batches(self.stream, self.batch)
        remarks, n_read, weight, excess = Remarks(), 0, 0.0, 0.0
        for part in parts:
            n_read += len(part)
            with naming(part.name):
                part, features, y = self._read(part, remarks.about(part.name))
            if not len(part):
                continue
            flags = self.held_out.among(part, features, y)
            weights = np.ones(len(part)) if part.weights is None else part.weights
            weight += weights.sum()
            if self.view.cap is not None:
                excess += weights @ (y - y.clip(*self.view.cap))
            X, classes = self.view.mapped(features), self.targets.classes
            y = self.view.modelled(y if classes is None else classes[y], X)
            summed = ~are_in(part.positions, self.skipped)
            for batches, rows in ((rest, summed & ~flags), (held, summed & flags)):
                batches.add(X[rows], y[rows], weights[rows])
        return Totals(rest.total(), held.total(), n_read, weight, excess, remarks)

    def _read(self, part: Part, notes: Notes) -> tuple[Part, Floats, Labels]:
        """Return the rows that have a target, with their features and those targets."""
        schema, part = self.view.schema, self.agreement.applied(part)
        assert schema is not None
        y, known = self.targets.read(part, notes)
        part = part if known.all() else part[known]
        if not len(part):
            return part, np.empty((0, 0)), y[known]
        return part, schema.features.encode(schema.align(part.table), notes), y[known]


class _Batches:
    """Gathers rows until there are enough to be worth a visit to every cell."""

    def __init__(self, stream: Stream, size: int) -> None:
        self._stream, self._size, self._sums = stream, size, Sums()
        self._waiting: list[tuple[Floats, Labels, Floats]] = []

    def add(self, X: Floats, y: Labels, weights: Floats) -> None:
        self._waiting.append((X, y, weights))
        if sum(len(own) for own, _, _ in self._waiting) >= self._size:
            self.total()

    def total(self) -> Sums:
        if self._waiting:
            X, y, weights = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting.clear()
            self._stream.add(self._sums, X, y, weights)
        return self._sums
