"""The options that several commands share, each set gathered into one value."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

from kinlearn.auto.families import FAMILIES
from kinlearn.cli.choices import KERNELS, KINDS, Choices
from kinlearn.tables.readers.options import FORMATS, ReadingOptions

Command: TypeAlias = Callable[..., None]

FILE = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
DATA = click.Path(readable=False, allow_dash=True, path_type=Path)  # a file or a folder
TASKS = ("classification", "regression")
_WEIGHTS = "'balanced', or LABEL=WEIGHT,..."
MODELS = ("auto", *FAMILIES)


def _gathered(
    name: str, kind: type[Any], *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Return a decorator that adds the options, and passes them on as one `kind` called `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            values = {field.name: given.pop(field.name, None) for field in dataclasses.fields(kind)}
            stated = {key: value for key, value in values.items() if value not in (None, ())}
            command(**given, **{name: kind(**stated)})

        for option in reversed(options):
            option(gathering)
        return gathering

    return decorate


def _positive(text: str) -> float:
    if not 1e-100 <= (value := float(text)) <= 1e100:
        raise click.BadParameter(f"{text} is not a positive number of ordinary size.")
    return value


def _delimiter(text: str) -> str:
    named = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    if len(mark := named.get(text, text)) != 1 or mark in '"\r\n':
        raise click.BadParameter(f"give one character, 'tab' or 'space', not {text!r}.")
    return mark


def _decimal(text: str) -> str:
    if (mark := {"point": ".", "comma": ","}.get(text, text)) not in (".", ","):
        raise click.BadParameter(f"give 'point' or 'comma', not {text!r}.")
    return mark


def _column_kind(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in KINDS:
        raise click.BadParameter(f"give COLUMN=KIND, with one of {', '.join(KINDS)}, not {text!r}.")
    return name, kind


def _class_weight(text: str) -> str | dict[str, float]:
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    if text != "balanced" and not all(label for label, _, _ in pairs):
        raise click.BadParameter(f"give 'balanced' or LABEL=WEIGHT,..., not {text!r}.")
    return text if text == "balanced" else {label.strip(): _positive(w) for label, _, w in pairs}


def _number(*names: str, help: str, metavar: str = "NUMBER") -> Callable[[Command], Command]:
    return click.option(*names, type=_positive, metavar=metavar, help=help)


threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Predict the second of two classes where its probability is at least P.",
)
device_option = click.option("--device", metavar="NAME", help="cpu, or a GPU: cuda, cuda:1, mps.")

training_options = _gathered(
    "choices",
    Choices,
    click.option(
        "--target", metavar="COLUMN", help="What to predict: a name, or a position from 1."
    ),
    click.option("--task", type=click.Choice(TASKS), help="[default: from the target's values]"),
    click.option("--drop", multiple=True, metavar="COLUMN", help="Leave out a column, or several."),
    click.option(
        "--column",
        "kinds",
        type=_column_kind,
        multiple=True,
        metavar="COLUMN=KIND",
        help=f"Use a column as one of: {', '.join(KINDS)}. Can be repeated.",
    ),
    click.option("--match-case", is_flag=True, help="Keep 'Yes' and 'yes' apart."),
    click.option("--group", metavar="COLUMN", help="Never split rows that share this value."),
    click.option(
        "--time", metavar="COLUMN", help="Tune and score on the later rows by this column."
    ),
    click.option(
        "--split",
        type=click.Choice(["time", "random"]),
        help="[default: time, if the file is in the order of a date column]",
    ),
    click.option("--kernel", type=click.Choice(KERNELS), metavar="NAME", help=", ".join(KERNELS)),
    _number("--C", "C", help="The penalty on errors. [default: tuned]"),
    _number("--gamma", help="The kernel's gamma, on scaled columns. [default: tuned]"),
    _number("--sigma", help="The Gaussian kernel's width, in place of --gamma."),
    click.option("--neighbors", type=click.IntRange(min=1), metavar="K", help="[default: tuned]"),
    click.option("--multi-class", type=click.Choice(["ovo", "ovr"]), help="For an SVM."),
    click.option("--class-weight", type=_class_weight, metavar="WEIGHTS", help=_WEIGHTS),
    threshold_option,
    click.option("--log/--no-log", default=None, help="Model log(target). [default: tried]"),
    click.option(
        "--scoring", metavar="NAME", help="A scikit-learn scorer. [default: accuracy, r2]"
    ),
    _number("--time-limit", metavar="SECONDS", help="Cut tuning short, to end in about this time."),
    click.option("--compact", is_flag=True, help="Make a small model that holds no training row."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="[default: 0]"),
    device_option,
)

reading_options = _gathered(
    "reading",
    ReadingOptions,
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--skip-rows", type=click.IntRange(min=0), metavar="N", help="Lines of title."),
    click.option("--all-rows", is_flag=True, help="Keep rows of units, totals or empty cells."),
    click.option("--delimiter", type=_delimiter, metavar="MARK", help="A character, tab or space."),
    click.option("--quotes/--no-quotes", default=None, help="Whether quote marks enclose fields."),
    click.option("--decimal", type=_decimal, metavar="[point|comma]", help="The decimal mark."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="What stands for a gap, in place of NA, ? and the like. Can be repeated.",
    ),
    click.option("--encoding", metavar="NAME", help="Such as cp1251 or shift_jis."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--format", type=click.Choice(FORMATS), help="[default: from the content]"),
)
