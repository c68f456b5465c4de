"""From the inputs of an automatic model's graph to its features, as `View.encoded` gives them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from kinlearn.auto.model import ScaledModel
from kinlearn.data.arrays import Flags
from kinlearn.data.gaps import NINES, placeholders
from kinlearn.onnx.categories import Lookup
from kinlearn.onnx.graph import Graph, Value
from kinlearn.onnx.scaling import standardised
from kinlearn.tables.columns.days import RecurringDate
from kinlearn.tables.columns.encoders import PERIODS, CategoryEncoder, DateEncoder, NumberEncoder
from kinlearn.tables.columns.features import Columns, SparseColumns
from kinlearn.tables.dates import REAL_DAYS
from kinlearn.tables.notes import listed
from kinlearn.tables.numbers import LARGEST
from kinlearn.tables.schema import Schema

# The one input of a model whose columns have no names, and the symbol for the size of a batch.
MATRIX, ROWS = "X", "rows"


class Inputs:
    """Declares each input once, when it is first read."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.declared: dict[str, ValueInfoProto] = {}

    def column(self, name: str, kind: int, meaning: str) -> Value:
        self.declared[name] = helper.make_tensor_value_info(name, kind, [ROWS], meaning)
        return Value(self.graph, name).with_axis(1)

    def matrix(self, width: int | None) -> Value:
        self.declared[MATRIX] = helper.make_tensor_value_info(
            MATRIX, TensorProto.DOUBLE, [ROWS, width], "Rows of numbers, as in training."
        )
        return Value(self.graph, MATRIX)


@dataclass(frozen=True)
class Source:
    """The inputs as one matrix of numbers, and how some of its rows become `width` features."""

    cells: Value
    encode: Callable[[Value], Value]
    width: int


def read_inputs(model: ScaledModel, inputs: Inputs) -> Source:
    """Declare the inputs that a model needs, or refuse one that reads text."""
    if (schema := model.view_.schema) is None:
        return _of_array(model, inputs)
    features = schema.features
    if isinstance(features, SparseColumns):
        used = features.indices - min(1, features.indices[0])
        return Source(inputs.matrix(None).columns(used), lambda rows: rows, len(used))
    if texts := [name for name, kind in features.kinds.items() if kind == "text"]:
        raise ValueError(
            f"Text cannot be exported to ONNX, and this model reads {listed(texts)} as text. Train "
            "it without that (--drop), or serve it from Python."
        )
    assert isinstance(features, Columns)
    return _of_table(schema, features, inputs)


def _of_array(model: ScaledModel, inputs: Inputs) -> Source:
    if "n_features_in_" not in vars(model):
        raise ValueError(
            f"A model of strings cannot be exported to ONNX, and this one is a {model.estimator!r} "
            "of strings. Serve it from Python."
        )
    width, filler = model.n_features_in_, model.view_.filler
    if names := list(vars(model).get("feature_names_in_", ())):
        parts = [inputs.column(name, TensorProto.DOUBLE, _meaning(None)) for name in names]
        cells = inputs.graph.hstack(parts)
    else:
        cells = inputs.matrix(width)
    if filler is None:
        return Source(cells, lambda rows: rows, width)
    nines = np.array(list(map(partial(placeholders, NINES), filler.low, filler.high)))
    return Source(cells, lambda rows: _gaps(rows, nines).where(filler.median, rows), width)


def _of_table(schema: Schema, columns: Columns, inputs: Inputs) -> Source:
    lookups = {
        place: Lookup.of(encoder, schema.missing)
        for place, encoder in enumerate(columns.encoders)
        if isinstance(encoder, CategoryEncoder)
    }
    if schema.header or set(columns.kinds.values()) != {"number"}:
        parts = [
            lookups[place].codes(inputs.column(encoder.name, TensorProto.STRING, _meaning(encoder)))
            if place in lookups
            else inputs.column(encoder.name, TensorProto.DOUBLE, _meaning(encoder))
            for place, encoder in enumerate(columns.encoders)
        ]
        cells = inputs.graph.hstack(parts)
    else:
        names = [name for name in schema.names if name != schema.target]
        cells = inputs.matrix(len(names)).columns([names.index(name) for name in columns.kinds])
    return Source(cells, partial(_features, columns, lookups), len(columns.origins))


def _meaning(encoder: Any) -> str:
    """Say what an input holds, for whoever has only the graph."""
    if isinstance(encoder, CategoryEncoder):
        return "A category. The empty string is a gap."
    if isinstance(encoder, DateEncoder):
        return f"Days since 1970, in {encoder.clock or 'local time'}. NaN is a gap."
    unit = encoder.unit if encoder else ""
    phrase = {"": "A number", "%": "A share, with 0.5 for 50%"}.get(unit, f"A number in {unit}")
    return f"{phrase}. NaN is a gap."


def _features(columns: Columns, lookups: dict[int, Lookup], cells: Value) -> Value:
    """Do as `Columns.encode` does. Numbers are encoded all at once, and then put in order."""
    parts = [lookup.features(cells.columns(place)) for place, lookup in lookups.items()]
    owners = [place for place, lookup in lookups.items() for _ in range(lookup.table.shape[1])]
    measured = {
        place: encoder
        for place, encoder in enumerate(columns.encoders)
        if not isinstance(encoder, CategoryEncoder)
    }
    if measured:
        places, encoders = list(measured), list(measured.values())
        values = cells.columns(places)
        gaps = _unreadable(values, encoders)
        parts.append(gaps.where([encoder.median for encoder in encoders], values))
        owners += places
        if marked := [at for at, encoder in enumerate(encoders) if encoder.marks_gaps]:
            parts.append(gaps.columns(marked).as_double())
            owners += [places[at] for at in marked]
        for at, encoder in enumerate(encoders):
            for cycle in encoder.cycles if isinstance(encoder, DateEncoder) else ():
                phases, count = _phases(values.columns([at]), cycle)
                parts.append(gaps.columns([at]).where(0.0, phases))
                owners += [places[at]] * count
            if isinstance(encoder, RecurringDate):
                days = gaps.columns([at]).where(encoder.median, values.columns([at]))
                parts.append(_effects(days, encoder))
                owners += [places[at]] * len(encoder.labels)
    rows = cells.graph.hstack(parts).columns(np.argsort(owners, kind="stable"))
    if columns.centre is None or columns.spread is None:
        return rows
    return standardised(rows, columns.centre, columns.spread, columns.scaling)


def _unreadable(values: Value, encoders: Sequence[NumberEncoder | DateEncoder]) -> Value:
    """Flag gaps, placeholders, and the numbers that are too large to use."""
    nines = np.zeros((len(encoders), len(NINES)), bool)
    starts, ends = np.full(len(encoders), -LARGEST), np.full(len(encoders), LARGEST)
    for at, encoder in enumerate(encoders):
        if encoder.finds_placeholders and isinstance(encoder, DateEncoder):
            starts[at], ends[at] = REAL_DAYS[0], np.nextafter(REAL_DAYS[1], 0)
        elif encoder.finds_placeholders:
            nines[at] = placeholders(NINES, encoder.low, encoder.high)
    return _gaps(values, nines) | (values < starts) | (values > ends)


def _gaps(values: Value, nines: Flags) -> Value:
    """Flag NaN, and in each column those of `NINES` that its row of `nines` flags."""
    # As in `in_nines`, values are compared in thousandths. The clip keeps those within int64.
    bound = 2 * NINES.max()
    thousandths = (values.clip(-bound, bound) * 1000.0).apply("Round").as_integer()
    keys = np.rint(1000 * NINES).astype(np.int64)
    places = thousandths.looked_up(keys, np.arange(len(keys)), default=len(keys))
    table = np.pad(nines, [(0, 0), (0, 1)])
    starts = np.arange(len(table)) * table.shape[1]
    return values.graph.constant(table.ravel()).rows(places + starts) | values.apply("IsNaN")


def _effects(days: Value, encoder: RecurringDate) -> Value:
    """Return each day's row of the encoder's table, or zeros."""
    count, whole = len(encoder.days), days.columns(0).apply("Floor").as_integer()
    places = whole.looked_up(encoder.days, np.arange(count), default=count)
    return days.graph.constant(np.pad(encoder.table, [(0, 1), (0, 0)])).rows(places)


def _phases(days: Value, cycle: str) -> tuple[Value, int]:
    """Return a cycle's features as `DateEncoder` gives them, and how many they are."""
    if cycle == "weekday":
        whole = days.apply("Floor")
        weekdays = whole - (whole / 7.0).apply("Floor") * 7.0
        return weekdays.apply("Equal", np.arange(7.0)).as_double(), 7
    turns = days / PERIODS[cycle]
    angles = (turns - turns.apply("Floor")) * (2 * np.pi)
    # Not every ONNX Runtime has a cosine in float64, so it comes from the sine of half the angle.
    sines = (angles * np.array([1, 0.5, 2, 1])).apply("Sin")
    is_sine = np.array([True, False, True, False])
    waves = days.graph.node("Where", is_sine, sines, 1.0 - sines * sines * 2.0)
    return (waves * 1e12).apply("Round") / 1e12, 4
