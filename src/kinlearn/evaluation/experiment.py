"""A training file, read and understood: its target, its columns and its held-out rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinlearn.auto.examples import Examples, tamed
from kinlearn.backends import backend_for
from kinlearn.data.arrays import Floats, Indices
from kinlearn.evaluation.choices import STRING_KERNELS, Choices
from kinlearn.evaluation.splits import find_groups, find_time, held_out_folds
from kinlearn.tables.columns.kinds import choose_kinds, in_one_case, settled
from kinlearn.tables.columns.target import NO_TARGET, Classes, Quantity, choose_task
from kinlearn.tables.leaks import likely_leaks
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.readers import libsvm
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.readers.reading import read_table
from kinlearn.tables.spelling import Spellings
from kinlearn.tables.table import Column, Table
from kinlearn.tuning.folds import Fold


@dataclass(frozen=True)
class Experiment:
    """`examples` are the rows whose target is known. `time` names the column that orders them."""

    examples: Examples
    target: Classes | Quantity
    folds: list[Fold]
    time: str | None
    choices: Choices
    families: list[str] | None
    class_options: dict[str, Any]

    @property
    def classifying(self) -> bool:
        return isinstance(self.target, Classes)

    @property
    def scoring(self) -> str:
        if self.choices.scoring or not self.classifying:
            return self.choices.scoring or "r2"
        return "balanced_accuracy" if self.choices.class_weight == "balanced" else "accuracy"

    @property
    def class_weights(self) -> Floats | None:
        """What a row of each class counts for in the score, if weights were given by label."""
        weights: Any = self.class_options.get("class_weight")
        given = isinstance(weights, dict) and not self.choices.scoring
        return np.array([weights[code] for code in sorted(weights)]) if given else None

    @property
    def measure(self) -> str:
        """The name of the score."""
        return "weighted_" * (self.class_weights is not None) + self.scoring

    @property
    def held_out(self) -> Indices:
        """The rows that are scored, fold after fold."""
        return np.concatenate([fold.test for fold in self.folds])

    def describe_split(self) -> str:
        """Return where a held-out score comes from."""
        rows = counted(len(self.held_out), "row")
        if self.time:
            periods = f", as the mean of {len(self.folds)} periods" * (len(self.folds) > 1)
            return f"the latest {rows} by {quoted(self.time)}, trained on earlier ones{periods}"
        if len(self.folds) == 1:
            return f"{rows} that played no part in tuning or fitting"
        return f"{rows}, held out in {len(self.folds)} folds, each tuned and fitted afresh"


def read_experiment(
    path: Path, choices: Choices, reading: ReadingOptions, notes: Notes
) -> Experiment:
    """Read a training file, and say what was made of it."""
    backend_for(None, choices.device)  # A missing GPU is reported before a long read.
    families = choices.families()
    table = read_table(
        path, reading, Expectation((choices.target,) if choices.target else ()), notes
    )
    width = len(table.names) if table.sparse is None else len(np.unique(table.sparse.indices))
    notes.say(f"Read {counted(len(table), 'row')} and {counted(width, 'column')} from {path.name}.")
    name = _target_name(table, choices)
    if not choices.match_case:
        table = table.with_columns({name: in_one_case(table.column(name), notes)})
    group = _group_name(table, choices)
    dropped = _dropped(table, name, group, choices, notes)

    target = _learn_target(column := table.column(name), choices.task, notes)
    y = target.encode(column, notes)
    column.count(~(known := target.is_known(y)), NO_TARGET, notes)
    notes.flush()
    positions = np.flatnonzero(known)
    table, y = replace(table if known.all() else table[known], target=name), y[known]
    table = _settled(
        table, [n for n in table.names if n not in {name, group, *dropped}], choices, notes
    )

    classifying = isinstance(target, Classes)
    groups, (time, times) = find_groups(table, group, notes), find_time(table, choices, notes)
    strata = (y if classifying else np.zeros(len(y))).astype(np.int64)
    examples = Examples(table, y, strata, positions, None, groups, times)
    examples = tamed(examples, notes, classifying=classifying)
    likely_leaks(examples.X, examples.y, notes, classifying=classifying)
    folds = held_out_folds(examples, choices.seed)
    return Experiment(
        examples, target, folds, time, choices, families, _class_options(target, choices)
    )


def _class_options(target: Classes | Quantity, choices: Choices) -> dict[str, Any]:
    """Return the search's parameters that only classification has."""
    if not isinstance(target, Classes):
        given = {"--multi-class": choices.multi_class, "--class-weight": choices.class_weight}
        if option := next((name for name in given if given[name]), None):
            raise ValueError(f"{option} is for classes, and this is a regression.")
        if choices.model == "logistic":
            raise ValueError("--model logistic is for classes. Give --model linear.")
        return {}
    weights: Any = choices.class_weight
    if isinstance(weights, dict):
        place, labels = Spellings(target.labels).place, listed(target.labels)
        if unknown := [label for label in weights if place(label) < 0]:
            raise ValueError(f"--class-weight names {listed(unknown)}. The labels are {labels}.")
        given_weights = {place(label): weight for label, weight in weights.items()}
        weights = dict.fromkeys(range(len(target.labels)), 1.0) | given_weights
    return {"multi_class": choices.multi_class or "ovo", "class_weight": weights}


def _target_name(table: Table, choices: Choices) -> str:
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


def _group_name(table: Table, choices: Choices) -> str | None:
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
