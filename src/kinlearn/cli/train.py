"""`kinlearn train`."""

from pathlib import Path

from kinlearn.cli import files, terminal
from kinlearn.cli.terminal import figure
from kinlearn.evaluation.choices import Choices
from kinlearn.evaluation.held_out import baseline
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.evaluation.training import TrainingSet, train
from kinlearn.persistence.archive import save
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions


def run(data: Path, output: Path | None, choices: Choices, reading: ReadingOptions) -> None:
    """Train a model, save it, and print its held-out score."""
    deadline, notes = Deadline.after(choices.time_limit), Notes(terminal.say)
    is_named, output = output is not None, output or files.default_model_path(data)
    files.check_model_output(output, data)
    with files.readable(data) as path:
        everything = TrainingSet.read(path, choices, reading, notes)
    if not is_named:
        files.check_same_target(output, everything.experiment.target.name)
    trivial_name, trivial = baseline(experiment := everything.experiment)
    with terminal.progress() as progress:
        fit, score = train(everything, TimeSlot(deadline, progress))
    save(fit.model, output)

    if fit.stop is not Stop.CONVERGED:
        terminal.remark("Warning: The solver stopped early. The model is usable but not optimal.")
    terminal.say()
    terminal.say(f"Model: {fit.family} ({fit.parameters}).")
    terminal.say(f"Held-out {experiment.scoring}: {figure(score.value, score.error)}")
    terminal.say(f"Baseline, {trivial_name}: {figure(trivial.value)}")
    terminal.say(f"Scored on {experiment.describe_split()}; +/- is a standard error.")
    n_fitted, rows = len(fit.model.lines), counted(len(experiment.y), "row")
    if n_fitted < len(experiment.y):
        terminal.say(f"--time-limit left time to fit only {n_fitted:,} of the {rows}.")
        terminal.say(f"That model is saved as {output}.")
    else:
        terminal.say(f"Fitted on all {rows} and saved as {output}.")
