"""The graph of local kernel ridge: the landmarks' answer, plus a blend of cells' corrections."""

from functools import partial

import numpy as np

from kinlearn.onnx.formulas import TINY, from_kernel_values, squared_distances
from kinlearn.onnx.graph import Value
from kinlearn.ridge.local.base import LocalMachine
from kinlearn.ridge.local.cells import MOST_CELLS


def local_values(model: LocalMachine, X: Value) -> Value:
    """Do as `Predictor` does."""
    broad = from_kernel_values(
        model.kernel_, model.landmarks_, X, lambda values: values @ model.landmark_coef_
    )
    if not (n_cells := len(model.cell_centers_)):
        return broad + model.intercept_
    correction = X.in_blocks(X.length(1) + n_cells, partial(_correction, model))
    return broad + model.intercept_ + correction * model.share_


def _weights(model: LocalMachine, X: Value) -> Value:
    """Return each cell's share of each row's correction, as `Cells.near` and `blend` find it."""
    squares = squared_distances(X, X.graph.constant(model.cell_centers_))
    margins = squares - squares.apply("ReduceMin", [1])
    reaches = X.graph.constant(model.cell_reaches_)
    if len(model.cell_reaches_) > MOST_CELLS:
        least = X.graph.two_outputs("TopK", margins, [MOST_CELLS + 1], largest=0)[0]
        reaches = reaches.apply("Min", least.columns([MOST_CELLS]))
    roots = (1.0 - margins / reaches.apply("Max", TINY)).apply("Max", 0.0)
    # A row that is NaN or overflows still needs a cell, since ONNX Runtime cannot scan none.
    weights = margins.apply("IsNaN").where(1.0, roots * roots)
    return weights / weights.sum(1, keep=True)


def _correction(model: LocalMachine, X: Value) -> Value:
    """Visit each cell that reaches some row, with only the rows that it reaches."""
    graph, weights = X.graph, _weights(model, X)

    def add_cell(total: Value, number: Value) -> Value:
        cell, offsets = number.as_integer(), graph.constant(model.cell_offsets_)
        entries = graph.node("Range", offsets.rows(cell), offsets.rows(cell + 1), 1)
        members = graph.constant(model.cell_members_).rows(entries)
        centres = graph.constant(model.centers_).rows(members)
        coef = graph.constant(model.cell_coef_).rows(entries)
        own = weights.columns(cell)
        near = _places(own > 0.0)
        values = from_kernel_values(model.kernel_, centres, X.rows(near), lambda k: k @ coef)
        summed = total.rows(near) + values * own.rows(near).with_axis(1)
        return total.apply("ScatterND", near.with_axis(1), summed)

    visited = _places((weights > 0.0).as_double().sum(0) > 0.0)
    zeros = weights.columns([0]) * np.zeros(len(model.share_))
    return graph.scan(add_cell, zeros, visited.as_double(), ranks=[2, 0])


def _places(flags: Value) -> Value:
    return flags.apply("NonZero").rows(0)
