"""`kinlearn info`."""

from pathlib import Path

from kinlearn.auto.base import AutoModel
from kinlearn.cli import scores, terminal
from kinlearn.cli.applying import as_table_model, is_servable
from kinlearn.data.arrays import Floats
from kinlearn.persistence.archive import load
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import counted, listed, quoted
from kinlearn.tables.schema import Schema
from kinlearn.tables.table_encoder import TableEncoder


def run(path: Path) -> None:
    """Print what a saved model is, how it scored, and every column that it uses."""
    model = load(path)
    for line in _of_auto(as_table_model(model)) if is_servable(model) else _of_estimator(model):
        terminal.say(line)


def _of_auto(model: AutoModel) -> list[str]:
    target, best = model.target_, model.best_estimator_
    task = "classifier" if isinstance(target, Classes) else "regression"
    subject = f" of {quoted(target.name)}" if target.name else ""
    n_fitted = scores.n_fitted_rows(model)
    size = f", fitted on {counted(n_fitted, 'row')}" if n_fitted else ""
    lines = [f"A {task}{subject}{size}."]
    if isinstance(target, Classes):
        lines.append(f"Classes: {listed(target.labels, most=len(target.labels))}.")
    lines += model.summary_ or [f"Model: {_in_one_line(best.estimator)}.", *_leaderboard(model)]
    lines += scores.threshold_lines(model)
    if best.importances_ is None:
        lines.append("This file holds no importances. Train it again to have them.")
    kept = scores.kept_rows_line(model)
    return [*lines, *_columns(best.schema, best.importances_), *([kept] if kept else [])]


def _of_estimator(model: object) -> list[str]:
    lines = [f"Saved from Python: {_in_one_line(model)}.", *_leaderboard(model)]
    if isinstance(model, TableEncoder) and "schema_" in vars(model):
        return lines + _columns(model.schema_, None)
    if names := list(getattr(model, "feature_names_in_", ())):
        lines.append(f"Columns: {listed(names, most=len(names))}.")
    return lines


def _in_one_line(model: object) -> str:
    return " ".join(repr(model).split())


def _leaderboard(model: object) -> list[str]:
    board = getattr(model, "leaderboard_", None)
    return ["Its cross-validated scores:", *repr(board).splitlines()] if board else []


def _columns(schema: Schema, shares: Floats | None) -> list[str]:
    if schema.is_sparse:
        return [f"It takes LIBSVM rows, and uses {len(schema.inputs):,} of their indices."]
    sources = dict(zip(schema.names, schema.sources, strict=True))
    kinds = {sources[name]: kind for name, kind in schema.features.kinds.items()}
    rows = [
        [name, kinds[name], "" if shares is None else f"{shares[place]:.0%}"]
        for place, name in enumerate(schema.inputs)
        if name in kinds
    ]
    heading = ["column", "kind", "" if shares is None else "importance"]
    unused = [name for name in schema.inputs if name not in kinds]
    rest = [f"Not used: {listed(unused, most=len(unused))}."] * bool(unused)
    return ["", *terminal.table_lines([heading, *rows]), *rest]
