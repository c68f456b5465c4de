"""`kinlearn train`."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from kinlearn.auto.trials import fit_by
from kinlearn.cli import held_out, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.fitting import Budget, TrainingSet, describe_parameters
from kinlearn.cli.held_out import Answers
from kinlearn.cli.scores import figure
from kinlearn.cli.study import read_study
from kinlearn.persistence.archive import save
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions


def run(data: Path, model: str, output: Path, choices: Choices, reading: ReadingOptions) -> None:
    """Tune without the held-out rows and score on them, then fit every row and save."""
    budget, notes = Budget(choices.time_limit), Notes(terminal.say)
    families = choices.families(model)
    study = read_study(data, choices, reading, notes)
    if model == "logistic" and not study.classifying:
        raise ValueError("--model logistic is for classes. For a regression, give --model linear.")
    trivial_name, trivial = held_out.baseline(study)
    everything = TrainingSet.prepare(study, np.arange(len(study.y)), families, notes)
    notes.flush()

    steps, answers = len(study.folds) + 1, []
    with terminal.progress(steps) as bar:
        bar.set_description_str("Tuning")
        for done, fold in enumerate(study.folds):
            part = TrainingSet.prepare(study, fold.train, families, Notes())
            search = part.tune(families, budget.share(steps - done), bar.set_postfix_str)
            trained = part.model(search.best_estimator_, search.fitted_rows_)
            answers.append(Answers.of(trained, study, fold.test))
            bar.update()
        bar.set_description_str("Fitting every row")
        # A fit that is cut short can be far worse than the one that was scored, so that is kept.
        with warnings.catch_warnings(), suppress(ConvergenceWarning):
            warnings.filterwarnings("error", ".*time_limit", ConvergenceWarning)
            if len(study.folds) > 1:
                # Each fold chose for itself, and a small table needs all its rows to choose well.
                search = everything.tune(families, budget.share(1), bar.set_postfix_str)
                trained = everything.model(search.best_estimator_, search.fitted_rows_)
            else:
                winner = clone(search.best_estimator_)
                trained = everything.model(fit_by(winner, everything.X, everything.y, budget.end))
    save(trained, output)

    terminal.say()
    terminal.say(f"Model: {search.best_family_} ({describe_parameters(search.best_params_)}).")
    terminal.say(f"Held-out {study.scoring}: {held_out.score(study, answers)}")
    terminal.say(f"Baseline, {trivial_name}: {figure(trivial.value)}")
    terminal.say(f"Scored on {study.describe_split()}; +/- is a standard error.")
    rows = counted(len(study.y), "row")
    if len(trained.lines) < len(study.y):
        terminal.say(f"--time-limit left time to fit only {len(trained.lines):,} of the {rows}.")
        terminal.say(f"That model is saved as {output}.")
    else:
        terminal.say(f"Fitted on all {rows} and saved as {output}.")
