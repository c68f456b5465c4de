"""`kinlearn evaluate`."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from kinlearn.cli import scores, terminal
from kinlearn.cli.applying import aligned_table, load_model
from kinlearn.cli.terminal import MOST_CLASSES_SHOWN
from kinlearn.data.arrays import Labels
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.held_out import checked_measure
from kinlearn.tables.columns.target import NO_TARGET, Classes
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import Column


def run(
    model_path: Path,
    data: Path,
    as_json: bool,
    scoring: Sequence[str],
    same_label: Sequence[tuple[str, str]],
    reading: ReadingOptions,
    device: str | None,
) -> None:
    """Print the scores over the rows that have a target."""
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes = load_model(model_path, device), Notes(remarks.append)
    table, target = aligned_table(model, data, reading, notes), model.target
    if same_label:
        table = table.with_columns(
            {target.name: table.columns[target.name].respelt(dict(same_label))}
        )
    column = table.column(target.name)
    y, unseen = target.encode(column, notes), Counter[str]()
    if not target.is_known(y).any() and not isinstance(target, Classes):
        raise ValueError(f"No row has a number under {quoted(target.name)}.")
    if isinstance(target, Classes):
        y, unseen = _with_unseen(y, column, target)
    column.count(~(known := target.is_known(y)), NO_TARGET, notes)
    answers = Answers.of(model, table[known], y[known], notes)
    notes.flush()
    asked = {name: checked_measure(answers, name) for name in scoring}
    if unseen and isinstance(target, Classes):
        remarks.append(_describe_unseen(unseen, target))
    terminal.remark(*remarks)

    measures, details = asked | answers.usual_measures(), dict[str, Any]()
    if isinstance(target, Classes):
        matrix = answers.confusion().tolist()
        details = {"labels": target.labels, "confusion": matrix, "unseen_labels": unseen}
    if as_json:
        measures |= answers.two_class_measures()
        finite = {name: value if math.isfinite(value) else None for name, value in measures.items()}
        terminal.say(json.dumps({"rows": len(answers.y), **finite, **details}))
        return
    lines = [f"Scores on {counted(len(answers.y), 'row')}:", *scores.measure_lines(measures)]
    for line in lines + (
        scores.class_lines(answers, target) if isinstance(target, Classes) else []
    ):
        terminal.say(line)
    if details:
        _say_confusion(details["labels"], details["confusion"])


def _with_unseen(y: Labels, column: Column, target: Classes) -> tuple[Labels, Counter[str]]:
    """Number the labels that the model never saw after its own, and count them."""
    (texts, codes), is_new = column.cells.distinct, column.cells.filled & (y < 0)
    new, places, counts = np.unique(codes[is_new], return_inverse=True, return_counts=True)
    unseen = Counter({texts[code]: int(n) for code, n in zip(new, counts, strict=True)})
    if (y < 0).all():
        raise ValueError(
            _describe_unseen(unseen, target) if unseen else f"No row has a {quoted(target.name)}."
        )
    y[is_new] = len(target.labels) + places
    return y, unseen


def _describe_unseen(unseen: Counter[str], target: Classes) -> str:
    labels = [label for label, _ in unseen.most_common()]
    pairs = [(a, b) for a in labels[:3] for b in get_close_matches(a, target.labels, 1, 0.7)]
    options = " ".join(f"--same-label {shlex.join(pair)}" for pair in pairs)
    return (
        f"The model never saw {listed(labels)}, so it is wrong on "
        f"{counted(unseen.total(), 'row')}. Its labels are {listed(target.labels)}."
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
