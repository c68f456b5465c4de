"""Tuning a model without each fold's held-out rows, and then fitting every row."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from kinlearn.auto import AutoClassifier, AutoRegressor
from kinlearn.data.arrays import Data, Indices, Labels
from kinlearn.data.scaling import Scaling
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.choices import HISTOGRAM_KERNELS, STRING_KERNELS, Choices
from kinlearn.evaluation.experiment import Experiment, read_experiment
from kinlearn.evaluation.held_out import HeldOutScore, score
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.stopping import Stop
from kinlearn.tables.columns.features import Columns, Features, LoneText, SparseColumns
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import ReadingOptions


@dataclass(frozen=True)
class Fit:
    """A fitted model, what tuning chose for it, and the seconds that tuning and fitting took."""

    model: TableModel
    family: str
    parameters: str
    stop: Stop
    seconds: float = 0.0


@dataclass(frozen=True)
class TrainingSet:
    """Some rows of an experiment, with features learnt from them alone."""

    experiment: Experiment
    rows: Indices
    features: Features
    X: Data

    @classmethod
    def prepare(cls, experiment: Experiment, rows: Indices, notes: Notes) -> Self:
        table, choices = experiment.table.rows(rows), experiment.choices
        features: Features
        if _takes_strings(experiment):
            features = LoneText(*experiment.kinds)
        elif table.sparse is not None:
            features = SparseColumns.learn(table)
        else:
            scaling: Scaling = "non_negative" if choices.kernel in HISTOGRAM_KERNELS else "standard"
            features = Columns.learn(table, experiment.kinds, scaling, choices.seed)
        return cls(experiment, rows, features, features.encode(table, notes))

    @classmethod
    def read(cls, path: Path, choices: Choices, reading: ReadingOptions, notes: Notes) -> Self:
        """Return every row of a training file."""
        experiment = read_experiment(path, choices, reading, notes)
        everything = cls.prepare(experiment, np.arange(len(experiment.y)), notes)
        notes.flush()
        return everything

    @property
    def y(self) -> Labels:
        return self.experiment.y[self.rows]

    def tune(self, slot: TimeSlot) -> Fit:
        """Search the families for the best model of these rows."""
        experiment, choices = self.experiment, self.experiment.choices
        search = (AutoClassifier if experiment.classifying else AutoRegressor)(
            scoring=choices.scoring,
            families=experiment.families,
            kernel=choices.kernel if experiment.has_kernel else None,
            C=choices.C,
            gamma=choices.fixed_gamma,
            n_neighbors=choices.neighbors,
            scale=self.features.needs_scaling,
            random_state=choices.seed,
            **experiment.class_options,
        )
        stop = search.fit_by(
            slot.deadline, self.X, self.y, experiment.groups[self.rows], slot.report
        )
        model = self.model(search.best_estimator_, search.fitted_rows_)
        parameters = ", ".join(
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in search.best_params_.items()
        )
        return Fit(model, search.best_family_, parameters, stop)

    def refit(self, earlier: Fit, slot: TimeSlot) -> Fit:
        """Fit these rows with the family and parameters that were tuned on others."""
        slot.report("fitting every row")
        estimator = clone(earlier.model.estimator)
        stop = estimator.fit_by(slot.deadline, self.X, self.y)
        return replace(earlier, model=self.model(estimator), stop=stop)

    def model(self, fitted: Any, places: Indices | slice = slice(None)) -> TableModel:
        """Return an estimator that was fitted on these rows, or some, as a model of tables."""
        table, target = self.experiment.table, self.experiment.target
        lines, missing = table.lines[self.rows[places]], self.experiment.missing
        return TableModel(table.names, table.header, missing, self.features, target, fitted, lines)


def cross_validate(
    experiment: Experiment, fit: Callable[[TrainingSet, TimeSlot], Fit], slots: Iterator[TimeSlot]
) -> tuple[list[Fit], HeldOutScore]:
    """Call `fit` on the training rows of each fold, and score the fits on the held-out rows."""
    fits, answers = [], []
    for fold in experiment.folds:
        part, start = TrainingSet.prepare(experiment, fold.train, Notes()), time.perf_counter()
        fits.append(replace(fit(part, next(slots)), seconds=time.perf_counter() - start))
        table, y = experiment.table.rows(fold.test), experiment.y[fold.test]
        answers.append(Answers.of(fits[-1].model, table, y, Notes()))
    return fits, score(experiment, answers)


def train(everything: TrainingSet, slot: TimeSlot) -> tuple[Fit, HeldOutScore]:
    """Return a model of every row, and the score of the same procedure on held-out rows."""
    slots = slot.divided(len(everything.experiment.folds) + 1)
    fits, held_out = cross_validate(everything.experiment, TrainingSet.tune, slots)
    # Each fold chose for itself, and a small table needs all its rows to choose well.
    final = everything.tune(next(slots)) if len(fits) > 1 else everything.refit(fits[0], slot)
    # A fit that is cut short can be far worse than the one that was scored, so that one is kept.
    return fits[-1] if final.stop is Stop.DEADLINE else final, held_out


def _takes_strings(experiment: Experiment) -> bool:
    choices, is_lone_text = experiment.choices, list(experiment.kinds.values()) == ["text"]
    if choices.kernel in STRING_KERNELS and not is_lone_text:
        raise ValueError(
            f"The {choices.kernel} kernel needs a lone column of text. "
            "Leave the others out with --drop, or name it with --column COLUMN=text."
        )
    wants_numbers = choices.fixed_gamma or choices.kernel not in (None, *STRING_KERNELS)
    return is_lone_text and experiment.has_kernel and not wants_numbers
