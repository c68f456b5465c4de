"""`kinlearn train` on files whose rows are never in memory together."""

from functools import partial
from pathlib import Path

from kinlearn.auto.estimators import AutoRegressor
from kinlearn.cli import files, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.training_file import group_name, read_dataset, target_name
from kinlearn.evaluation.experiment import Experiment
from kinlearn.streaming.files import Files
from kinlearn.streaming.fitting import Streamed, fit_streamed, unmet_option
from kinlearn.streaming.holding import with_time
from kinlearn.streaming.survey import Sample, Survey, sample_size
from kinlearn.tables.notes import Notes, counted

_OPTIONS = {"families": "--model", "n_neighbors": "--neighbors", "time_limit": "--time-limit"}


def fit(
    source: Files, choices: Choices, notes: Notes, default_output: Path | None
) -> tuple[Experiment, Streamed]:
    """Return the fit, and the sample with the rows of it that are held out to score it."""
    _check_options(choices)
    first = next(source.chunks())
    size = sample_size(len(first.table.names), first.n_bytes // len(first))
    target = target_name(first.table, choices)
    if default_output is not None:
        files.check_same_target(default_output, target)
    with terminal.progress() as progress:
        source.progress = lambda n_rows: progress(0, f"sampling: {n_rows:,} rows")
        sample = source.total(Survey(size, target)).sample()
    source.remarks.tell(notes)
    notes.say(_what_was_read(source, sample))
    dataset, auto = read_dataset(sample.rows.table, choices, notes)
    if choices.split != "random":
        dataset = with_time(dataset, sample, notes)
    group = group_name(first.table, choices)
    remarks: list[str] = []  # Held back until the progress bar has gone.
    with terminal.progress() as progress:
        source.progress = lambda n: progress(n / sample.n_rows, f"fitting: {n:,} rows")
        streamed = fit_streamed(
            auto, source, sample, dataset, group, Notes(remarks.append), partial(progress, 0)
        )
    for line in [f"Of all {counted(sample.n_rows, 'row')}:", *remarks] if remarks else []:
        notes.say(line)
    return Experiment(dataset, auto, [streamed.fold]), streamed


def _check_options(choices: Choices) -> None:
    asked = AutoRegressor(
        choices.time_limit,
        families=[choices.model] if choices.model not in (None, "auto") else None,
        kernel=choices.kernel,
        C=choices.C,
        n_neighbors=choices.neighbors,
        device=choices.device,
    )
    unmet = unmet_option(asked)
    if choices.multi_class:
        unmet = "multi-class", "only the svm family takes it"
    if unmet:
        option = _OPTIONS.get(unmet[0], f"--{unmet[0]}")
        raise ValueError(
            f"To stream these rows, leave out {option}: {unmet[1]}. "
            "To read them all into memory instead, give --no-stream."
        )


def _what_was_read(source: Files, sample: Sample) -> str:
    size = f"{counted(sample.n_rows, 'row')} and {counted(len(sample.rows.table.names), 'column')}"
    text = f"Read {size} from {source.name}."
    if len(sample.rows) < sample.n_rows:
        text += f" The next counts are of a sample of {len(sample.rows):,}."
    return text
