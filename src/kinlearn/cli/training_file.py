"""From a training file and the options to an experiment."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinlearn.auto.arguments import check_threshold
from kinlearn.auto.base import AutoModel
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.estimators import AutoClassifier, AutoRegressor
from kinlearn.backends import backend_for
from kinlearn.cli.choices import STRING_KERNELS, Choices
from kinlearn.data.arrays import Floats, Indices
from kinlearn.evaluation.experiment import Experiment
from kinlearn.streaming.files import Files
from kinlearn.tables.columns.kinds import choose_kinds, in_one_case, settled
from kinlearn.tables.columns.target import NO_TARGET, Classes, Quantity, choose_task
from kinlearn.tables.contents import codes_of
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.order import find_time
from kinlearn.tables.readers import libsvm
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Column, Table


def read_experiment(
    path: Path, choices: Choices, reading: ReadingOptions, notes: Notes
) -> Experiment:
    """Read a training file, and say what was made of it."""
    # A missing GPU, or options that no family takes, are reported before a long read.
    backend_for(None, choices.device)
    choices.families()
    source = Files(path, reading, expectation(choices))
    table = source.table(notes)
    width = len(table.names) if table.sparse is None else len(np.unique(table.sparse.indices))
    size = f"{counted(len(table), 'row')} and {counted(width, 'column')}"
    notes.say(f"Read {size} from {source.name}.")
    return Experiment.of(*read_dataset(table, choices, notes))


def expectation(choices: Choices) -> Expectation:
    return Expectation((choices.target,) if choices.target else ())


def read_dataset(table: Table, choices: Choices, notes: Notes) -> tuple[Dataset, AutoModel]:
    """Return what the options make of a table, and the unfitted model that they ask for."""
    name = target_name(table, choices)
    if not choices.match_case:
        table = table.with_columns({name: in_one_case(table.column(name), notes)})
    group = group_name(table, choices)
    dropped = _dropped(table, name, group, choices, notes)

    target = _learn_target(column := table.column(name), choices.task, notes)
    y = target.encode(column, notes)
    column.count(~(known := target.is_known(y)), NO_TARGET, notes)
    notes.flush()
    table, y = replace(table if known.all() else table[known], target=name), y[known]
    table = _settled(
        table, [n for n in table.names if n not in {name, group, *dropped}], choices, notes
    )

    y = target.typed_labels()[y.astype(int)] if isinstance(target, Classes) else y
    groups, time = _groups(table, group), _time(table, choices, notes)
    dataset = Dataset.of(table, y, target, notes, groups=groups, time=time)
    if group is not None:
        if not dataset.groups.any():
            raise ValueError(f"Column {quoted(group)} and repeated rows make all rows one group.")
        count = counted(dataset.groups.max() + 1, "group")
        notes.say(f"Column {quoted(group)} makes {count}, never split.")
    return dataset, _auto(target, choices, choices.families())


def _auto(target: Classes | Quantity, choices: Choices, families: list[str] | None) -> AutoModel:
    return (AutoClassifier if isinstance(target, Classes) else AutoRegressor)(
        scoring=choices.scoring,
        families=families,
        kernel=choices.kernel,
        C=choices.C,
        gamma=choices.fixed_gamma,
        n_neighbors=choices.neighbors,
        compact=choices.compact,
        random_state=choices.seed,
        device=choices.device,
        **_task_options(target, choices),
    )


def _groups(table: Table, name: str | None) -> Indices | None:
    """A row with a gap is a group of its own."""
    if name is None:
        return None
    codes = np.unique(codes_of(table.columns[name]), return_inverse=True)[1]
    return np.where(table.columns[name].filled, codes, -1 - np.arange(len(table)))


def _time(table: Table, choices: Choices, notes: Notes) -> tuple[str, Floats] | None:
    time = None if choices.split == "random" else find_time(table, choices.time, notes)
    if time is None and choices.split == "time":
        raise ValueError("The file is in the order of no date column. Name one with --time.")
    return time


def _task_options(target: Classes | Quantity, choices: Choices) -> dict[str, Any]:
    """Return the search's parameters that only one of the two tasks has."""
    check_threshold(choices.threshold, len(target.labels) if isinstance(target, Classes) else 0)
    if not isinstance(target, Classes):
        given = {"--multi-class": choices.multi_class, "--class-weight": choices.class_weight}
        if option := next((name for name in given if given[name]), None):
            raise ValueError(f"{option} is for classes, and this is a regression.")
        if choices.model == "logistic":
            raise ValueError("--model logistic is for classes. Give --model linear.")
        return {"log": "auto" if choices.log is None else choices.log}
    if choices.log is not None:
        raise ValueError("--log is for a regression, and this target holds classes.")
    weights: Any = choices.class_weight
    if isinstance(weights, dict):
        place, labels = Spellings(target.labels).place, listed(target.labels)
        if unknown := [label for label in weights if place(label) < 0]:
            raise ValueError(f"--class-weight names {listed(unknown)}. The labels are {labels}.")
        given_weights = {place(label): weight for label, weight in weights.items()}
        typed = enumerate(target.typed_labels().tolist())
        weights = {label: given_weights.get(code, 1.0) for code, label in typed}
    multi_class = choices.multi_class or "ovo"
    return {"multi_class": multi_class, "class_weight": weights, "threshold": choices.threshold}


def target_name(table: Table, choices: Choices) -> str:
    if table.sparse is not None:
        if (
            choices.drop
            or choices.kinds
            or choices.group
            or choices.time
            or choices.target not in (None, "1")
        ):
            raise ValueError(
                "A LIBSVM file takes no --target, --drop, --column, --group or --time."
            )
        return libsvm.LABEL
    if len(table.names) == 1:
        raise ValueError("The file has only one column. If it has more, give --delimiter.")
    if not choices.target:
        raise ValueError(f"Give the column to predict with --target. {table.suggest('')}")
    return table.find(choices.target)


def group_name(table: Table, choices: Choices) -> str | None:
    if table.sparse is not None:
        return libsvm.QUERY if table.columns[libsvm.QUERY].filled.any() else None
    return table.find(choices.group) if choices.group else None


def _learn_target(column: Column, task: str | None, notes: Notes) -> Classes | Quantity:
    if not column.cells.filled.any():
        raise ValueError(f"The target, {quoted(column.name)}, is empty in every row.")
    why = "as --task says"
    if task is None:
        task, reason = choose_task(column)
        why = f"since it {reason} (--task overrides)"
    target = Classes.learn(column) if task == "classification" else Quantity.learn(column)
    notes.say(f"Target {quoted(column.name)}: {task}, {why}.")
    if isinstance(target, Classes):
        codes, labels = target.encode(column, notes), target.labels
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        shown = ", ".join(f"{quoted(a)} ({n:,})" for a, n in zip(labels[:12], counts, strict=False))
        rest = f" and {len(labels) - 12:,} more" * (len(labels) > 12)
        notes.say(f"{len(labels):,} classes, with their rows: {shown}{rest}.")
    return target


def _dropped(
    table: Table, target: str, group: str | None, choices: Choices, notes: Notes
) -> list[str]:
    # A name can itself hold a comma, and that of a list stands for all its entries.
    lists = ([text] if text in table.names else text.split(",") for text in choices.drop)
    asked, sources = [name.strip() for names in lists for name in names], table.sources
    dropped = [name for name, source in zip(table.names, sources, strict=True) if source in asked]
    dropped += [table.find(name) for name in asked if name not in sources]
    if target in dropped or target == group:
        raise ValueError(f"The target, {quoted(target)}, cannot also be dropped or be the group.")
    if dropped:
        notes.say(f"Left out by --drop: {listed(dropped, most=12)}.")
    table.refuse_copies(set(table.names) - set(dropped), excused=dropped)
    return dropped


def _settled(table: Table, names: list[str], choices: Choices, notes: Notes) -> Table:
    if table.sparse is not None:
        libsvm.refuse_kernel_matrix(table)
        return replace(table, kinds={})
    given = {table.find(name): kind for name, kind in choices.kinds}
    if table.target in given:
        raise ValueError(f"--column is not for the target, {quoted(table.target)}. Give --task.")
    kinds = choose_kinds(table, names, given, notes)
    if choices.kernel in STRING_KERNELS and list(kinds.values()) != ["text"]:
        raise ValueError(
            f"The {choices.kernel} kernel needs a lone column of text. "
            "Leave the others out with --drop, or name it with --column COLUMN=text."
        )
    table = settled(table, kinds, notes, match_case=choices.match_case)
    notes.flush()
    return table
