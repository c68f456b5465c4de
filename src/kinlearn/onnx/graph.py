"""Writing an ONNX graph as if it were NumPy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from scipy import sparse

from kinlearn.data.arrays import Labels

# The standard operators, and those of the domain "ai.onnx.ml".
OPSET, ML_DOMAIN, ML_OPSET = 18, "ai.onnx.ml", 2

# A temporary holds about this many values, whatever the size of the batch.
_VALUES_AT_ONCE = 2**18

# ONNX Runtime merges equal constants of up to this size, and warns if a loop shares one.
_MERGED_SIZE = 8

# Protocol buffers hold 2 GiB, of which the nodes need a little.
_MOST_BYTES = 2_000_000_000


class Graph:
    """Collects nodes. Large constants go to the outermost graph, where a loop can read them."""

    def __init__(self, unique_name: Callable[[str], str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._small_constants = self.constants
        self._name, self._n_bytes = unique_name, 0

    def node(
        self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any
    ) -> "Value":
        """Add a node. An input is a `Value`, or else a constant."""
        outputs = [name or self._name(operator)]
        return self._add(operator, inputs, outputs, attributes)[0]

    def two_outputs(self, operator: str, *inputs: Any, **attributes: Any) -> list["Value"]:
        return self._add(operator, inputs, [self._name(operator), self._name(operator)], attributes)

    def constant(self, values: Any) -> "Value":
        """Add an array. Sparse rows become dense, and narrow floats are widened on loading."""
        self._n_bytes += 8 * math.prod(np.shape(values))
        if self._n_bytes > _MOST_BYTES:
            raise ValueError(
                "This model cannot be exported to ONNX, whose files hold at most 2 GB. Fit a "
                "smaller one: give compact=True, or use a linear or landmark model."
            )
        array = values.toarray() if sparse.issparse(values) else np.asarray(values)
        stored = array.astype(object) if array.dtype.kind == "U" else array
        tensor = numpy_helper.from_array(stored, self._name("constant"))
        (self.constants if array.size > _MERGED_SIZE else self._small_constants).append(tensor)
        value = Value(self, tensor.name)
        return value.as_double() if array.dtype in (np.float16, np.float32) else value

    def hstack(self, parts: Sequence["Value"]) -> "Value":
        return self.node("Concat", *parts, axis=1)

    def scan(self, step: Callable[..., "Value"], *inputs: "Value", ranks: list[int]) -> "Value":
        """Run `step` on each item of the last input, and stack the matrices that it gives.

        Given a matrix before the items, `step` updates that instead. `ranks` are of its arguments.
        """
        outer = self.nodes, self._small_constants
        self.nodes, self._small_constants = [], []
        arguments = [Value(self, self._name("argument")) for _ in inputs]
        values = zip([*arguments, step(*arguments)], [*ranks, 2], strict=True)
        *starts, end = (
            helper.make_tensor_value_info(value.name, TensorProto.DOUBLE, [None] * rank)
            for value, rank in values
        )
        body = helper.make_graph(
            self.nodes, self._name("body"), starts, [end], self._small_constants
        )
        self.nodes, self._small_constants = outer
        return self.node("Scan", *inputs, body=body, num_scan_inputs=1)

    def _add(
        self, operator: str, inputs: Sequence[Any], outputs: list[str], attributes: dict[str, Any]
    ) -> list["Value"]:
        names = [(one if isinstance(one, Value) else self.constant(one)).name for one in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return [Value(self, name) for name in outputs]


def _operator(name: str, *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    def apply(value: "Value", other: Any) -> "Value":
        return value.graph.node(name, *((other, value) if reflected else (value, other)))

    return apply


@dataclass(frozen=True)
class Value:
    """A tensor of a graph."""

    graph: Graph
    name: str

    __array_ufunc__ = None

    __add__ = _operator("Add")
    __sub__ = _operator("Sub")
    __rsub__ = _operator("Sub", reflected=True)
    __mul__ = _operator("Mul")
    __truediv__ = _operator("Div")
    __rtruediv__ = _operator("Div", reflected=True)
    __matmul__ = _operator("MatMul")
    __gt__ = _operator("Greater")
    __ge__ = _operator("GreaterOrEqual")
    __lt__ = _operator("Less")
    __or__ = _operator("Or")

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)

    def __abs__(self) -> "Value":
        return self.apply("Abs")

    def rows(self, places: Any) -> "Value":
        return self.apply("Gather", places)

    def columns(self, places: Any) -> "Value":
        return self.apply("Gather", places, axis=1)

    def with_axis(self, axis: int) -> "Value":
        return self.apply("Unsqueeze", [axis])

    def length(self, axis: int) -> "Value":
        """Return the length of an axis, as a vector of one number."""
        return self.apply("Shape", start=axis, end=axis + 1)

    def sum(self, axis: int, *, keep: bool = False) -> "Value":
        return self.apply("ReduceSum", [axis], keepdims=int(keep))

    def argmax(self) -> "Value":
        return self.apply("ArgMax", axis=1, keepdims=0)

    def clip(self, low: Any, high: Any) -> "Value":
        return self.apply("Max", low).apply("Min", high)

    def where(self, if_true: Any, if_false: Any) -> "Value":
        return self.apply("Where", if_true, if_false)

    def as_double(self) -> "Value":
        return self.apply("Cast", to=TensorProto.DOUBLE)

    def as_integer(self) -> "Value":
        return self.apply("Cast", to=TensorProto.INT64)

    def looked_up(self, keys: Labels, numbers: Labels, default: int) -> "Value":
        """Return the number that goes with each string or integer, or else the default."""
        listed = {"keys_int64s" if keys.dtype.kind == "i" else "keys_strings": keys.tolist()}
        answers = {"values_int64s": numbers.tolist(), "default_int64": default}
        return self.apply("LabelEncoder", domain=ML_DOMAIN, **listed, **answers)

    def in_blocks(self, cost: "Value | int", function: Callable[["Value"], "Value"]) -> "Value":
        """Map a matrix to another, a few rows at a time. Each row needs `cost` values of memory."""
        most = self.graph.node("Div", [_VALUES_AT_ONCE], cost).apply("Max", 1)
        n_rows = self.length(0)
        # The blocks must be equal, and ONNX Runtime cannot scan none, so rows of zeros are added.
        last_row = (n_rows - 1).apply("Max", 0)
        n_blocks = last_row / most + 1
        size = last_row / n_blocks + 1
        padded = self.apply("Pad", (n_blocks * size - n_rows) * np.array([0, 0, 1, 0]))
        shape = self.graph.node("Concat", n_blocks, size, self.length(1), axis=0)
        results = self.graph.scan(function, padded.apply("Reshape", shape), ranks=[2])
        return results.apply("Flatten", axis=2).apply("Slice", [0], n_rows, [0])
