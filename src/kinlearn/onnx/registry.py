"""Telling skl2onnx what outputs each model has, and how to compute them."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper
from skl2onnx import update_registered_converter
from skl2onnx.common import data_types
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.utils.validation import check_is_fitted

from kinlearn import landmarks, linear, metric, ridge, svm
from kinlearn.compact.ridge import CompactRidge, CompactRidgeClassifier
from kinlearn.onnx import models, wrappers
from kinlearn.onnx.graph import OPSET, Graph, Value

EXPORTED = (
    *(svm.SVC, svm.SVCCV, svm.NuSVC, svm.SVR, svm.SVRCV, svm.NuSVR, svm.OneClassSVM),
    *(linear.LinearSVC, linear.LinearSVR, linear.LogisticRegression, linear.RidgeRegression),
    *(landmarks.LandmarkSVC, landmarks.LandmarkRidge, landmarks.Landmarks),
    *(ridge.KernelRidge, ridge.KernelRidgeClassifier),
    *(ridge.LocalKernelRidge, ridge.LocalKernelRidgeClassifier),
    *(CompactRidge, CompactRidgeClassifier),
    metric.LearnedMetric,
)
_LABEL_TYPES = {
    "i": data_types.Int64TensorType,
    "f": data_types.DoubleTensorType,
    "b": data_types.BooleanTensorType,
}


def register() -> None:
    for kind in EXPORTED:
        # Scripts often turn off the dictionary of probabilities, which these graphs never have.
        options = {"zipmap": [False]}
        update_registered_converter(kind, _alias(kind), _shapes, _convert, True, _parse, options)


def _alias(kind: type) -> str:
    return f"Kinlearn{kind.__name__}"


def _parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
    check_is_fitted(model)
    operator = scope.declare_local_operator(_alias(type(model)), model)
    operator.inputs = inputs
    is_double = isinstance(inputs[0].type, data_types.DoubleTensorType)
    numbers = data_types.DoubleTensorType if is_double else data_types.FloatTensorType
    outputs = {"variable": numbers}
    if is_classifier(model) or is_outlier_detector(model):
        label = _LABEL_TYPES.get(models.labels_of(model).dtype.kind, data_types.StringTensorType)
        second = "probabilities" if hasattr(model, "predict_proba") else "scores"
        outputs = {"label": label, second: numbers}
    for name, kind in outputs.items():
        operator.outputs.append(scope.declare_local_variable(name, kind()))
    return operator.outputs


def _shapes(operator: Any) -> None:
    model, n_rows = operator.raw_operator, operator.inputs[0].get_first_dimension()
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "transform"):
        width = len(model.get_feature_names_out())
    elif is_classifier(model) and wrappers.wrapper_of(operator):
        width = None
    elif hasattr(model, "predict_proba"):
        width = len(model.classes_)
    else:
        is_ranked = (
            hasattr(model, "classes_")
            and len(model.classes_) > 2
            and getattr(model, "decision_function_shape", "") == "ovr"
        )
        width = len(model.classes_) if is_ranked else np.size(model.intercept_)
    operator.outputs[0].type.shape = [n_rows]
    operator.outputs[-1].type.shape = [n_rows, width]


def _convert(scope: Any, operator: Any, container: Any) -> None:
    if container.target_opset < OPSET:
        raise ValueError(f"kinlearn's models need a target_opset of at least {OPSET}.")
    model = getattr(operator.raw_operator, "best_estimator_", operator.raw_operator)
    graph = Graph(scope.get_unique_variable_name)
    X = graph.hstack([Value(graph, each.full_name).as_double() for each in operator.inputs])
    if hasattr(model, "transform"):
        numbers = models.features(model, X)
    elif is_classifier(model):
        decided = models.decision(model, X)
        numbers, codes = wrappers.second_output(operator, decided), decided.codes
    else:
        numbers = models.values(model, X)
    if is_outlier_detector(model):
        codes = (numbers.columns(0) >= 0.0).as_integer()
    if len(operator.outputs) == 2:
        graph.node("Gather", models.labels_of(model), codes, name=operator.outputs[0].full_name)
    is_double = isinstance(operator.outputs[-1].type, data_types.DoubleTensorType)
    kind = TensorProto.DOUBLE if is_double else TensorProto.FLOAT
    numbers.apply("Cast", to=kind, name=operator.outputs[-1].full_name)
    _hand_over(graph, scope, container)


def _hand_over(graph: Graph, scope: Any, container: Any) -> None:
    for tensor in graph.constants:
        content = list(tensor.string_data) or tensor
        container.add_initializer(tensor.name, tensor.data_type, list(tensor.dims), content)
    for node in graph.nodes:
        container.add_node(
            node.op_type,
            list(node.input),
            list(node.output),
            op_version=container.target_opset,
            name=scope.get_unique_operator_name(node.op_type),
            **{each.name: helper.get_attribute_value(each) for each in node.attribute},
        )
