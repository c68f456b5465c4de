"""`kinlearn evaluate`."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kinlearn.cli import terminal
from kinlearn.cli.applying import aligned_chunks, load_model
from kinlearn.cli.terminal import MOST_CLASSES_SHOWN, figure
from kinlearn.evaluation.answers import Answers
from kinlearn.tables.columns.target import NO_TARGET, Classes, Quantity
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.readers.options import ReadingOptions


def run(
    model_path: Path,
    data: Path,
    as_json: bool,
    same_label: Sequence[tuple[str, str]],
    reading: ReadingOptions,
) -> None:
    """Print the scores over the rows whose target the model could have given."""
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes = load_model(model_path), Notes(remarks.append)
    target, parts = model.target, []
    unseen: Counter[str] = Counter()
    for chunk in aligned_chunks(model, data, reading, notes, with_target=True):
        column = chunk.respelt(target.name, dict(same_label)).column(target.name)
        y = target.encode(column)
        blank = ~column.filled if isinstance(target, Classes) else ~target.is_known(y)
        unseen.update(column.cells[~blank & ~target.is_known(y)].tolist())
        column.count(blank, NO_TARGET, notes)
        parts.append(Answers.of(model, chunk, y, notes))
    answers = Answers.joined(parts)
    if not len(y := answers.y):
        raise ValueError(_describe_unseen(unseen, target) or f"No row has a {quoted(target.name)}.")
    notes.flush()
    if unseen:
        notes.say(_describe_unseen(unseen, target))
    terminal.remark(*remarks)

    scores, details = answers.usual_measures(), dict[str, Any]()
    if isinstance(target, Classes):
        matrix = answers.confusion().tolist()
        details = {"labels": target.labels, "confusion": matrix, "unseen_labels": unseen}
    if as_json:
        finite = {name: value if math.isfinite(value) else None for name, value in scores.items()}
        terminal.say(json.dumps({"rows": len(y), **finite, **details}))
        return
    terminal.say(f"Scores on {counted(len(y), 'row')}:")
    terminal.say_table([[name, figure(value)] for name, value in scores.items()])
    if details:
        _say_confusion(details["labels"], details["confusion"])


def _describe_unseen(unseen: Counter[str], target: Classes | Quantity) -> str:
    if not unseen or not isinstance(target, Classes):
        return ""
    labels = [label for label, _ in unseen.most_common()]
    pairs = [(a, b) for a in labels[:3] for b in get_close_matches(a, target.labels, 1, 0.7)]
    options = " ".join(f"--same-label {shlex.join(pair)}" for pair in pairs)
    return (
        f"The model never saw {listed(labels)}, so {counted(unseen.total(), 'row')} cannot be "
        f"scored. Its labels are {listed(target.labels)}."
        + (f" If they are the same, give {options}" if pairs else "")
    )


def _say_confusion(labels: list[str], matrix: list[list[int]]) -> None:
    terminal.say()
    if len(labels) > MOST_CLASSES_SHOWN:
        terminal.say("The confusion matrix is too wide to print; --json gives it.")
        return
    names = [label if len(label) <= 20 else label[:17] + "..." for label in labels]
    terminal.say("Confusion matrix (a row for each true class, a column for each predicted):")
    rows = [[name, *map(str, counts)] for name, counts in zip(names, matrix, strict=True)]
    terminal.say_table([["", *names], *rows])
