"""Writing an ONNX graph as if it were NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Graph:
    """Collects nodes. Constants go to the outermost graph, where a loop's body can read them."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container
        self._body: list[Any] | None = None

    def node(
        self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any
    ) -> "Value":
        """Add a node. An input is a `Value`, or else a constant."""
        names = [
            each.name if isinstance(each, Value) else self.constant(each).name for each in inputs
        ]
        output = name or self._name(operator)
        if self._body is None:
            self._container.add_node(
                operator,
                names,
                [output],
                op_version=self._container.target_opset,
                name=self._name("node"),
                **attributes,
            )
        else:
            self._body.append(helper.make_node(operator, names, [output], **attributes))
        return Value(self, output)

    def constant(self, values: Any) -> "Value":
        array, name = np.asarray(values), self._name("constant")
        if array.dtype.kind in "OU":
            texts = [str(text).encode() for text in array.ravel()]
            self._container.add_initializer(name, TensorProto.STRING, list(array.shape), texts)
        else:
            tensor = numpy_helper.from_array(array, name)
            self._container.add_initializer(name, tensor.data_type, list(array.shape), tensor)
        return Value(self, name)

    def for_each_row(self, rows: "Value", function: Callable[["Value"], "Value"]) -> "Value":
        """Stack `function` of each row, so that only one row's temporaries are held at a time."""
        row, self._body = Value(self, self._name("row")), []
        start, end = (
            helper.make_tensor_value_info(value.name, TensorProto.DOUBLE, [None])
            for value in (row, function(row))
        )
        body = helper.make_graph(self._body, self._name("body"), [start], [end])
        self._body = None
        # ONNX Runtime cannot scan no rows, so a row of zeros is added, and its result dropped.
        padded = rows.apply("Pad", [0, 0, 1, 0])
        stacked = self.node("Scan", padded, body=body, num_scan_inputs=1)
        return stacked.apply("Slice", [0], [-1], [0])

    def _name(self, hint: str) -> str:
        return str(self._scope.get_unique_variable_name(hint))


@dataclass(frozen=True)
class Value:
    """A tensor of a graph."""

    graph: Graph
    name: str

    __array_ufunc__ = None

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.apply("MatMul", other)

    def columns(self, places: Any) -> "Value":
        return self.apply("Gather", places, axis=1)

    def sum(self, axis: int, *, keep: bool = False) -> "Value":
        return self.apply("ReduceSum", [axis], keepdims=int(keep))

    def argmax(self) -> "Value":
        return self.apply("ArgMax", axis=1, keepdims=0)

    def as_double(self) -> "Value":
        return self.apply("Cast", to=TensorProto.DOUBLE)
