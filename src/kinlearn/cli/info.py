"""`kinlearn info`."""

from pathlib import Path

from kinlearn.auto.table_model import TableModel
from kinlearn.cli import scores, terminal
from kinlearn.persistence.archive import load
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.notes import counted, listed, quoted
from kinlearn.tables.schema import Schema


def run(path: Path) -> None:
    """Print what a saved model is, how it scored, and every column that it uses."""
    model = load(path)
    lines = _of_table_model(model) if isinstance(model, TableModel) else _of_estimator(model)
    for line in lines:
        terminal.say(line)


def _of_table_model(model: TableModel) -> list[str]:
    target, rows = model.target, counted(len(model.lines), "row")
    task = "classifier" if isinstance(target, Classes) else "regression"
    lines = [f"A {task} of {quoted(target.name)}, fitted on {rows}."]
    if isinstance(target, Classes):
        lines.append(f"Classes: {listed(target.labels, most=len(target.labels))}.")
    lines += model.summary or [
        f"Model: {' '.join(repr(model.estimator.estimator).split())}.",
        "This file holds no score and no importances. Train it again to have them.",
    ]
    kept = scores.kept_rows_line(model)
    return [*lines, *_columns(model, model.schema), *([kept] if kept else [])]


def _of_estimator(model: object) -> list[str]:
    lines = [f"Saved from Python: {' '.join(repr(model).split())}."]
    if hasattr(model, "leaderboard_"):
        lines += ["Its cross-validated scores:", *repr(model.leaderboard_).splitlines()]
    if schema := getattr(getattr(model, "best_estimator_", model), "schema_", None):
        return lines + _columns(model, schema)
    if hasattr(model, "feature_names_in_"):
        names = list(model.feature_names_in_)
        lines.append(f"Columns: {listed(names, most=len(names))}.")
    return lines


def _columns(model: object, schema: Schema) -> list[str]:
    if schema.is_sparse:
        return [f"It takes LIBSVM rows, and uses {len(schema.inputs):,} of their indices."]
    sources = dict(zip(schema.names, schema.sources, strict=True))
    kinds = {sources[name]: kind for name, kind in schema.features.kinds.items()}
    shares = getattr(model, "feature_importances_", None)
    rows = [
        [name, kinds[name], "" if shares is None else f"{shares[place]:.0%}"]
        for place, name in enumerate(schema.inputs)
        if name in kinds
    ]
    heading = ["column", "kind", "" if shares is None else "importance"]
    unused = [name for name in schema.inputs if name not in kinds]
    rest = [f"Not used: {listed(unused, most=len(unused))}."] * bool(unused)
    return ["", *terminal.table_lines([heading, *rows]), *rest]
