"""`kinlearn compare`."""

from pathlib import Path

from kinlearn.cli import files, report, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.terminal import figure
from kinlearn.cli.training_file import read_experiment
from kinlearn.evaluation.ranking import rank
from kinlearn.persistence.atomic import replacing
from kinlearn.stopping import Deadline
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import ReadingOptions


def run(data: Path, page: Path | None, choices: Choices, reading: ReadingOptions) -> None:
    """Print the ranking, and write the report if one is wanted."""
    deadline, said = Deadline.after(choices.time_limit), []

    def say(text: str) -> None:
        said.append(text)
        terminal.say(text)

    if page:
        files.check_report_output(page, data)
    with files.readable(data) as path:
        experiment = read_experiment(path, choices, reading, Notes(say))
    with terminal.progress() as progress:
        entries = rank(experiment, deadline, progress)

    rows = [["model", f"held-out {experiment.measure}", "seconds", ""]]
    for entry in entries:
        score = figure(entry.value, entry.error) if entry.answers else "-"
        rows.append([entry.name, score, f"{entry.seconds:.2f}", entry.remark])
    terminal.say()
    terminal.say_table(rows, text_last=True)
    terminal.say()
    terminal.say(f"Scored on {experiment.describe_split()}; +/- is a standard error.")
    terminal.say("The seconds are for tuning and fitting once.")
    if page:
        with replacing(page) as file:
            file.write(report.render(path.name, experiment, entries, said).encode(errors="replace"))
        terminal.say(f"Wrote the report to {page}.")
