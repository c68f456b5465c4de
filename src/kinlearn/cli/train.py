"""`kinlearn train`."""

from pathlib import Path

from kinlearn.auto.table_model import TableModel
from kinlearn.cli import files, scores, terminal
from kinlearn.cli.terminal import figure
from kinlearn.evaluation.choices import Choices
from kinlearn.evaluation.experiment import Experiment, read_experiment
from kinlearn.evaluation.held_out import HeldOutScore, baseline
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.evaluation.training import Fit, score_on_later_rows, train
from kinlearn.persistence.archive import save
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions


def run(data: Path, output: Path | None, choices: Choices, reading: ReadingOptions) -> None:
    """Train a model, save it, and print its held-out score."""
    deadline, notes = Deadline.after(choices.time_limit), Notes(terminal.say)
    is_named, output = output is not None, output or files.default_model_path(data)
    files.check_model_output(output, data)
    with files.readable(data) as path:
        experiment = read_experiment(path, choices, reading, notes)
    if not is_named:
        files.check_same_target(output, experiment.target.name)
    trivial = baseline(experiment)
    with terminal.progress() as progress:
        fit, score = train(experiment, TimeSlot(deadline, progress))
        later = score_on_later_rows(experiment, fit, TimeSlot(deadline, progress, 1.0, 0.0))
    fit.model.summary = _summary(experiment, fit, score, trivial, later)
    save(fit.model, output)

    if fit.stop is not Stop.CONVERGED:
        terminal.remark("Warning: The solver stopped early. The model is usable but not optimal.")
    for line in ["", *fit.model.summary, *_importances(fit.model), ""]:
        terminal.say(line)
    if fit.choice and fit.choice.cut_short:
        terminal.say("--time-limit cut the search short, so more time may give a better model.")
    n_fitted, rows = len(fit.model.lines), counted(len(experiment.examples), "row")
    if n_fitted < len(experiment.examples):
        terminal.say(f"--time-limit left time to fit only {n_fitted:,} of the {rows}.")
        terminal.say(f"That model is saved as {output}.")
    else:
        terminal.say(f"Fitted on all {rows} and saved as {output}.")
    if kept := scores.kept_rows_line(fit.model):
        terminal.say(kept)


def _summary(
    experiment: Experiment,
    fit: Fit,
    score: HeldOutScore,
    trivial: tuple[str, HeldOutScore],
    later: HeldOutScore | None,
) -> list[str]:
    assert fit.choice is not None
    lines = [
        f"Model: {fit.choice.board[0].family} ({fit.settings}).",
        f"Held-out {experiment.measure}: {figure(score.value, score.error)}",
        f"Baseline, {trivial[0]}: {figure(trivial[1].value)}",
        f"Scored on {experiment.describe_split()}; +/- is a standard error.",
    ]
    if later:
        lines += [
            f"On later rows, {experiment.measure}: {figure(later.value, later.error)}",
            "Neighbouring rows are far more alike than random ones, as in a recording. The "
            "held-out score is for rows drawn at random from among these. The other is for rows "
            "that come after them: the last fifth of the file, after training on the rest.",
        ]
    if isinstance(target := experiment.target, Classes):
        return lines + scores.class_lines(score.answers, target)
    return [*lines, scores.error_line(score.answers, target)]


def _importances(model: TableModel) -> list[str]:
    if len(model.schema.features.origins) < 2:
        return []
    rows = [[name, f"{share:.0%}"] for name, share in scores.important_columns(model).items()]
    return ["Most important columns:", *terminal.table_lines(rows)] if rows else []
