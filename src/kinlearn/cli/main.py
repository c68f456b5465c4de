"""The commands. Each imports its work only when it runs, so that `--help` answers at once."""

import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import click

from kinlearn import __version__
from kinlearn.cli import terminal
from kinlearn.cli.arguments import (
    DATA,
    FILE,
    MODELS,
    device_option,
    reading_options,
    threshold_option,
    training_options,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def kinlearn() -> None:
    """Predict a column of a table from similar rows.

    DATA is a CSV, TSV, Parquet or LIBSVM file, a workbook, a folder of CSV or Parquet files, or -
    for standard input.
    """


@kinlearn.command()
@click.argument("data", type=DATA)
@click.option("--model", type=click.Choice(MODELS), default="auto", help="[default: auto]")
@click.option("-o", "--output", type=FILE, help="The model file. [default: DATA's name, with .kin]")
@click.option(
    "--stream/--no-stream",
    default=None,
    help="Fit from sums over chunks. [default: if the rows are too many for memory]",
)
@training_options
@reading_options
def train(data: Path, output: Path | None, **options: Any) -> None:
    """Tune a model, score it on held-out rows, and save it."""
    from kinlearn.cli import train

    train.run(data, output, **options)


@kinlearn.command()
@click.argument("model", type=FILE)
@click.argument("data", type=DATA)
@click.option("-o", "--output", type=FILE, help="The CSV file. [default: standard output]")
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@threshold_option
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy a column of DATA. Can be repeated."
)
@click.option(
    "--interval",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Add bounds that hold this share of true values, such as 0.9.",
)
@click.option(
    "--reasons",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Add the N columns that moved each prediction most.",
)
@click.option("--force", is_flag=True, help="Predict even if a column is far from training's.")
@click.option(
    "--explain", is_flag=True, help="Add the similar training lines, or the largest terms."
)
@device_option
@reading_options
def predict(
    model: Path, data: Path, output: Path | None, reading: Any, device: str | None, **options: Any
) -> None:
    """Write a prediction for each row, in order."""
    from kinlearn.cli import predict

    predict.run(model, data, output, predict.Wanted(**options), reading, device)


@kinlearn.command()
@click.argument("model", type=FILE)
@click.argument("data", type=DATA)
@click.option(
    "--target", "target_name", metavar="COLUMN", help="[default: the name that it had in training]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--scoring", multiple=True, metavar="NAME", help="Add a scikit-learn scorer.")
@click.option(
    "--same-label",
    nargs=2,
    multiple=True,
    metavar="HERE TRAINED",
    help="A label in DATA, and the model's spelling of it. Can be repeated.",
)
@threshold_option
@device_option
@reading_options
def evaluate(model: Path, data: Path, **options: Any) -> None:
    """Score a model on rows whose answers are known."""
    from kinlearn.cli import evaluate

    evaluate.run(model, data, **options)


@kinlearn.command()
@click.argument("data", type=DATA)
@click.option("--report", type=FILE, help="Write the ranking and plots as one HTML page.")
@training_options
@reading_options
def compare(data: Path, report: Path | None, **options: Any) -> None:
    """Score every family of model on the same held-out rows."""
    from kinlearn.cli import compare

    compare.run(data, report, **options)


@kinlearn.command()
@click.argument("model", type=FILE)
def info(model: Path) -> None:
    """Say what a saved model is, how it scored, and which columns it uses."""
    from kinlearn.cli import info

    info.run(model)


@kinlearn.command()
@click.argument("model", type=FILE)
@click.option("-o", "--output", type=FILE, help="The graph. [default: MODEL's name, with .onnx]")
def export(model: Path, output: Path | None) -> None:
    """Write a saved model as an ONNX graph, which runs without kinlearn."""
    from kinlearn.cli import export

    export.run(model, output)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Whatever goes wrong is told in one line."""
    _spare_address_space()
    warn_once = cache(lambda message: terminal.remark(f"Warning: {message}"))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            # scikit-learn warns of each resample that lacks a class, and of its untuned yardsticks.
            warnings.filterwarnings("ignore", module=r"sklearn\.(metrics|neural_network)\.")
            kinlearn.main(arguments, prog_name="kinlearn", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("Interrupted.", 130)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, MemoryError) as error:
        return _fail(str(error) or "There is not enough memory.")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _fail(f"Unexpected {error!r}. Set PYTHONDEVMODE=1 to see where it arose.")
    return 0


def _spare_address_space() -> None:
    """Arrow's own allocator reserves a gigabyte, which `ulimit -v` counts as used."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _fail(message: str, status: int = 1) -> int:
    terminal.remark(f"kinlearn: {' '.join(message.split(chr(10)))}")
    return status
