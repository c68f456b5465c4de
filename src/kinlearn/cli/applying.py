"""Opening a saved model, and reading a file for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinlearn.auto.arguments import check_threshold
from kinlearn.auto.base import AutoModel
from kinlearn.backends import backend_for
from kinlearn.cli.files import readable
from kinlearn.data.arrays import Data
from kinlearn.persistence.archive import load
from kinlearn.streaming.files import Files
from kinlearn.streaming.parts import naming
from kinlearn.tables.columns.encoders import NumberEncoder
from kinlearn.tables.columns.features import Columns, Features, LoneText
from kinlearn.tables.notes import Notes, quoted
from kinlearn.tables.readers.options import MISSING, Expectation, ReadingOptions
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Column, Table, distinct_names


def is_servable(model: object) -> bool:
    """Tell whether this is a fitted `Auto*` of one target, as `kinlearn train` saves."""
    best = vars(model).get("best_estimator_") if isinstance(model, AutoModel) else None
    return best is not None and "estimator_" in vars(best)


def load_model(path: Path, device: str | None, threshold: float | None) -> AutoModel:
    """Return a saved model, ready for the columns of a file. What is given overrides its own."""
    if not is_servable(model := load(path)):
        raise ValueError(
            f"{path} holds a {type(model).__name__} that knows no columns, or no one target. "
            "Use it from Python, or make a model with `kinlearn train`."
        )
    if device:
        backend_for(None, device)
        if "device" in (inner := model.best_estimator_.estimator_).get_params():
            inner.device = device
    if threshold is not None:
        check_threshold(threshold, len(vars(model).get("classes_", ())))
        model.set_params(threshold=threshold)
    return as_table_model(model)


def as_table_model(model: AutoModel) -> AutoModel:
    """Give a model of an array, or of a list of strings, columns that are matched by position."""
    best = model.best_estimator_
    if best.view_.schema is not None:
        return model
    given = list(vars(best).get("feature_names_in_", ()))
    names = given or distinct_names([""] * vars(best).get("n_features_in_", 1))
    features: Features = LoneText(names[0])
    if "n_features_in_" in vars(best):
        filler, unbounded = best.view_.filler, np.full(len(names), np.inf)
        known = (np.zeros(len(names)), -unbounded, unbounded)
        columns = zip(names, *(vars(filler).values() if filler else known), strict=True)
        encoders = [
            NumberEncoder(name, "", None, median, False, low, high, finds_placeholders=True)
            for name, median, low, high in columns
        ]
        features = Columns(list(encoders), [])
    schema = Schema(names, bool(given), MISSING, features, None, names)
    model.best_estimator_ = best.having(view_=replace(best.view_, schema=schema))
    return model


def encoded_chunks(
    model: AutoModel, data: Path, keep: Sequence[str], reading: ReadingOptions, notes: Notes
) -> Iterator[tuple[Table, Data, list[Column]]]:
    """Yield every row in chunks: the model's columns, their features, and those to `keep`."""
    schema = model.best_estimator_.schema
    expected = _expectation(schema, model.target_.name, with_target=False)
    with readable(data) as path:
        # An identifier may be spelt like a gap, as Namibia's "NA" is, so it is read with no gaps.
        written = Files(path, replace(reading, missing=()), expected).chunks()
        source = Files(path, _reading(schema, reading), expected)
        for number, part in enumerate(source.chunks()):
            with naming(part.name):
                kept = _kept_columns(part.table, next(written).table, keep) if keep else []
                chunk = _aligned(schema, part.table, (), Notes() if number else notes)
                features = schema.features.encode(chunk, source.remarks.about(part.name))
            yield chunk, features, kept
        source.remarks.tell(notes)


def _kept_columns(chunk: Table, written: Table, keep: Sequence[str]) -> list[Column]:
    if not np.array_equal(chunk.lines, written.lines):
        raise ValueError("It is unclear where the rows to --keep start. Give --skip-rows.")
    names = list(dict.fromkeys(map(written.find, keep)))
    written.refuse_copies(names, excused=())
    return [written.column(name) for name in names]


def labelled_table(
    schema: Schema, target: str | None, data: Path, reading: ReadingOptions, notes: Notes
) -> tuple[Table, Column]:
    """Return the model's columns and its target, from a file that is read as for training."""
    with readable(data) as path:
        expected = _expectation(schema, target or "", with_target=True)
        table = Files(path, _reading(schema, reading), expected).table(notes)
    if target is not None and target == schema.target:
        table = _aligned(schema, table, (target,), notes)
        return table, table.column(target)
    extra = [name for name in table.names if name not in schema.names]
    if not (target or (schema.header and table.header and len(extra) == 1)):
        raise ValueError("This model does not know its target's name. Give --target.")
    name = table.find(target or extra[0])
    notes.say(f"The target is {quoted(name)}.")
    rest = {other: cells for other, cells in table.columns.items() if other != name}
    return _aligned(schema, replace(table, columns=rest), (), notes), table.column(name)


def _expectation(schema: Schema, target: str, *, with_target: bool) -> Expectation:
    kinds = schema.features.kinds
    names = tuple(filter(None, (*kinds, target))) if schema.header else ()
    is_lone = len(kinds) == 1 and not with_target
    is_text = is_lone and "text" in kinds.values()
    return Expectation(names, schema.header, is_lone, is_text, schema.is_sparse)


def _reading(schema: Schema, reading: ReadingOptions) -> ReadingOptions:
    return replace(reading, missing=schema.missing) if reading.missing == MISSING else reading


def _aligned(schema: Schema, table: Table, also: tuple[str, ...], notes: Notes) -> Table:
    aligned = schema.align(table, also)
    if not (schema.is_sparse or schema.matches_by_name(table)):
        notes.say("Columns are matched to those of the training file by position.")
    return aligned
