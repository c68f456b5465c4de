"""`kinlearn compare`."""

from pathlib import Path

import numpy as np

from kinlearn.cli import report, terminal
from kinlearn.cli.choices import Choices
from kinlearn.cli.fitting import Budget, TrainingSet
from kinlearn.cli.ranking import rank
from kinlearn.cli.study import read_study
from kinlearn.persistence.atomic import replacing
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import ReadingOptions


def run(data: Path, page: Path | None, choices: Choices, reading: ReadingOptions) -> None:
    """Print the ranking, and write the report if one is wanted."""
    budget, said = Budget(choices.time_limit), []

    def say(text: str) -> None:
        said.append(text)
        terminal.say(text)

    notes = Notes(say)
    study = read_study(data, choices, reading, notes)
    everything = TrainingSet.prepare(study, np.arange(len(study.y)), None, notes)
    notes.flush()
    entries = rank(study, budget)

    rows = [[e.name, str(e.score or "-"), f"{e.seconds:.2f}", e.remark] for e in entries]
    terminal.say()
    terminal.say_table(
        [["model", f"held-out {study.scoring}", "seconds", ""], *rows], text_last=True
    )
    terminal.say()
    terminal.say(f"Scored on {study.describe_split()}; +/- is a standard error.")
    terminal.say("The seconds are for tuning and fitting once.")
    if page:
        with replacing(page) as file:
            file.write(report.render(data.name, everything, entries, said).encode(errors="replace"))
        terminal.say(f"Wrote the report to {page}.")
