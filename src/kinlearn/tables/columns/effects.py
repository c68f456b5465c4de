"""What each column of strings adds to the target: a sparse ridge regression, out of fold.

The model is y = Σ X_b w_b + noise, with a block b for each kind of term in each column. A block has
a penalty of its own: the variance of the noise over that of its weights. MacKay's updates (1992)
find those, so a column that decides the target is hardly shrunk, and a random one gets no weight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.terms import WHOLE
from kinlearn.tables.table import Relations
from kinlearn.tuning.folds import Fold, make_folds, splits_in_time

Matrix: TypeAlias = NDArray[np.float32]

# More columns of targets than this are replaced by so many random mixtures of them.
_MOST_TARGETS = 16

_FOLDS = 7
# Where each fold starts in time. Rows before the last of these have no earlier ones to learn from.
_STARTS_IN_TIME = (0.85, 0.7, 0.5, 0.3, 0.15, 0.07, 0.02)

# A model learns what a known value's effect is worth if this share of its rows have such a value.
_SHARE_OF_KNOWN = 0.05

# The penalties are tuned on so many rows and targets, with so many random probes of the traces.
_TUNING_ROWS, _TUNING_TARGETS, _PROBES = 20_000, 2, 2
_FIRST_PENALTY, _PENALTY_LIMITS = 3.0, (0.01, 1e4)
_UPDATES, _MOST_CHANGE = 6, 8.0

# Conjugate gradients end at this relative residual. Between updates they carry on where they were.
_TOL, _STEPS, _STEPS_PER_UPDATE = 3e-3, 40, 10


@dataclass(frozen=True, eq=False)
class Lesson:
    """The targets of some rows, and the folds that keep each row's target from its own features."""

    targets: Matrix
    weights: Matrix
    groups: Indices
    folds: Sequence[Fold]
    deadline: Deadline

    @classmethod
    def of(
        cls, targets: Floats, weights: Floats | None, relations: Relations, deadline: Deadline
    ) -> Self:
        """Scale the columns of targets, and split the rows by group and in order of time."""
        n_rows, groups = len(targets), relations.groups
        if targets.shape[1] > _MOST_TARGETS:
            mixing = np.random.default_rng(0).normal(size=(targets.shape[1], _MOST_TARGETS))
            targets = targets @ np.linalg.qr(mixing)[0]
        targets = targets - targets.mean(axis=0)
        targets /= np.sqrt(targets.var(axis=0).sum()) or 1
        weights = np.ones(n_rows) if weights is None else weights / weights.mean()
        cv: object = _FOLDS
        if relations.times is not None:
            cv = splits_in_time(relations.times, groups, _STARTS_IN_TIME, every_turn=True)
        folds = make_folds(cv, None, targets, np.zeros(n_rows, np.int64), groups, None)
        return cls(targets.astype(np.float32), weights.astype(np.float32), groups, folds, deadline)


@dataclass(frozen=True, eq=False)
class Part:
    """One column of the design. Row i is `matrix[codes[i]]`, and `blocks` has each term's block."""

    codes: Indices
    matrix: Data
    blocks: Indices

    def take(self, rows: Indices) -> Self:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, codes=codes, matrix=self.matrix[used])

    @cached_property
    def adding(self) -> Data:
        """The matrix that adds up the rows of each code."""
        n_rows = len(self.codes)
        entries = np.ones(n_rows, np.float32), self.codes, np.arange(n_rows + 1)
        return sparse.csc_array(entries, shape=(self.matrix.shape[0], n_rows))

    @cached_property
    def transposed(self) -> Data:
        return self.matrix.T


@dataclass(frozen=True)
class Effect:
    """A column's weights, as terms by targets, and each row's sum of those that never saw it."""

    coef: Matrix
    out_of_fold: Matrix


def labels_of(effects: Mapping[str, Effect]) -> list[str]:
    """Name the features of some effects. With several targets they are numbered."""
    return [
        label if effect.coef.shape[1] == 1 else f"{label}_{number}"
        for label, effect in effects.items()
        for number in range(effect.coef.shape[1])
    ]


def as_taught(effect: Effect, part: Part, lesson: Lesson) -> Effect:
    """Give each value its out-of-fold effect, if values hardly recur from one fold to another.

    That happens where each value belongs to one group. A model then trains on next to no effect,
    and could make anything of a whole one. The difference goes to the term for the whole value.
    """
    codes = part.codes
    n_known = sum(np.isin(codes[fold.test], codes[fold.train]).sum() for fold in lesson.folds)
    if n_known >= _SHARE_OF_KNOWN * len(codes):
        return effect
    counts = np.bincount(codes)[codes, None].astype(np.float32)
    shortfalls = (effect.out_of_fold - (part.matrix @ effect.coef)[codes]) / counts
    change = part.transposed @ (part.adding @ shortfalls) * (part.blocks == WHOLE)[:, None]
    return replace(effect, coef=effect.coef + change)


def learn_effects(parts: Sequence[Part], lesson: Lesson) -> list[Effect]:
    """Fit the columns together, and return the effect of each."""
    # Rows of one group that have the same strings are one piece of evidence about those strings.
    evidence = lesson.groups
    for part in (part for part in parts if sparse.issparse(part.matrix)):
        evidence = np.unique(evidence * len(part.codes) + part.codes, return_inverse=True)[1]
    firsts = np.unique(evidence, return_index=True)[1]
    tuned = np.sort(np.random.default_rng(0).permutation(firsts)[:_TUNING_ROWS])
    sample = _Design([part.take(tuned) for part in parts])
    penalties = _penalties(sample, lesson.targets[tuned, :_TUNING_TARGETS], lesson.deadline)

    # There is a column of weights for each fold, and then one for all the rows.
    design, weights = _Design(parts), np.zeros((len(evidence), len(lesson.folds) + 1), np.float32)
    weights[:, -1] = lesson.weights / np.bincount(evidence)[evidence]
    for place, fold in enumerate(lesson.folds):
        weights[fold.train, place] = weights[fold.train, -1]
    squares, n_targets = design.squares(weights), lesson.targets.shape[1]
    effects = [
        Effect(*(np.zeros((n, n_targets), np.float32) for n in (len(part.blocks), len(evidence))))
        for part in parts
    ]
    for number, target in enumerate(lesson.targets.T):
        centred = target[:, None] - target @ weights / weights.sum(axis=0).clip(1e-30)
        system = _System(design, weights, penalties, squares)
        coef = system.solved(centred, np.zeros_like(squares), _STEPS, lesson.deadline)
        for part, own, effect in zip(parts, design.split(coef), effects, strict=True):
            effect.coef[:, number], sums = own[:, -1], part.matrix @ own
            for place, fold in enumerate(lesson.folds):
                effect.out_of_fold[fold.test, number] = sums[part.codes[fold.test], place]
    return effects


class _Design:
    """The parts side by side, as one matrix of rows by terms that is never formed."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts, self._ends = parts, np.cumsum([len(part.blocks) for part in parts])
        labels = [place + len(parts) * part.blocks for place, part in enumerate(parts)]
        self.blocks = np.unique(np.concatenate(labels), return_inverse=True)[1]

    def split(self, coef: Matrix) -> list[Matrix]:
        return np.split(coef, self._ends[:-1])

    def times(self, coef: Matrix) -> Matrix:
        pairs = zip(self._parts, self.split(coef), strict=True)
        return np.asarray(sum((part.matrix @ own).take(part.codes, axis=0) for part, own in pairs))

    def transposed_times(self, values: Matrix) -> Matrix:
        return np.vstack([part.transposed @ (part.adding @ values) for part in self._parts])

    def squares(self, weights: Matrix) -> Matrix:
        """Return the diagonal of XᵀWX for each column of weights."""
        return np.vstack([part.transposed**2 @ (part.adding @ weights) for part in self._parts])


@dataclass(frozen=True)
class _System:
    """(XᵀWX + diag(penalties)) coef = XᵀWy, for several columns of y that are solved apart."""

    design: _Design
    weights: Matrix
    penalties: Matrix
    squares: Matrix

    def solved(self, y: Matrix, coef: Matrix, steps: int, deadline: Deadline) -> Matrix:
        """Improve `coef` in place by conjugate gradients, with the diagonal as preconditioner."""
        inverse = 1 / (self.squares + self.penalties)
        residual = self.design.transposed_times(self.weights * y)
        enough = _TOL**2 * _dots(residual, inverse * residual)
        if coef.any():
            residual -= self._times(coef)
        direction = inverse * residual
        size = _dots(residual, direction)
        for _ in range(steps):
            product = self._times(direction)
            length = (size > enough) * size / _dots(direction, product).clip(1e-30)
            coef += length * direction
            residual -= length * product
            scaled = inverse * residual
            last, size = size, _dots(residual, scaled)
            if (size <= enough).all() or deadline.passed():
                break
            direction *= size / last.clip(1e-30)
            direction += scaled
        return coef

    def _times(self, coef: Matrix) -> Matrix:
        fitted = self.weights * self.design.times(coef)
        return self.design.transposed_times(fitted) + self.penalties * coef


def _dots(one: Matrix, other: Matrix) -> Matrix:
    return np.asarray(np.einsum("ij,ij->j", one, other))


def _penalties(design: _Design, targets: Matrix, deadline: Deadline) -> Matrix:
    """Return a penalty for each term, as a column.

    A block's degrees of freedom are the trace of its share of the hat matrix. Fitting random signs
    as if they were targets estimates that (Hutchinson, 1990).
    """
    probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (len(targets), _PROBES))
    y, weights = np.hstack([probes, targets]), np.ones((len(targets), 1), np.float32)
    pulls, squares = design.transposed_times(probes), design.squares(weights)
    coef = np.zeros((len(design.blocks), y.shape[1]), np.float32)
    penalties = np.full(design.blocks.max(initial=0) + 1, _FIRST_PENALTY, np.float32)
    for _ in range(_UPDATES):
        if deadline.passed():
            break
        system = _System(design, weights, penalties[design.blocks, None], squares)
        errors = y - design.times(system.solved(y, coef, _STEPS_PER_UPDATE, deadline))
        freedom = np.bincount(design.blocks, (pulls * coef[:, :_PROBES]).mean(axis=1), 1)
        sizes = np.bincount(design.blocks, (coef[:, _PROBES:] ** 2).sum(axis=1), 1)
        noise = np.sum(errors[:, _PROBES:] ** 2) / max(1, len(y) - freedom.sum())
        found = noise * freedom.clip(min=0.1) / sizes.clip(min=1e-20)
        penalties[:] = found.clip(penalties / _MOST_CHANGE, penalties * _MOST_CHANGE)
        penalties = penalties.clip(*_PENALTY_LIMITS)
    return penalties[design.blocks, None]
