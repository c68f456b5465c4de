"""A training file, read and understood: its target, its columns and its held-out rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinlearn.data.arrays import Indices, Labels
from kinlearn.evaluation.choices import KERNEL_FAMILIES, Choices
from kinlearn.evaluation.splits import find_groups, held_out_folds
from kinlearn.tables.columns.kinds import choose_kinds
from kinlearn.tables.columns.target import NO_TARGET, Classes, Quantity, choose_task
from kinlearn.tables.notes import Notes, counted, listed, quoted
from kinlearn.tables.readers import libsvm
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.readers.reading import read_table
from kinlearn.tables.spelling import Spellings, case_variants
from kinlearn.tables.table import Column, Table
from kinlearn.tuning.folds import Fold


@dataclass(frozen=True)
class Experiment:
    """`table` has only the rows whose target is known, and `y` is that target, encoded."""

    table: Table
    missing: tuple[str, ...]
    target: Classes | Quantity
    y: Labels
    kinds: dict[str, str]
    groups: Indices
    folds: list[Fold]
    choices: Choices
    families: list[str] | None
    class_options: dict[str, Any]

    @property
    def classifying(self) -> bool:
        return isinstance(self.target, Classes)

    @property
    def scoring(self) -> str:
        return self.choices.scoring or ("accuracy" if self.classifying else "r2")

    @property
    def has_kernel(self) -> bool:
        return any(family in KERNEL_FAMILIES for family in self.families or KERNEL_FAMILIES)

    @property
    def held_out(self) -> Indices:
        """The rows that are scored, fold after fold."""
        return np.concatenate([fold.test for fold in self.folds])

    def describe_split(self) -> str:
        """Return where a held-out score comes from."""
        rows = counted(len(self.held_out), "row")
        if len(self.folds) == 1:
            return f"{rows} that played no part in tuning or fitting"
        return f"{rows}, held out in {len(self.folds)} folds, each tuned and fitted afresh"


def read_experiment(
    path: Path, choices: Choices, reading: ReadingOptions, notes: Notes
) -> Experiment:
    """Read a training file, and say what was made of it."""
    expected = Expectation((choices.target,) if choices.target else ())
    families = choices.families()
    table = read_table(path, reading, expected, notes)
    width = len(table.names) if table.sparse is None else len(np.unique(table.sparse.indices))
    notes.say(f"Read {counted(len(table), 'row')} and {counted(width, 'column')} from {path.name}.")

    name = _target_name(table, choices)
    if not choices.match_case:
        table = _in_one_case(table, name, notes)
    column = table.column(name)
    target = _learn_target(column, choices.task, notes)
    y = target.encode(column)
    if not (known := target.is_known(y)).all():
        column.count(~known, NO_TARGET, notes)
        notes.flush()
        table, y = table.rows(known), y[known]

    group = table.find(choices.group) if choices.group else None
    kinds = {} if table.sparse is not None else _kinds(table, target.name, group, choices, notes)
    for name, kind in kinds.items():
        if kind == "category" and not choices.match_case:
            table = _in_one_case(table, name, notes)
    groups = find_groups(table, kinds, group, notes)
    strata = y if isinstance(target, Classes) else np.zeros(len(y))
    folds = held_out_folds(strata.astype(np.int64), groups, choices.seed)
    options = choices, families, _class_options(target, choices)
    return Experiment(table, reading.missing, target, y, kinds, groups, folds, *options)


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
        if choices.drop or choices.kinds or choices.group or choices.target not in (None, "1"):
            raise ValueError("A LIBSVM file takes no --target, --drop, --column or --group.")
        return libsvm.LABEL
    if len(table.names) == 1:
        raise ValueError("The file has only one column. If it has more, give --delimiter.")
    if not choices.target:
        raise ValueError(f"Give the column to predict with --target. {table.suggest('')}")
    return table.find(choices.target)


def _in_one_case(table: Table, name: str, notes: Notes) -> Table:
    texts, codes = table.column(name).distinct
    variants = case_variants(texts, np.bincount(codes))
    if variants:
        rare, usual = listed(list(variants)), listed(list(variants.values()))
        notes.say(f"In {quoted(name)}, read {rare} as {usual} (--match-case overrides).")
    return table.respelt(name, variants)


def _learn_target(column: Column, task: str | None, notes: Notes) -> Classes | Quantity:
    if not column.filled.any():
        raise ValueError(f"The target, {quoted(column.name)}, is empty in every row.")
    why = "as --task says"
    if task is None:
        task, reason = choose_task(column)
        why = f"since it {reason} (--task overrides)"
    target = Classes.learn(column) if task == "classification" else Quantity.learn(column)
    notes.say(f"Target {quoted(column.name)}: {task}, {why}.")
    if isinstance(target, Classes):
        notes.say(f"{len(target.labels):,} classes: {listed(target.labels, most=12)}.")
    return target


def _kinds(
    table: Table, target: str, group: str | None, choices: Choices, notes: Notes
) -> dict[str, str]:
    # A name can itself hold a comma.
    lists = ([text] if text in table.names else text.split(",") for text in choices.drop)
    dropped = [table.find(name.strip()) for names in lists for name in names]
    if target in dropped or target == group:
        raise ValueError(f"The target, {quoted(target)}, cannot also be dropped or be the group.")
    if dropped:
        notes.say(f"Left out by --drop: {listed(dropped, most=12)}.")
    given = {table.find(name): kind for name, kind in choices.kinds}
    if target in given:
        raise ValueError(f"--column is not for the target, {quoted(target)}. Give --task.")
    unused = {target, group, *dropped}
    return choose_kinds(table, [name for name in table.names if name not in unused], given, notes)
