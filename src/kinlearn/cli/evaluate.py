"""`kinlearn evaluate`."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from kinlearn.cli import scores, terminal
from kinlearn.cli.applying import labelled_table, load_model
from kinlearn.cli.terminal import MOST_CLASSES_SHOWN
from kinlearn.data.arrays import Labels
from kinlearn.data.gaps import mistaken_targets
from kinlearn.evaluation.measures import (
    answers_of,
    confusion,
    measure,
    two_class_measures,
    usual_measures,
)
from kinlearn.tables.columns.target import NO_TARGET, Classes
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tables.table import Column


def run(
    model_path: Path,
    data: Path,
    target_name: str | None,
    as_json: bool,
    scoring: Sequence[str],
    same_label: Sequence[tuple[str, str]],
    threshold: float | None,
    reading: ReadingOptions,
    device: str | None,
) -> None:
    """Print the scores over the rows that have a target."""
    remarks: list[str] = []  # Held back, so that a failure is one line.
    model, notes = load_model(model_path, device, threshold), Notes(remarks.append)
    best, target = model.best_estimator_, model.target_
    name = target_name or target.name or None
    table, column = labelled_table(best.schema, name, data, reading, notes)
    if same_label:
        column = replace(column, cells=column.cells.respelt(dict(same_label)))
    y, unseen = target.encode(column, notes), Counter[str]()
    if not target.is_known(y).any() and not isinstance(target, Classes):
        raise ValueError(f"No row has a number under {quoted(column.name)}.")
    if isinstance(target, Classes):
        y, unseen = _with_unseen(y, column, target)
    else:
        filled = np.flatnonzero(target.is_known(y))
        y = y.astype(np.float64)
        y[filled[mistaken_targets(y[filled])[0]]] = np.nan
    column.count(~(known := target.is_known(y)), NO_TARGET, notes)
    classes = model.classes_ if isinstance(target, Classes) else None
    answers = answers_of(best, table, y, np.flatnonzero(known), classes, notes)
    notes.flush()
    asked = {name: measure(answers, name) for name in scoring}
    if unseen and isinstance(target, Classes):
        remarks.append(_describe_unseen(unseen, target))
    terminal.remark(*remarks)

    measures, details = asked | usual_measures(answers), dict[str, Any]()
    if isinstance(target, Classes):
        matrix = confusion(answers).tolist()
        details = {"labels": target.labels, "confusion": matrix, "unseen_labels": unseen}
    if as_json:
        measures |= two_class_measures(answers)
        finite = {name: value if math.isfinite(value) else None for name, value in measures.items()}
        terminal.say(json.dumps({"rows": len(answers.y), **finite, **details}))
        return
    lines = [f"Scores on {counted(len(answers.y), 'row')}:", *scores.measure_lines(measures)]
    lines += scores.threshold_lines(model)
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
            _describe_unseen(unseen, target) if unseen else f"No row has a {quoted(column.name)}."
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
