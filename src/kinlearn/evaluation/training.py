"""Tuning a model without each fold's held-out rows, and then fitting every row."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from kinlearn.auto import AutoClassifier, AutoRegressor
from kinlearn.auto.choice import Choice
from kinlearn.auto.examples import Examples
from kinlearn.auto.scaled_model import ScaledModel
from kinlearn.auto.table_model import TableModel
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.choices import KERNEL_FAMILIES
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import HeldOutScore, score
from kinlearn.evaluation.splits import later_rows
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.stopping import Stop
from kinlearn.tables.notes import Notes
from kinlearn.tables.order import neighbours_are_alike


@dataclass(frozen=True)
class Fit:
    """A fitted model, the search that chose it, and the seconds that tuning and fitting took."""

    model: TableModel
    stop: Stop
    choice: Choice | None = None
    seconds: float = 0.0

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        examples: Examples,
        fitted: ScaledModel,
        stop: Stop,
        choice: Choice | None = None,
    ) -> "Fit":
        return cls(TableModel(experiment.target, fitted, examples.X.lines, []), stop, choice)

    @property
    def settings(self) -> str:
        return self.choice.board[0].settings if self.choice else "scikit-learn's, not tuned"


Fitter = Callable[[Experiment, Examples, TimeSlot], Fit]


def tune(experiment: Experiment, examples: Examples, slot: TimeSlot) -> Fit:
    """Search the families for the best model of these rows."""
    choices, families = experiment.choices, experiment.families
    has_kernel = any(family in KERNEL_FAMILIES for family in families or KERNEL_FAMILIES)
    auto = (AutoClassifier if experiment.classifying else AutoRegressor)(
        scoring=choices.scoring,
        families=families,
        kernel=choices.kernel if has_kernel else None,
        C=choices.C,
        gamma=choices.fixed_gamma,
        n_neighbors=choices.neighbors,
        random_state=choices.seed,
        device=choices.device,
        **experiment.class_options,
    )
    choice = auto.search(examples, slot.deadline, slot.report)
    kept = examples.take(choice.affordable)
    return Fit.of(experiment, kept, *choice.fit(kept, slot.deadline), choice)


def cross_validate(
    experiment: Experiment, fit: Fitter, slots: Iterator[TimeSlot]
) -> tuple[list[Fit], HeldOutScore]:
    """Call `fit` on the training rows of each fold, and score the fits on the held-out rows."""
    fits, answers, examples = [], [], experiment.examples
    for fold in experiment.folds:
        part, start = examples.take(np.sort(fold.train)), time.perf_counter()
        fits.append(
            replace(fit(experiment, part, next(slots)), seconds=time.perf_counter() - start)
        )
        answers.append(
            Answers.of(fits[-1].model, examples.X[fold.test], examples.y[fold.test], Notes())
        )
    return fits, score(experiment, answers)


def train(experiment: Experiment, slot: TimeSlot) -> tuple[Fit, HeldOutScore]:
    """Return a model of every row, and the score of the same procedure on held-out rows."""
    slots, examples = slot.divided(len(experiment.folds) + 1), experiment.examples
    fits, held_out = cross_validate(experiment, tune, slots)
    if len(fits) > 1:
        # Each fold chose for itself, and a small table needs all its rows to choose well.
        final = tune(experiment, examples, next(slots))
    else:
        final = refit(experiment, fits[0], slot)
    # A fit that is cut short can be far worse than the one that was scored, so that one is kept.
    return fits[0] if final.stop is Stop.DEADLINE else final, held_out


def refit(experiment: Experiment, earlier: Fit, slot: TimeSlot) -> Fit:
    """Fit every row with the family and parameters that were tuned on some."""
    assert earlier.choice is not None
    slot.report("fitting every row")
    fitted, stop = earlier.choice.fit(experiment.examples, slot.deadline)
    return Fit.of(experiment, experiment.examples, fitted, stop, earlier.choice)


def score_on_later_rows(experiment: Experiment, chosen: Fit, slot: TimeSlot) -> HeldOutScore | None:
    """Score the chosen settings on the last fifth of a file that reads like a recording."""
    examples, choices = experiment.examples, experiment.choices
    is_settled = experiment.time or choices.split or choices.group or examples.X.sparse is not None
    if is_settled or not neighbours_are_alike(examples.X, examples.y):
        return None

    def fit(experiment: Experiment, part: Examples, slot: TimeSlot) -> Fit:
        slot.report("scoring on later rows")
        model = clone(chosen.model.estimator)
        if "offsets" in model.get_params() and len(np.unique(part.y)) != len(np.unique(examples.y)):
            model.set_params(offsets=None)
        return Fit.of(experiment, part, model, model.fit_by(slot.deadline, part.X, part.y))

    folds = later_rows(examples, np.arange(len(examples), dtype=np.float64), choices.seed)
    return cross_validate(replace(experiment, folds=folds), fit, iter([slot]))[1] if folds else None
