"""`kinlearn train`."""

import time
from pathlib import Path

import numpy as np
from sklearn.base import clone

from kinlearn.cli import held_out, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.fitting import Budget, TrainingSet, describe_parameters
from kinlearn.cli.held_out import Answers
from kinlearn.cli.scores import figure
from kinlearn.cli.study import read_study
from kinlearn.persistence.archive import save
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tuning.fitting import fit_by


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
        if len(study.folds) > 1:
            # Each fold chose for itself, and a small table needs all its rows to choose well.
            last, stop = everything.tune_by(families, budget.share(1), bar.set_postfix_str)
            if stop is not Stop.DEADLINE:
                search, trained = last, everything.model(last.best_estimator_, last.fitted_rows_)
        else:
            winner = clone(search.best_estimator_)
            deadline = Deadline.after(max(budget.end - time.time(), 0.01))
            if fit_by(winner, deadline, everything.X, everything.y) is not Stop.DEADLINE:
                trained = everything.model(winner)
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
