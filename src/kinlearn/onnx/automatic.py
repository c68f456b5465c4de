"""One graph for an automatic model, from its raw columns to its calibrated answers."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper
from sklearn.utils.validation import check_is_fitted

from kinlearn import __version__
from kinlearn.auto.base import AutoModel
from kinlearn.auto.estimators import AutoClassifier
from kinlearn.auto.model import ScaledModel
from kinlearn.onnx import models, scaling
from kinlearn.onnx.columns import ROWS, Inputs, read_inputs
from kinlearn.onnx.graph import ML_DOMAIN, ML_OPSET, OPSET, Graph, Value
from kinlearn.onnx.registry import EXPORTED
from kinlearn.tuning.calibration import Calibration

# An output's value, its type, and the lengths of any axes after the rows.
Output = tuple[Value, int, list[int]]


def export(model: AutoModel) -> ModelProto:
    """Return one ONNX graph that answers as a fitted `AutoClassifier` or `AutoRegressor` does.

    It has an input of shape (rows,) for each column that the model uses, by its name: float64 for
    numbers, strings for categories, and float64 days since 1970 for dates. A gap is NaN, or the
    empty string. A model of an array has the one input `X`.

    A classifier gives `label` and `probabilities`. A regressor gives `variable`, with a column for
    each target. Text, neighbours and other libraries' estimators are refused with a `ValueError`.

    Examples
    --------
    >>> from kinlearn import AutoRegressor
    >>> table = {"rooms": [1, 2, 3, 4, 5, 3] * 2, "town": ["Ayr", "Ely", "Ely"] * 4}
    >>> model = AutoRegressor(families=["linear"]).fit(table, range(12))
    >>> [column.name for column in export(model).graph.input]
    ['rooms', 'town']
    """
    if not isinstance(model, AutoModel):
        raise ValueError(
            f"This exports an AutoClassifier or an AutoRegressor, not a {type(model).__name__}. "
            "For kinlearn's other models, import kinlearn.onnx and call skl2onnx.to_onnx."
        )
    winners = [_winner(part) for part in vars(model).get("estimators_", [model])]
    columns = [name for winner in winners for name in _column_names(winner)]
    inputs = Inputs(graph := Graph(_unique_names(columns)))
    if isinstance(model, AutoClassifier):
        outputs = _classifier_outputs(model, winners[0], inputs)
    else:
        estimates = [_answers(winner, inputs, _estimates) for winner in winners]
        outputs = {"variable": (graph.hstack(estimates), TensorProto.DOUBLE, [len(winners)])}
    return _assembled(type(model).__name__, inputs, outputs)


def _winner(model: AutoModel) -> ScaledModel:
    check_is_fitted(model, "best_estimator_")
    if "estimator_" not in vars(model.best_estimator_):
        raise ValueError("With refit=False there is no fitted model to export. Give refit=True.")
    return model.best_estimator_


def _estimator(model: ScaledModel) -> Any:
    if type(estimator := model.estimator_) not in EXPORTED:
        raise ValueError(
            f"This model is a {type(estimator).__name__}, which cannot be exported to ONNX. Train "
            'it with families=["linear", "ridge", "svm"], or with --model and one of those.'
        )
    return getattr(estimator, "best_estimator_", estimator)


def _column_names(model: ScaledModel) -> Iterable[str]:
    schema = model.view_.schema
    return vars(model).get("feature_names_in_", ()) if schema is None else schema.names


def _unique_names(columns: list[str]) -> Callable[[str], str]:
    """Every name ends in a number of its own, and none is a column's."""
    numbers, taken = count(), set(columns)
    return lambda hint: next(name for n in numbers if (name := f"{hint}_{n}") not in taken)


def _answers(model: ScaledModel, inputs: Inputs, answer: Callable[[Any, Value], Value]) -> Value:
    """Return `answer` of the model and its mapped rows, which are made a block at a time."""
    view, source = model.view_, read_inputs(model, inputs)
    bins = view.metric and view.metric.bins_
    cost = source.width + (len(bins.columns) if bins else 0)
    return source.cells.in_blocks(
        cost, lambda cells: answer(model, scaling.mapped(view, source.encode(cells)))
    )


def _estimates(model: Any, rows: Value) -> Value:
    """Do as `ScaledRegressor.predict_scaled` does."""
    view = model.view_
    estimates = scaling.restored(view, models.values(_estimator(model), rows), rows)
    corrected: Value = estimates * float(model.smearing) + float(model.shift)
    return corrected.clip(*map(float, view.target.limits))


def _classifier_outputs(
    model: AutoClassifier, winner: ScaledModel, inputs: Inputs
) -> dict[str, Output]:
    answers, labels = _answers(winner, inputs, _choices_and_shares), models.labels_of(winner)
    chosen = inputs.graph.constant(labels).rows(answers.columns(0).as_integer())
    # A class that the winner never saw reads a last column, of zeros.
    places = np.full(len(model.classes_), -1)
    places[np.searchsorted(model.classes_, winner.classes_)] = 1 + np.arange(len(labels))
    shares = answers.apply("Pad", [0, 0, 0, 1]).columns(places)
    return {
        "label": (chosen, helper.np_dtype_to_tensor_dtype(labels.dtype), []),
        "probabilities": (shares, TensorProto.DOUBLE, [len(places)]),
    }


def _choices_and_shares(model: Any, rows: Value) -> Value:
    """Return the place of each row's class, and then its probabilities, as `ScaledClassifier`."""
    estimator, n_classes = _estimator(model), len(model.classes_)
    decided = models.decision(estimator, rows)
    shares, codes = decided.probabilities, decided.codes
    if model.sharpness is not None:
        scores = models.class_columns(estimator, decided.scores)
        scores = scores if model.mixing is None else scores @ model.mixing
        calibration = Calibration(model.sharpness, model.offsets)
        shares = models.calibrated(calibration, scores, scores.argmax(), n_classes)
    if shares is None:
        raise ValueError("This model has no probabilities to export. Train it again.")
    if model.threshold is not None and n_classes == 2:
        codes = shares.columns(1) >= float(model.threshold)
    elif model.class_weights is not None:
        codes = (shares * np.asarray(model.class_weights, np.float64)).argmax()
    return rows.graph.hstack([codes.as_double().with_axis(1), shares])


def _assembled(title: str, inputs: Inputs, outputs: dict[str, Output]) -> ModelProto:
    graph, ends = inputs.graph, []
    for name, (value, kind, shape) in outputs.items():
        # Inputs and outputs share one set of names, and a column keeps its own.
        while name in inputs.declared:
            name += "_"
        value.apply("Identity", name=name)
        ends.append(helper.make_tensor_value_info(name, kind, [ROWS, *shape]))
    starts = list(inputs.declared.values())
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(ML_DOMAIN, ML_OPSET)]
    return helper.make_model(
        helper.make_graph(graph.nodes, title, starts, ends, graph.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="kinlearn",
        producer_version=__version__,
    )
