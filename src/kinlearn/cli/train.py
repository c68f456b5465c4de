"""`kinlearn train`."""

from pathlib import Path

from kinlearn.auto.base import AutoModel
from kinlearn.cli import files, scores, streamed_training, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.terminal import figure
from kinlearn.cli.training_file import expectation, read_experiment
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import (
    HeldOutScore,
    baseline,
    cross_validate,
    fit_auto,
    on_later_rows,
    turns,
)
from kinlearn.persistence.archive import save
from kinlearn.stopping import Deadline, Stop
from kinlearn.streaming.files import Files
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import Notes, counted
from kinlearn.tables.readers.options import ReadingOptions


def run(
    data: Path, output: Path | None, stream: bool | None, choices: Choices, reading: ReadingOptions
) -> None:
    """Train a model, save it, and print its held-out score."""
    deadline, notes = Deadline.after(choices.time_limit), Notes(terminal.say)
    is_named, output = output is not None, output or files.default_model_path(data)
    files.check_model_output(output, data)
    with files.readable(data) as path:
        source = Files(path, reading, expectation(choices))
        if stream or (stream is None and not source.fit_in_memory()):
            why = "as --stream says" if stream else "since they are too many for memory"
            notes.say(f"Streaming the rows, {why}: tuning on a sample, then fitting them all.")
            _run_streamed(source, output, choices, notes, is_named=is_named)
            return
        experiment = read_experiment(path, choices, reading, notes)
    if not is_named:
        files.check_same_target(output, experiment.dataset.target.name)
    dataset, trivial, later = experiment.dataset, baseline(experiment), None
    with terminal.progress() as progress:
        fits = turns(len(experiment.folds) + 1, deadline, progress)
        score = cross_validate("auto", experiment, fits)
        model, stop = fit_auto(experiment.auto, dataset, next(fits))
        if not (dataset.time or choices.split or choices.group):
            later = on_later_rows(
                experiment, model.best_family_, next(turns(1, deadline, progress))
            )
    model.summary_ = _summary(experiment, model, score, trivial, later)
    save(model, output)

    if stop is not Stop.CONVERGED:
        terminal.remark("Warning: The solver stopped early. The model is usable but not optimal.")
    for line in ["", *model.summary_, *scores.threshold_lines(model), *_importances(model), ""]:
        terminal.say(line)
    if model.cut_short_:
        terminal.say("--time-limit cut the search short, so more time may give a better model.")
    n_fitted, rows = scores.n_fitted_rows(model), counted(len(dataset), "row")
    if n_fitted < len(dataset):
        terminal.say(f"--time-limit left time to fit only {n_fitted:,} of the {rows}.")
        terminal.say(f"That model is saved as {output}.")
    else:
        terminal.say(f"Fitted on all {rows} and saved as {output}.")
    if kept := scores.kept_rows_line(model):
        terminal.say(kept)


def _run_streamed(
    source: Files, output: Path, choices: Choices, notes: Notes, *, is_named: bool
) -> None:
    experiment, streamed = streamed_training.fit(
        source, choices, notes, None if is_named else output
    )
    model, fits = streamed.model, turns(1, Deadline(), lambda *_: None)
    score = cross_validate("auto", experiment, fits, lambda *_: (streamed.checked, ""))
    model.summary_ = _summary(experiment, model, score, baseline(experiment), None)
    save(model, output)
    for line in ["", *model.summary_, *scores.threshold_lines(model), *_importances(model), ""]:
        terminal.say(line)
    terminal.say(f"Fitted on all {counted(streamed.n_rows, 'row')} and saved as {output}.")


def _summary(
    experiment: Experiment,
    model: AutoModel,
    score: HeldOutScore,
    trivial: HeldOutScore,
    later: HeldOutScore | None,
) -> list[str]:
    assert score.answers is not None
    settings = model.standings_[0].settings
    lines = [
        f"Model: {model.best_family_} ({settings}).",
        f"Held-out {experiment.measure}: {figure(score.value, score.error)}",
        f"Baseline, {trivial.remark}: {figure(trivial.value)}",
        f"Scored on {experiment.describe_split()}; +/- is a standard error.",
    ]
    if count := len(experiment.dataset.mistyped):
        lines.append(f"The score leaves out {counted(count, 'target')} taken for a typing mistake.")
    if later:
        lines += [
            f"On later rows, {experiment.measure}: {figure(later.value, later.error)}",
            "Neighbouring rows are far more alike than random ones, as in a recording. The "
            "held-out score is for rows drawn at random from among these. The other is for rows "
            "that come after them: the last fifth of the file, after training on the rest.",
        ]
    if isinstance(target := experiment.dataset.target, Classes):
        return lines + scores.class_lines(score.answers, target)
    return [*lines, scores.error_line(score.answers, target)]


def _importances(model: AutoModel) -> list[str]:
    best = model.best_estimator_
    if len(best.schema.features.origins) < 2:
        return []
    rows = [[name, f"{share:.0%}"] for name, share in scores.important_columns(best).items()]
    return ["Most important columns:", *terminal.table_lines(rows)] if rows else []
