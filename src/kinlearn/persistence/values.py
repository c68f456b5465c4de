"""A model's values as JSON, and back. Whatever JSON lacks is an object with a "type"."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinlearn.backends import device_name
from kinlearn.kernels import Function
from kinlearn.persistence.migrations import migrate
from kinlearn.persistence.tags import CLASSES, tag_of

# Booleans, integers, floats, dates, durations, bytes and text: no pointers and no records.
ARRAY_KINDS = "biufMmSU"

_SPARSE_PARTS = ("data", "indices", "indptr")


class ValueEncoder:
    """Turns values into JSON, and sets their arrays aside by name.

    `where` is the path to a value, such as "SVC.kernel", for the message that refuses it.
    """

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def encode_object(self, value: Any, where: str = "the model") -> dict[str, Any]:
        """Return an instance of a class that has a tag, as its parameters and its other state."""
        if (tag := tag_of(type(value))) is None:
            raise ValueError(_refusal(value, where))
        where = type(value).__name__ if where == "the model" else where
        saved_as = {attribute: name for name, attribute in CLASSES[tag].attributes.items()}
        arguments = inspect.signature(type(value)).parameters
        parameters = {saved_as.get(name, name): getattr(value, name) for name in arguments}
        state = {
            saved_as.get(name, name): item
            for name, item in (value.__getstate__() or {}).items()
            if name not in arguments and name != "_sklearn_version"
        }
        return {
            "type": "object",
            "tag": tag,
            "parameters": self._encode_fields(parameters, where),
            "state": self._encode_fields(state, where),
        }

    def encode(self, value: Any, where: str) -> Any:
        """Return any value as JSON."""
        match value:
            case None | bool() | int() | str():
                return value
            case float() if math.isfinite(value):
                return value
            case float():
                return {"type": "float", "text": str(value)}
            case np.generic():
                return {"type": "scalar", "array": self.encode(np.asarray(value), where)}
            case list():
                return [self.encode(item, f"{where}[{i}]") for i, item in enumerate(value)]
            case tuple() | range():
                return {"type": "tuple", "items": self.encode(list(value), where)}
            case dict():
                pairs = [list(pair) for pair in value.items()]
                return {"type": "dict", "items": self.encode(pairs, where)}
            case np.random.RandomState():
                return {
                    "type": "random",
                    "state": self.encode(value.get_state(legacy=False), where),
                }
        if type(value).__module__ == "torch" and type(value).__name__ == "device":
            return device_name(value)
        if sparse.issparse(value):
            return self._encode_sparse(value, where)
        if hasattr(value, "__array__"):
            return self._encode_array(value, where)
        return self.encode_object(value, where)

    def _encode_fields(self, fields: dict[str, Any], where: str) -> dict[str, Any]:
        return {name: self.encode(item, f"{where}.{name}") for name, item in fields.items()}

    def _encode_array(self, value: Any, where: str) -> dict[str, Any]:
        array = np.asarray(value)
        if np.ma.isMaskedArray(value):
            parts = {"data": array, "mask": np.ma.getmaskarray(value)}
            return {"type": "masked", **self._encode_fields(parts, where)}
        if array.dtype.kind not in ARRAY_KINDS:
            items = self.encode(array.ravel().tolist(), where)
            return {"type": "objects", "shape": array.shape, "items": items}
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = array
        return {"type": "array", "name": name}

    def _encode_sparse(self, value: Any, where: str) -> dict[str, Any]:
        matrix = value.tocsr()
        return {
            "type": "csr_matrix" if isinstance(value, sparse.spmatrix) else "csr_array",
            "shape": [int(length) for length in matrix.shape],
            **self._encode_fields({part: getattr(matrix, part) for part in _SPARSE_PARTS}, where),
        }


def _refusal(value: object, where: str) -> str:
    is_code = inspect.isroutine(value) or isinstance(value, Function)
    what = "a Python function" if is_code else f"a {type(value).__name__}"
    return (
        f"Cannot save {where}: it is {what}, and a model file holds only data and the parts that "
        "kinlearn knows. Use a built-in one, or pickle the model if you trust whoever handles it."
    )


class ValueDecoder:
    """Builds values from what `ValueEncoder` made, trusting none of it."""

    def __init__(self, read_array: Callable[[str], NDArray[Any]], version: int) -> None:
        self._read_array, self._version = read_array, version

    def decode_object(self, node: dict[str, Any]) -> Any:
        """Return an instance of the class that the node's tag stands for."""
        if node["tag"] not in CLASSES:
            raise ValueError(f"it has a part, {node['tag']!r}, that this kinlearn does not know")
        saved = CLASSES[node["tag"]]
        stored = node["parameters"] | node["state"]
        fields = {name: self.decode(item) for name, item in stored.items()}
        migrate(node["tag"], fields, self._version)
        state = {saved.attributes.get(name, name): item for name, item in fields.items()}
        cls = saved.resolve()
        arguments = [name for name in inspect.signature(cls).parameters if name in state]
        value = cls(**{name: state.pop(name) for name in arguments})
        if unknown := [name for name in node["parameters"] if name in state]:
            library = cls.__module__.partition(".")[0]
            raise ValueError(
                f"a {cls.__name__} has no parameter {unknown[0]!r} in this version of {library}"
            )
        for name, item in state.items():
            # State may not stand in for a method, or for anything that is derived on first use.
            if hasattr(inspect.getattr_static(cls, name, None), "__get__"):
                raise ValueError(f"it sets {name!r}, which is not state of a {cls.__name__}")
            vars(value)[name] = item
        return value

    def decode(self, node: Any) -> Any:
        """Return the value that any JSON stands for."""
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"type": "float", "text": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"type": "scalar", "array": array}:
                return self.decode(array)[()]
            case {"type": "tuple", "items": list(items)}:
                return tuple(self.decode(items))
            case {"type": "dict", "items": list(items)}:
                return dict(self.decode(items))
            case {"type": "random", "state": state}:
                return _random_state(self.decode(state))
            case {"type": "array", "name": str(name)}:
                return self._read_array(name)
            case {"type": "masked", "data": data, "mask": mask}:
                return np.ma.MaskedArray(self._decode_array(data), self._decode_array(mask))
            case {"type": "objects", "shape": list(shape), "items": list(items)}:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
            case {"type": "csr_array" | "csr_matrix"}:
                return self._decode_sparse(node)
            case {"type": "object"}:
                return self.decode_object(node)
        raise ValueError("it has a value of a type that this kinlearn does not know")

    def _decode_array(self, node: Any) -> NDArray[Any]:
        if not isinstance(array := self.decode(node), np.ndarray):
            raise ValueError("it has something else where an array should be")
        return array

    def _decode_sparse(self, node: dict[str, Any]) -> Any:
        data, indices, offsets = (self._decode_array(node[part]) for part in _SPARSE_PARTS)
        rows, columns = node["shape"]
        # SciPy's own loops trust these arrays, and its full check passes over an empty matrix.
        if not (
            indices.dtype.kind == offsets.dtype.kind == "i"
            and (offsets[0], offsets[-1]) == (0, len(indices))
            and (offsets[:-1] <= offsets[1:]).all()
            and ((indices >= 0) & (indices < columns)).all()
        ):
            raise ValueError("it has a sparse matrix whose indices are out of range")
        build = sparse.csr_array if node["type"] == "csr_array" else sparse.csr_matrix
        return build((data, indices, offsets), shape=(rows, columns))


def _random_state(state: Any) -> np.random.RandomState:
    # NumPy reads its table at this position without checking it.
    if not 0 <= state["state"]["pos"] <= 624:
        raise ValueError("it has a random state whose position is out of range")
    random = np.random.RandomState()
    random.set_state(state)
    return random
